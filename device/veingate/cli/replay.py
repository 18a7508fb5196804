"""`veingate replay`."""

from pathlib import Path

import click

from veingate.cli.output import examples, indent, json_option, report
from veingate.errors import VeingateError


@click.command(
    epilog=examples("veingate replay refused.vgrec", "veingate replay setup.vgrec --out setup")
)
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--out",
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="For the pictures. By default it is FILE's name with -replay, in the current folder.",
)
@json_option
def replay(file: Path, out: Path | None, as_json: bool) -> None:
    """Show what the reader made of a recording.

    It tells each stage of a file from `veingate record`, and draws it in pictures and in one page,
    index.html. It works on any machine, with no door. The pictures show the veins of a finger.
    """
    from veingate.replay.folder import PAGE, picture_name, replay_into

    folder = out or Path(f"{file.stem}-replay")
    account, flaw = replay_into(folder, file, click.format_filename(file))
    page = click.format_filename(folder / PAGE)
    lines, stages = [*account.overview.lines, ""], []
    for number, stage in enumerate(account.stages, 1):
        mark = "" if stage.ok else ": PROBLEM"
        lines += [f"{number}. {stage.title} ({stage.seconds:.2f} s){mark}"]
        lines += [indent(f" {line}") for line in stage.lines]
        told = {key: getattr(stage, key) for key in ("name", "ok", "start", "seconds", "lines")}
        pictures = [picture_name(number, figure) for figure in stage.figures]
        stages.append({**told, **stage.facts, "pictures": pictures})
    data = {"conclusion": account.conclusion, **account.facts, "page": page}
    data |= {"stages": stages, "settings": account.settings}
    report(data, as_json, *lines, "", account.conclusion, f"Open {page} to see the pictures.")
    if flaw:
        raise VeingateError(f"{flaw} Only what comes before that was replayed.")
