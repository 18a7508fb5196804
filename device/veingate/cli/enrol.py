"""`veingate enrol`."""

import sys
from pathlib import Path
from typing import get_args

import click

from veingate.access.people import FingerName
from veingate.api.client import ask
from veingate.api.enrol import MAX_IMAGES, MAX_PIXELS, Enrol
from veingate.cli.completions import id_argument
from veingate.cli.output import examples, json_option, report, say
from veingate.errors import VeingateError
from veingate.picture import Picture
from veingate.words import count


@click.command(
    epilog=examples(
        "veingate enrol ana --finger right-index --finger left-index --consent",
        "veingate enrol ana --finger right-middle --duress --consent",
        "veingate enrol ana --finger right-index --consent --images 1.png 2.png 3.png",
    )
)
@id_argument
@click.argument("files", metavar="[--images FILE...]", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--finger",
    "fingers",
    metavar="FINGER",
    multiple=True,
    required=True,
    type=click.Choice(get_args(FingerName), case_sensitive=False),
    help="left- or right-, then thumb, index, middle, ring or little. May be repeated.",
)
@click.option("--consent", is_flag=True, help="They have agreed to their finger being stored.")
@click.option("--duress", is_flag=True, help="It opens the door, and raises a silent alarm.")
@click.option("--replace", is_flag=True, help="Erase this finger's earlier samples.")
@click.option("--images", is_flag=True, help="Use these captures in place of the reader.")
@json_option
def enrol(
    person_id: str,
    files: tuple[Path, ...],
    fingers: tuple[FingerName, ...],
    consent: bool,
    duress: bool,
    replace: bool,
    images: bool,
    as_json: bool,
) -> None:
    """Enrol someone's fingers at the reader, or from files."""
    if images != bool(files):
        raise click.UsageError("Give --images and one or more files, or neither.")
    if not consent and sys.stdin.isatty():
        consent = click.confirm("Have they agreed to their finger veins being stored?", err=True)
    request = Enrol(
        id=person_id,
        fingers=list(fingers),
        consent=consent,
        duress=duress,
        replace=replace,
        images=_read(files) if files else [],
    )
    done = ask(request, lambda prompt: say(*prompt.text.splitlines(), err=as_json))
    lines = [
        f"Enrolled {done.name}'s {finger} from {count(samples, 'sample')}."
        for finger, samples in done.samples.items()
    ]
    report(done, as_json, *lines)


def _read(files: tuple[Path, ...]) -> list[tuple[str, Picture]]:
    from veingate.imagefile import read_picture

    if len(files) > MAX_IMAGES:
        raise VeingateError(f"Give at most {MAX_IMAGES} images of one finger.")
    pictures, total = [], 0
    for file in files:
        picture = read_picture(file)
        if (total := total + len(picture.pixels)) > MAX_PIXELS:
            raise VeingateError(f"The images have over {MAX_PIXELS:,} pixels in all.")
        pictures.append((click.format_filename(file), picture))
    return pictures
