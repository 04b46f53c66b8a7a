"""Serves the orchestrator."""

import logging
import os

from a2a_bindings import Registration

from .handlers import create_agent
from .settings import settings
from .team import Team

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
agent = create_agent(Team.from_environment(os.environ), **settings(os.environ))
agent.serve(presence=Registration.from_environment(os.environ))
