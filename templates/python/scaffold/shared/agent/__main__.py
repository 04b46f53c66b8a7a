"""Serves the agent."""

import logging
import os

from a2a_bindings import Registration

from .handlers import create_agent
from .settings import settings

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
create_agent(**settings(os.environ)).serve(presence=Registration.from_environment(os.environ))
