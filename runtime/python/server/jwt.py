"""Verifies bearer JWTs."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from joserfc import jws, jwt
from joserfc.errors import InvalidClaimError, JoseError
from joserfc.jwk import ECKey, Key, OctKey, OKPKey, RSAKey

from ..tables.identity import COGNITO_URLS, ENTRA_URLS, LEEWAY_SECONDS, MIN_SECRET_BYTES
from .access import Identity, PresentedCredential
from .jwks import RemoteKeys, parse_keys

logger = logging.getLogger(__package__)

_PUBLIC_KEY_ALGORITHMS = (
    *("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"),
    *("ES256", "ES384", "EdDSA"),
)
_SECRET_ALGORITHMS = ("HS256", "HS384", "HS512")
_MAX_HEADER_BYTES = 16 * 1024  # Room for a chain of certificates.


class JwtVerifier:
    """Accepts a signed, unexpired JWT from `issuer` that is meant for `audience`.

    The signature is checked against the keys that the issuer's metadata names, or else against one
    of `key` (a public key as PEM, or a JWK or JWKS as JSON text), `jwks_url` and `secret` (for
    HMAC). Scopes come from the claim `scope` or `scp`.

    Tokens from Entra ID and Cognito have rules of their own. `provider` chooses them for an issuer
    whose URL does not show that it is one of these.
    """

    def __init__(
        self,
        *,
        issuer: str,
        audience: str | Sequence[str],
        key: str | None = None,
        jwks_url: str | None = None,
        secret: str | None = None,
        provider: Literal["entra", "cognito"] | None = None,
    ) -> None:
        if not issuer or not audience:
            raise ValueError("a JWT verifier needs an issuer and an audience")
        if sum(source is not None for source in (key, jwks_url, secret)) > 1:
            raise ValueError("a JWT verifier takes at most one of key, jwks_url and secret")
        self._issuer = issuer
        self._audiences = [audience] if isinstance(audience, str) else list(audience)
        self._is_entra = provider == "entra" or issuer.startswith(ENTRA_URLS)
        self._is_cognito = provider == "cognito" or issuer.startswith(COGNITO_URLS)
        self._remote = RemoteKeys(issuer, jwks_url) if key is None and secret is None else None
        self._keys = [] if key is None else _read_keys(key)
        if secret is not None:
            if len(secret.encode()) < MIN_SECRET_BYTES:
                raise ValueError(f"a JWT secret needs at least {MIN_SECRET_BYTES} bytes")
            self._keys = [OctKey.import_key(secret)]
        # Issuers add headers of their own, which a strict check would refuse.
        self._registry = jws.JWSRegistry(
            algorithms=_PUBLIC_KEY_ALGORITHMS if secret is None else _SECRET_ALGORITHMS,
            strict_check_header=False,
        )
        self._registry.max_header_length = _MAX_HEADER_BYTES
        self._claims = jwt.JWTClaimsRegistry(
            leeway=LEEWAY_SECONDS,
            iss={"essential": True, "value": issuer},
            sub={"essential": True},
            exp={"essential": True},
        )

    async def __call__(self, credential: PresentedCredential) -> Identity | None:
        """Checks the token's signature and claims."""
        try:
            claims = await self._verify(credential.value)
        except (JoseError, ValueError, TypeError, RecursionError) as error:
            logger.info("refused a token: %s", type(error).__name__)
            return None
        return Identity(claims["sub"], self._issuer, self._scopes(claims), claims)

    async def _verify(self, token: str) -> dict[str, Any]:
        header = jws.extract_compact(token.encode(), registry=self._registry).headers()
        kid = dict(header).get("kid")
        keys = await self._remote.get(kid) if self._remote else self._keys
        failure: Exception = ValueError("no key has the token's kid")
        for key in keys:
            if kid is None or key.kid in (None, kid):
                try:
                    claims = jwt.decode(token, key, registry=self._registry).claims
                except (JoseError, ValueError) as error:
                    failure = error
                else:
                    self._claims.validate(claims)
                    self._check_audience(claims)
                    return claims
        raise failure

    def _check_audience(self, claims: Mapping[str, Any]) -> None:
        named = claims.get("aud")
        # Cognito's access tokens have no audience, and name only the app that asked for them.
        if self._is_cognito and named is None and claims.get("token_use") == "access":
            named = claims.get("client_id")
        if not any(it in self._audiences for it in (named if isinstance(named, list) else [named])):
            raise InvalidClaimError("aud")

    def _scopes(self, claims: Mapping[str, Any]) -> frozenset[str]:
        # Entra ID gives an application roles where it gives a user scopes.
        roles = claims.get("roles") if self._is_entra else None
        match claims.get("scope", claims.get("scp", roles)):
            case str(text):
                return frozenset(text.split())
            case list(items):
                return frozenset(item for item in items if isinstance(item, str))
        return frozenset()


def _read_keys(text: str) -> list[Key]:
    text = text.removeprefix("\ufeff").strip()
    if text.startswith("{"):
        return parse_keys(text)
    for kind in (RSAKey, ECKey, OKPKey):
        with suppress(JoseError, ValueError):
            return [kind.import_key(text)]
    raise ValueError("a JWT key is an RSA, EC or Ed25519 public key, as PEM, a JWK or a JWKS")
