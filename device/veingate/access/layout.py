"""What an admin has said about the columns of a staff list, kept for the next file like it."""

from veingate.values import Value

MAX_LAYOUTS = 20


class Layout(Value, kw_only=True, omit_defaults=True):
    """Headings and cells are folded."""

    headings: tuple[str, ...] = ()  # all that the file had
    columns: dict[str, str] = {}  # a heading's field, or "ignore"
    groups: dict[str, str] = {}  # the group that a cell stands for
    # For each status column, whether a cell means that the person is suspended.
    statuses: dict[str, dict[str, bool]] = {}


def remember(layouts: dict[str, Layout], layout: Layout) -> dict[str, Layout]:
    """`layouts` with this one in place of any for the same headings. The oldest make room."""
    key = ", ".join(layout.headings)
    others = [(name, other) for name, other in layouts.items() if name != key]
    return dict([*others, (key, layout)][-MAX_LAYOUTS:])
