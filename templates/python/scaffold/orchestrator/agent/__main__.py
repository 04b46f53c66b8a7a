"""Serves the orchestrator."""

import logging
import os
import sys

from a2a_bindings import Registration

from .handlers import create_agent
from .settings import settings
from .team import Team

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
try:
    agent = create_agent(Team.from_environment(os.environ), **settings(os.environ))
    presence = Registration.from_environment(os.environ)
except ValueError as error:
    sys.exit(str(error))
agent.serve(presence=presence)
