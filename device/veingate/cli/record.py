"""`veingate record`."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click

from veingate.api.client import ask
from veingate.api.reader import Prompt, Record, Report, StopRecording
from veingate.cli.output import examples, json_option, report, say, table
from veingate.errors import VeingateError
from veingate.recording_file import FIRST_LINE, End, pack
from veingate.values import new_uuid
from veingate.verdict_words import describe_verdict
from veingate.words import count

CUT_SHORT = "The command was ended before the reader had finished."


@click.command(
    epilog=examples(
        "veingate record refused.vgrec --consent",
        "veingate record setup.vgrec --calibration --consent",
    )
)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--calibration", is_flag=True, help="Record a whole calibration, and store none.")
@click.option("--consent", is_flag=True, help="They have agreed to their finger being recorded.")
@json_option
def record(file: Path, calibration: bool, consent: bool, as_json: bool) -> None:
    """Save what the camera sees of the next finger.

    FILE gets the raw frames, light levels and timings, for `veingate replay`. It shows the veins
    of the finger and is not encrypted, so keep it private. Nobody is let in meanwhile. A run that
    fails, or that you stop with Ctrl-C, is saved too.
    """
    if not consent and sys.stdin.isatty():
        question = "Have they agreed to pictures of their finger veins being saved in a file?"
        consent = click.confirm(question, err=True)
    request = Record(new_uuid(), calibration, consent)
    try:
        with _new_private_file(file) as output, _stopping_on_interrupt(request.token):
            result = _receive(request, output, as_json)
    except VeingateError as error:
        if isinstance(error, FileTaken) or not file.exists():
            raise
        raise VeingateError(f"{error}\n{_saved(file)}") from None

    findings = result.get("findings", [])
    if calibration:
        rows = ([one["name"], one["ok"], one["detail"]] for one in findings)
        lines = ["", *table(["CHECK", "OK", "FOUND"], rows), "", "The calibration was not stored."]
    else:
        verdict = describe_verdict(result["outcome"], result["live"], result["advice"])
        lines = [verdict, "The door was not opened."]
    if dropped := result["dropped_frames"]:
        lines.append(f"The pictures of {count(dropped, 'frame')} came too fast to be saved.")
    facts = {"file": click.format_filename(file), "bytes": file.stat().st_size}
    report({**facts, **result}, as_json, *lines, _saved(file))
    if remedies := [f"{one['name']}: {one['remedy']}" for one in findings if not one["ok"]]:
        raise VeingateError("\n".join(remedies))


class FileTaken(VeingateError):
    pass


def _saved(file: Path) -> str:
    return (
        f"Saved {click.format_filename(file)} ({file.stat().st_size / 1e6:.1f} MB). "
        "Keep it private, and look at it with `veingate replay`."
    )


def _receive(request: Record, output: IO[bytes], as_json: bool) -> Report:
    """However the run ends, the file's last entry says how."""

    def take(prompt: Prompt) -> None:
        if page := prompt.data.get("page"):
            output.write(page if output.tell() else FIRST_LINE + page)
            output.flush()
        else:
            say(prompt.text, err=as_json)

    ending = CUT_SHORT
    try:
        result = ask(request, take)
        ending = ""
        return result
    except VeingateError as error:
        ending = str(error)
        raise
    finally:
        if output.tell():
            output.write(pack(End(ending)))
            output.flush()
            os.fsync(output.fileno())


@contextmanager
def _new_private_file(path: Path) -> Iterator[IO[bytes]]:
    """It is removed again if nothing is written."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        name = click.format_filename(path)
        raise FileTaken(f"{name} already exists. Choose another name.") from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if not path.stat().st_size:
            path.unlink()


@contextmanager
def _stopping_on_interrupt(token: str) -> Iterator[None]:
    """The first Ctrl-C lets the reader send the frames that it holds. A second one leaves."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        ask(StopRecording(token))

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
