"""What libpq does with TLS and the driver does not: the platform's roots, and channel binding."""

import asyncio
import getpass
import hashlib
import hmac
import os
import re
import secrets
import ssl
import stringprep
import struct
import unicodedata
from base64 import b64decode, b64encode

from cryptography import x509

from ...tables import store as table

_TLS_REQUEST = struct.pack("!II", 8, 80877103)
_PROTOCOL_3 = struct.pack("!HH", 3, 0)
_SASL, _SASL_CONTINUE, _SASL_FINAL = 10, 11, 12
_MECHANISM = b"SCRAM-SHA-256-PLUS\0"
_BINDING = b"p=tls-server-end-point,,"
_CHALLENGE = re.compile(rb"r=([^,]+),s=((?:[A-Za-z0-9+/=]{4})+),i=([1-9]\d{0,5})")
_MAX_MESSAGE_BYTES = 30_000
_NO_CHECK_TIME = 0x200000  # OpenSSL's flag, for which `ssl` has no name.


def public_tls(settings: dict[str, str]) -> ssl.SSLContext | None:
    """Trusts the platform's authorities, if the URL asks for that."""
    has_own_root = os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))
    default = "system" if settings["sslmode"].startswith("verify") and not has_own_root else None
    if settings.get("sslrootcert", default) != "system" or settings["sslmode"] == "disable":
        return None
    return _with_own_certificate(ssl.create_default_context(), settings)


async def bound_tls(host: str, port: int, settings: dict[str, str]) -> ssl.SSLContext:
    """Logs in once with channel binding, and trusts only the certificate which that proved."""
    if host.startswith("/"):
        raise OSError(table.UNBOUND_CHANNEL)
    reader, writer = await asyncio.open_connection(host, port)
    try:
        writer.write(_TLS_REQUEST)
        if await reader.read(1) != b"S":
            raise OSError(table.UNBOUND_CHANNEL)
        await writer.start_tls(public_tls(settings) or _own_tls(settings), server_hostname=host)
        certificate = writer.get_extra_info("ssl_object").getpeercert(binary_form=True)
        await _Login(reader, writer).prove(certificate, settings)
    except (EOFError, ValueError) as error:
        raise OSError(f"The login failed: {error}") from None
    finally:
        writer.close()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN | _NO_CHECK_TIME
    context.load_verify_locations(cadata=certificate)
    return _with_own_certificate(context, settings)


def _own_tls(settings: dict[str, str]) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = settings["sslmode"] == "verify-full"
    if "sslrootcert" in settings or settings["sslmode"].startswith("verify"):
        roots = settings.get("sslrootcert", os.path.expanduser("~/.postgresql/root.crt"))
        context.load_verify_locations(roots)
    else:
        context.verify_mode = ssl.CERT_NONE
    return _with_own_certificate(context, settings)


def _with_own_certificate(context: ssl.SSLContext, settings: dict[str, str]) -> ssl.SSLContext:
    if "sslcert" in settings:
        context.load_cert_chain(settings["sslcert"], settings.get("sslkey"))
    return context


class _Login:
    """SCRAM (RFC 5802) in PostgreSQL's messages, as far as the server's proof."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    async def prove(self, certificate: bytes, settings: dict[str, str]) -> None:
        """Returns only if the server knows the password, and presented this certificate."""
        user = settings.get("user") or getpass.getuser()
        session = ["user", user, "database", settings.get("dbname", user)]
        session += ["options", settings["options"]] if "options" in settings else []
        self._send(b"", _PROTOCOL_3 + "\0".join([*session, "", ""]).encode())
        if _MECHANISM not in await self._receive(_SASL):
            raise OSError(table.UNBOUND_CHANNEL)

        nonce = secrets.token_urlsafe().encode()
        first = b"n=,r=" + nonce
        self._send(b"p", _MECHANISM + struct.pack("!I", len(_BINDING + first)) + _BINDING + first)
        challenge = _CHALLENGE.fullmatch(await self._receive(_SASL_CONTINUE))
        if not challenge or not challenge[1].startswith(nonce):
            raise OSError(table.UNBOUND_CHANNEL)

        password = _normalized(settings.get("password", "")).encode()
        salted = hashlib.pbkdf2_hmac("sha256", password, b64decode(challenge[2]), int(challenge[3]))
        last = b"c=" + b64encode(_BINDING + _fingerprint(certificate)) + b",r=" + challenge[1]
        said = b",".join([first, challenge[0], last])
        key = _mac(salted, b"Client Key")
        signature = _mac(hashlib.sha256(key).digest(), said)
        proof = bytes(left ^ right for left, right in zip(key, signature, strict=True))
        self._send(b"p", last + b",p=" + b64encode(proof))
        expected = b"v=" + b64encode(_mac(_mac(salted, b"Server Key"), said))
        if not hmac.compare_digest(await self._receive(_SASL_FINAL), expected):
            raise OSError(table.UNBOUND_CHANNEL)
        self._send(b"X", b"")

    def _send(self, kind: bytes, body: bytes) -> None:
        self._writer.write(kind + struct.pack("!I", len(body) + 4) + body)

    async def _receive(self, step: int) -> bytes:
        kind, size = struct.unpack("!cI", await self._reader.readexactly(5))
        body = await self._reader.readexactly(min(size - 4, _MAX_MESSAGE_BYTES))
        if kind == b"E":
            fields = {field[:1]: field[1:] for field in body.decode(errors="replace").split("\0")}
            raise OSError(fields.get("M", table.UNBOUND_CHANNEL))
        if kind != b"R" or int.from_bytes(body[:4]) != step:
            raise OSError(table.UNBOUND_CHANNEL)
        return body[4:]


def _mac(key: bytes, text: bytes) -> bytes:
    return hmac.digest(key, text, "sha256")


def _fingerprint(certificate: bytes) -> bytes:
    """RFC 5929: by the hash of the certificate's signature, unless that is a weak one."""
    algorithm = x509.load_der_x509_certificate(certificate).signature_hash_algorithm
    name = algorithm.name if algorithm and algorithm.name not in ("md5", "sha1") else "sha256"
    return hashlib.new(name, certificate).digest()


def _normalized(password: str) -> str:
    """The steps of SASLprep (RFC 4013) that change a password."""
    spaced = (" " if stringprep.in_table_c12(it) else it for it in password)
    kept = "".join(it for it in spaced if not stringprep.in_table_b1(it))
    return unicodedata.normalize("NFKC", kept)
