"""Serves the agent."""

import logging
import os

from .handlers import create_agent
from .settings import settings

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
create_agent(**settings(os.environ)).serve()
