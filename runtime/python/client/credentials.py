"""Puts credentials where the card's security schemes ask for them."""

from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from inspect import isawaitable
from typing import Any, NamedTuple, TypeAlias

from ..errors import A2AError, PermissionDeniedError, UnauthenticatedError
from ..tables import client as table
from ..types import AgentCard, SecurityScheme
from .errors import CredentialsError, not_run
from .http.exchange import Connections
from .http.oauth import OAuthClient, Tokens
from .transport import ClientCall, Proceed
from .urls import origin, parse_url

_Source: TypeAlias = str | Callable[[], str | Awaitable[str]]

Credential: TypeAlias = _Source | OAuthClient
"""A key, a token or `user:password`; a function that gives one for each request; or OAuth."""

Credentials: TypeAlias = Credential | Mapping[str, Credential]
"""One credential for the card's first scheme that can take it, or several by scheme name."""


class _Slot(NamedTuple):
    """A place in a request."""

    location: str
    name: str
    http_scheme: str = ""


_BEARER = _Slot("header", "authorization", "Bearer")


class Authorizer:
    """The interceptor that adds one client's credentials to its calls."""

    def __init__(
        self,
        card: AgentCard,
        credentials: Credentials,
        trusts: Callable[[str], bool],
        connections: Connections,
    ) -> None:
        scopes = _scopes_by_scheme(card)
        self._sources: dict[_Slot, _Source] = {}
        for name, credential in _assign(card, credentials, list(scopes)):
            scheme = card.security_schemes.get(name)
            slot = _slot(name, scheme)
            if any(slot[:2] == taken[:2] for taken in self._sources):
                continue
            if isinstance(credential, OAuthClient):
                url = _token_url(credential, scheme, trusts)
                of_skills = _skill_scopes(card, name)
                credential = Tokens(credential, url, scopes.get(name, []), of_skills, connections)
            self._sources[slot] = credential

    async def __call__(self, call: ClientCall, proceed: Proceed) -> Any:
        """Make the call with the credentials, and once more if a refused token can be renewed."""
        may_renew = True
        while True:
            authorized = replace(call, headers=call.headers.copy(), query={})
            tokens = await self.place(authorized.headers, authorized.query)
            try:
                return await proceed(authorized)
            except (UnauthenticatedError, PermissionDeniedError) as refusal:
                verdicts = [source.reject(refused, refusal) for source, refused in tokens]
                if not (any(verdicts) and may_renew):
                    raise
                may_renew = False

    async def place(
        self, headers: dict[str, str], query: dict[str, str]
    ) -> list[tuple[Tokens, str]]:
        """Write the credentials into a request, and return those that can be renewed."""
        tokens = []
        for slot, source in self._sources.items():
            try:
                value = source if isinstance(source, str) else source()
                secret = await value if isawaitable(value) else value
            except A2AError as error:
                not_run(error)
                raise
            if isinstance(source, Tokens):
                tokens.append((source, secret))
            if slot.location == "query":
                query[slot.name] = secret
            elif slot.location == "cookie":
                cookies = filter(None, [headers.get("cookie"), f"{slot.name}={secret}"])
                headers["cookie"] = "; ".join(cookies)
            else:
                if slot.http_scheme == "Basic":
                    secret = b64encode(secret.encode()).decode()
                prefix = slot.http_scheme and f"{slot.http_scheme} "
                headers[slot.name] = prefix + secret
        return tokens


def _scopes_by_scheme(card: AgentCard) -> dict[str, list[str]]:
    """The card's schemes in its order of preference, each with the scopes first asked of it."""
    scopes: dict[str, list[str]] = {}
    of_skills = [each for skill in card.skills for each in skill.security_requirements]
    for requirement in card.security_requirements + of_skills:
        for name, wanted in requirement.schemes.items():
            scopes.setdefault(name, wanted.list)
    for name in sorted(card.security_schemes):
        scopes.setdefault(name, [])
    return {name: wanted for name, wanted in scopes.items() if name in card.security_schemes}


def _skill_scopes(card: AgentCard, name: str) -> list[str]:
    required = (each.schemes for skill in card.skills for each in skill.security_requirements)
    return [scope for schemes in required if name in schemes for scope in schemes[name].list]


def _assign(
    card: AgentCard, credentials: Credentials, names: list[str]
) -> list[tuple[str, Credential]]:
    if isinstance(credentials, Mapping):
        if unknown := sorted(credentials.keys() - names):
            raise CredentialsError(table.no_scheme(repr(unknown[0]), names))
        return [(name, credentials[name]) for name in names if name in credentials]
    for name in names:
        scheme = card.security_schemes[name]
        if scheme.mtls_security_scheme is None and (
            not isinstance(credentials, OAuthClient) or _slot(name, scheme) == _BEARER
        ):
            return [(name, credentials)]
    # Many agents want a bearer token and do not say so.
    return [("", credentials)]


def _slot(name: str, scheme: SecurityScheme | None) -> _Slot:
    if scheme is None:
        return _BEARER
    if key := scheme.api_key_security_scheme:
        if (location := key.location.lower()) not in ("header", "query", "cookie"):
            raise CredentialsError(table.scheme_takes_no_credential(repr(name)))
        return _Slot(location, key.name.lower() if location == "header" else key.name)
    if http := scheme.http_auth_security_scheme:
        return _Slot("header", "authorization", http.scheme.capitalize())
    if scheme.mtls_security_scheme is not None:
        raise CredentialsError(f"The scheme {name!r} takes a client certificate: pass it as `tls`")
    return _BEARER


def _token_url(
    client: OAuthClient, scheme: SecurityScheme | None, trusts: Callable[[str], bool]
) -> str | None:
    """None if the issuer is to be asked."""
    if client.token_url:
        return parse_url(client.token_url, error=CredentialsError)
    if client.issuer:
        return None
    oauth = scheme.oauth2_security_scheme if scheme else None
    if oauth is None or oauth.flows.client_credentials is None:
        raise CredentialsError("The card names no token URL for client credentials: pass issuer")
    url = parse_url(oauth.flows.client_credentials.token_url, error=CredentialsError)
    if not trusts(url):
        raise CredentialsError(
            f"The card wants the client secret sent to {origin(url)}: pass token_url to allow that"
        )
    return url
