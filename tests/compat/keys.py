"""Throwaway keys, and a signer that owes nothing to the code under test."""

import base64
import json
from dataclasses import dataclass
from functools import cache

import jwt
import rfc8785
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    PublicFormat,
)

ALGORITHMS = ["ES256", "RS256", "EdDSA"]
_GENERATE = {
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "ES384": lambda: ec.generate_private_key(ec.SECP384R1()),
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


@dataclass(frozen=True)
class Key:
    header: dict
    private: str
    public: str
    jwk: dict


@cache
def key(algorithm="ES256", kid="one", private_format=PrivateFormat.PKCS8):
    private = _GENERATE[algorithm]()
    public = private.public_key()
    return Key(
        {"alg": algorithm, "kid": kid, "typ": "JOSE"},
        private.private_bytes(Encoding.PEM, private_format, NoEncryption()).decode(),
        public.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode(),
        jwt.get_algorithm_by_name(algorithm).to_jwk(public, as_dict=True) | {"kid": kid},
    )


def encode(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def signing_input(card, protected):
    unsigned = {name: value for name, value in card.items() if name != "signatures"}
    return f"{protected}.{encode(rfc8785.dumps(unsigned))}".encode()


def signed(card, signer, **header):
    """The card with a signature over exactly its JSON."""
    protected = encode(json.dumps(signer.header | header).encode())
    algorithm = jwt.get_algorithm_by_name(signer.header["alg"])
    signature = algorithm.sign(
        signing_input(card, protected), algorithm.prepare_key(signer.private)
    )
    return card | {"signatures": [{"protected": protected, "signature": encode(signature)}]}


def is_signed(card, signer):
    """Whether the last signature is over exactly the card's JSON."""
    entry = card["signatures"][-1]
    algorithm = jwt.get_algorithm_by_name(signer.header["alg"])
    signature = base64.urlsafe_b64decode(entry["signature"] + "==")
    data = signing_input(card, entry["protected"])
    return algorithm.verify(data, algorithm.prepare_key(signer.public), signature)
