"""What an admin has said about the columns of a staff list, kept for the next file like it."""

from collections.abc import Collection

from veingate.values import Value

MAX_LAYOUTS = 20
ALIKE = 0.6  # Two files are read alike if they have this share of their headings in common.


class Layout(Value, kw_only=True, omit_defaults=True):
    """Headings and cells are folded."""

    headings: tuple[str, ...] = ()  # The latest such file had these.
    columns: dict[str, str] = {}  # Each heading has a field, or "ignore".
    groups: dict[str, str] = {}  # Each cell stands for a group.
    # For each status column, this says whether a cell means that the person is suspended.
    statuses: dict[str, dict[str, bool]] = {}
    blanks: tuple[str, ...] = ()  # These cells stand for no date, or no card.
    # An ignored column held these warning signs when the admin said that it has no effect.
    accepted_signs: dict[str, tuple[str, ...]] = {}


def closest(layouts: Collection[Layout], headings: Collection[str]) -> Layout | None:
    """The layout of the most similar file, if any is similar enough."""

    def likeness(layout: Layout) -> float:
        ours, theirs = set(headings), set(layout.headings)
        return len(ours & theirs) / max(len(ours | theirs), 1)

    best = max(layouts, key=likeness, default=None)
    return best if best and likeness(best) >= ALIKE else None


def remember(layouts: dict[str, Layout], layout: Layout) -> dict[str, Layout]:
    """`layouts` with this one in place of the one that it grew from. The oldest make room."""
    earlier = closest(layouts.values(), layout.headings)
    kept = [(name, other) for name, other in layouts.items() if other is not earlier]
    if layout != Layout(headings=layout.headings):
        kept.append((", ".join(layout.headings), layout))
    return dict(kept[-MAX_LAYOUTS:])
