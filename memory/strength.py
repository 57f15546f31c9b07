"""How strongly an entry is about a word. The index and the ranking must agree on it."""

from bisect import bisect_right

_TITLE_WEIGHT = 3
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's k1 and b
# Not the memory's own mean, which would change every entry's strengths with each save.
_USUAL_WORDS = 50

# The least strength of each level. A word that is weaker than the first has no level.
LEVELS = tuple(2 ** (step / 3) for step in range(-3, 16))
MOST_WORTH = 2


def weighed(title: list[str], body: list[str]) -> tuple[list[str], float]:
    """Each word as often as it counts, and the factor that turns a count into a strength."""
    relative_length = len(body) / _USUAL_WORDS
    factor = 1 / (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length)
    return title * _TITLE_WEIGHT + body, factor


def level_of(strength: float) -> int:
    """-1 below the first level."""
    return bisect_right(LEVELS, strength) - 1


def worth(strength: float) -> float:
    """From 1 to `MOST_WORTH`. The 1 is BM25+'s floor: holding a word at all counts."""
    return 1 + strength / (strength + _SATURATION)
