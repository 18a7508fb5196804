"""What an admin has said about the columns of a staff list, kept for the next file like it."""

from collections.abc import Collection

from veingate.values import Value

MAX_LAYOUTS = 20
ALIKE = 0.6  # the share of their headings that two files have in common, to be read alike


class Layout(Value, kw_only=True, omit_defaults=True):
    """Headings and cells are folded."""

    headings: tuple[str, ...] = ()  # all that the latest such file had
    columns: dict[str, str] = {}  # a heading's field, or "ignore"
    groups: dict[str, str] = {}  # the group that a cell stands for
    # For each status column, whether a cell means that the person is suspended.
    statuses: dict[str, dict[str, bool]] = {}
    blanks: tuple[str, ...] = ()  # cells that stand for no date, or no card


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
