"""The entry point. Each command's module is imported only when it is needed."""

import importlib
import io
import os
import signal
import sys

import click

from veingate import __version__
from veingate.cli.output import examples, say
from veingate.errors import VeingateError

# Sections of the help, and in each the commands of each module.
COMMANDS = {
    "Try it": {"demo": ["demo"], "sim": ["sim"], "evaluate": ["evaluate"]},
    "Every day": {
        "status": ["status"],
        "door": ["door"],
        "person": ["person"],
        "enrol": ["enrol"],
        "log": ["log", "why"],
    },
    "Rules": {"rules": ["schedule", "group", "holiday", "rules", "clock"]},
    "Stored data": {"data": ["backup", "restore", "retention", "key", "wipe"]},
    "Installation": {
        "service": ["run", "lock", "config", "support-bundle", "completion"],
        "doctor": ["doctor"],
        "calibrate": ["calibrate"],
        "watch": ["watch"],
        "record": ["record"],
        "replay": ["replay"],
        "pair": ["pair"],
    },
}
MODULES = {
    name: module
    for section in COMMANDS.values()
    for module, names in section.items()
    for name in names
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        name = "enrol" if cmd_name == "enroll" else cmd_name
        if name not in MODULES:
            from veingate.access.names import nearest, unknown

            mistake = unknown("command", name, nearest(name, MODULES), "")
            raise click.UsageError(str(mistake), ctx)
        module = importlib.import_module(f"veingate.cli.{MODULES[name]}")
        command: click.Command = getattr(module, name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, MODULES))
        for title, section in COMMANDS.items():
            commands = {n: self.get_command(ctx, n) for names in section.values() for n in names}
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), c.get_short_help_str(62)) for n, c in commands.items()]
                )


@click.group(
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog=examples("veingate demo", "veingate person add --help"),
)
@click.version_option(__version__)
def veingate() -> None:
    """A finger-vein door controller.

    Exit status: 0 done, 1 refused or failed, 2 wrong usage.
    """


def main() -> None:
    signal.signal(signal.SIGHUP, lambda *_: sys.exit(1))  # a dropped SSH session still cleans up
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # SSH often brings a locale that the Pi lacks
    try:
        veingate(prog_name="veingate")
    except VeingateError as error:
        fail(str(error))
    except UnicodeEncodeError as error:
        fail(f"{error.object!a} is not valid text. Set your terminal to UTF-8.")
    except OSError as error:
        subject = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        fail(f"{subject}{error.strerror or error}.")


def fail(message: str) -> None:
    say(*f"veingate: {message}".split("\n"), err=True)
    sys.exit(1)
