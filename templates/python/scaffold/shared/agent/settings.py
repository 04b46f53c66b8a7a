"""Where tasks are kept, and who may call."""

import logging
from collections.abc import Mapping

from sample_name.card import CARD

from a2a_bindings import AgentOptions, ApiKeyVerifier

logger = logging.getLogger(__name__)


def settings(environment: Mapping[str, str]) -> AgentOptions:
    """The agent's options, from environment variables."""
    keys = environment.get("API_KEYS")
    if CARD.security_schemes and not keys:
        logger.warning("API_KEYS is not set, so no credentials are accepted")
    # For tokens from an identity provider, give that scheme a JwtVerifier instead.
    verifier = ApiKeyVerifier.parse(keys) if keys else ApiKeyVerifier({})
    return {
        "database_url": environment.get("DATABASE_URL") or "sqlite:tasks.db",
        "verifiers": dict.fromkeys(CARD.security_schemes, verifier),
    }
