"""What typed servers stand on, be they generated from a contract or declared in code."""

from ...engine.settings import AgentOptions
from .agent import Returns, SkillAgent
from .authored.agent import Agent
from .context import SkillContext
from .deferred import DeferredSkill
from .router import hand_over

__all__ = [
    "Agent",
    "AgentOptions",
    "DeferredSkill",
    "Returns",
    "SkillAgent",
    "SkillContext",
    "hand_over",
]
