"""`veingate watch`."""

import shutil
import sys
from contextlib import suppress
from typing import Any

import click

from veingate.api.client import ask
from veingate.api.reader import Prompt, Watch
from veingate.cli import halfblocks
from veingate.cli.output import examples, json_option, report, say

STATUS_LINES = 3
PICTURE_KEYS = ("pixels", "edges", "width", "height")


class Enough(Exception):
    """Leaving the request is what tells the daemon to stop."""


@click.command(epilog=examples("veingate watch", "veingate watch --once --json"))
@click.option("--once", is_flag=True, help="Print one view and stop, as is done for a pipe.")
@json_option
def watch(once: bool, as_json: bool) -> None:
    """Show the camera's picture, for aiming and focusing.

    The fingertip should point right, with the green edges on the finger's own. Turn the lens until
    the focus figure peaks. Nobody is let in until you stop it with Ctrl-C.
    """
    columns, lines = shutil.get_terminal_size()
    request = Watch(min(max(columns, 8), 1000), min(max(lines - STATUS_LINES, 4), 1000))
    with suppress(Enough, KeyboardInterrupt):
        if once or as_json or not sys.stdout.isatty():
            ask(request, lambda prompt: _print(prompt.data, as_json, once or not as_json))
        else:
            _show_live(request)
        say("Stopped after ten minutes, to put the door back in service.", err=True)


def _print(view: dict[str, Any], as_json: bool, is_last: bool) -> None:
    figures = {key: value for key, value in view.items() if key not in PICTURE_KEYS}
    picture = halfblocks.shades(view["pixels"], view["width"])
    report(figures, as_json, *picture.splitlines(), *_status(view))
    if is_last:
        raise Enough


def _show_live(request: Watch) -> None:
    from rich.console import Console, Group
    from rich.live import Live
    from rich.text import Text

    console = Console()
    has_colour = console.color_system in ("256", "truecolor") and not console.no_color
    with Live(console=console, screen=True, auto_refresh=False) as live:

        def draw(prompt: Prompt) -> None:
            view = prompt.data
            if has_colour:
                picture = halfblocks.render(view["pixels"], view["width"], view["edges"])
            else:
                marked = bytes(
                    255 * e or p // 2 for p, e in zip(view["pixels"], view["edges"], strict=True)
                )
                picture = Text(halfblocks.shades(marked, view["width"]))
            live.update(Group(picture, *map(Text, _status(view)), "Ctrl-C stops."), refresh=True)

        ask(request, draw)


def _status(view: dict[str, Any]) -> list[str]:
    quality = "-" if view["quality"] is None else f"{view['quality']:.0%}"
    return [
        f"focus {view['focus']:.0f}   quality {quality}   "
        f"grey {view['grey']}   LEDs {view['level']:.0%}",
        view["advice"] or "A usable finger.",
    ]
