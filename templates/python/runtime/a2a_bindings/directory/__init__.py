"""Find agents by what they can do."""

from .directory import Directory, Match
from .ranking import Query, Ranked, rank

__all__ = ["Directory", "Match", "Query", "Ranked", "rank"]
