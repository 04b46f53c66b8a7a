"""Cuts text into the terms that ranking compares."""

import re

_STOP_WORDS = frozenset(
    """a about an and are as at be by can do for from how i in is it me my of on or please that the
    this to what with you your""".split()  # noqa: SIM905
)
_SUFFIX = re.compile(r"(?<=...)(ing|ies|ed|es|s|e|y)$")
_STEM_LENGTH = 6

# Chinese, Japanese and Korean, where spaces do not mark the words.
_UNSPACED = "\u3040-\ud7af"
_WORD = re.compile(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def terms(text: str) -> set[str]:
    """The stems of the words that carry meaning; for unspaced scripts, each pair of characters."""
    found: set[str] = set()
    for run, word in _WORD.findall(_HUMP.sub(" ", text).lower()):
        if run:
            found.update(run[index : index + 2] for index in range(max(1, len(run) - 1)))
        elif word not in _STOP_WORDS:
            found.add(_SUFFIX.sub("", word)[:_STEM_LENGTH])
    return found
