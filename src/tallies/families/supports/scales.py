"""The answer scales of questionnaires, whose order needs no declaring."""

from collections.abc import Iterator, Sequence

from tallies.formula.matching import gist

# Each is from lowest to highest. Words that share a step have no agreed order, so a column that
# has two of them is not recognised.
STEPS = (
    "never < almost never|very rarely|hardly ever < rarely|seldom < occasionally < sometimes"
    " < about half the time < often|frequently"
    " < very often|very frequently|usually|most of the time < almost always|nearly always"
    " < always|all the time|all of the time",
    "none of the time < a little of the time < some of the time < most of the time"
    " < all of the time",
    "never < yearly|annually < quarterly < monthly < weekly < daily",
)
POLES = (
    ("disagree", "agree"),
    ("dissatisfied|unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("unimportant", "important"),
)
STRENGTHS = (
    "slightly {}|{} slightly",
    "somewhat {}|{} somewhat|moderately {}|fairly {}|tend to {}",
    "{}",
    "very {}|strongly {}|{} strongly",
    "extremely {}|completely {}|totally {}",
)


def in_standard_order(labels: Sequence[str]) -> tuple[str, ...] | None:
    """The labels from lowest to highest, if each is another step of one standard scale."""
    spelt = {gist(label): label for label in reversed(labels)}
    for steps in _scales():
        rank = {word: at for at, step in enumerate(steps) for word in step.split("|")}
        if spelt.keys() <= rank.keys() and len({rank[word] for word in spelt}) == len(spelt):
            return tuple(spelt[word] for word in sorted(spelt, key=rank.__getitem__))
    return None


def _scales() -> Iterator[list[str]]:
    yield from (scale.split(" < ") for scale in STEPS)
    for lows, high in POLES:
        words = lows.split("|")
        falling = ["|".join(each.replace("{}", low) for low in words) for each in STRENGTHS]
        rising = [each.replace("{}", high) for each in STRENGTHS]
        between = (f"neither {high} nor {low}|neither {low} nor {high}" for low in words)
        middle = "|".join(["neutral|undecided|neither", *between])
        yield [*reversed(falling), middle, *rising]
        yield [f"not at all {high}|not {high} at all", f"not very {high}|not so {high}", *rising]
