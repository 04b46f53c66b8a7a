"""An identity provider that publishes its key and signs tokens."""

import time

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

from .peer import Peer, document


class Issuer(Peer):
    """Its URL is enough to find its key."""

    def __init__(self):
        super().__init__()
        self._key = ec.generate_private_key(ec.SECP256R1())
        public = jwt.algorithms.ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        metadata = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        self.routes["/.well-known/openid-configuration"] = document(metadata)
        self.routes["/keys"] = document({"keys": [public]})

    def bearer(self, audience):
        """The headers of a caller who has a token for this audience."""
        claims = {"iss": self.url, "aud": audience, "sub": "ann", "exp": int(time.time()) + 600}
        return {"Authorization": f"Bearer {jwt.encode(claims, self._key, 'ES256')}"}
