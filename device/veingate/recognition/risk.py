"""From the risk that the owner accepts to the score that a match needs.

Strangers' scores are modelled by an exponential tail, set above the real ones of the sensors
that have been measured. `python -m benchmarks.threshold` shows the two side by side.
"""

import math

from veingate.errors import VeingateError

TAIL_START = 2.2  # where the model's tail would hold every stranger
TAIL_SCALE = 0.5  # the rise in score that makes a stranger e times rarer
SPARE_COMPARISONS = 40  # some fingers are like many others, and a small gallery may hold only those
MIN_RISK, MAX_RISK = 1e-9, 1e-2


def check_risk(risk: float) -> None:
    if not isinstance(risk, int | float) or not MIN_RISK <= risk <= MAX_RISK:
        raise VeingateError(f"The risk must be from {MIN_RISK:g} to {MAX_RISK:g}, not {risk!r}.")


def threshold(risk: float, comparisons: int) -> float:
    """The score that a stranger passes in any of these comparisons with at most this chance.

    The chances are added up, which is safe however the comparisons depend on each other.
    """
    return modelled_score(risk / (comparisons + SPARE_COMPARISONS))


def modelled_score(chance: float) -> float:
    """The score that a stranger passes in one comparison with this chance."""
    return TAIL_START - TAIL_SCALE * math.log(chance)
