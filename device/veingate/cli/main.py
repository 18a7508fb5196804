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

# The sections of the help. Each command has its module and its summary, so the help imports none.
COMMANDS = {
    "Try it": {
        "demo": ("demo", "See it work on a simulated door, with no set-up."),
        "sim": ("sim", "Work the simulated rig: fingers, switches and faults."),
        "evaluate": ("evaluate", "Measure error rates on a folder of captures."),
    },
    "Every day": {
        "status": ("status", "Show the door's health, and what needs attention."),
        "door": ("door", "Unlock the door, hold it open or lock it down."),
        "person": ("person", "Add, import, find, suspend and remove people."),
        "enrol": ("enrol", "Enrol someone's fingers at the reader, or from files."),
        "log": ("log", "Show, follow, export or verify the log."),
        "why": ("log", "Explain a past refusal, or predict a decision."),
    },
    "Rules": {
        "schedule": ("rules", "Name the weekly hours that groups and hold-open follow."),
        "group": ("rules", "Give a set of people their hours."),
        "holiday": ("rules", "Set the days on which weekly schedules do not apply."),
        "rules": ("rules", "Show or set hold-open, the two-finger rule and retention."),
        "clock": ("rules", "Show the door's time, or vouch for it."),
    },
    "Stored data": {
        "backup": ("data", "Save people, fingers, rules and the log in one encrypted file."),
        "restore": ("data", "Replace this door's people and rules with a backup's."),
        "retention": ("data", "Review what is past its retention period."),
        "key": ("data", "Make or rotate the key that encrypts the database."),
        "wipe": ("data", "Erase everyone, every rule and the log, and replace the key."),
    },
    "Installation": {
        "run": ("service", "Run the daemon, as systemd does on a Pi."),
        "lock": ("service", "Release the relay and darken the LEDs, with no daemon."),
        "config": ("service", "Check the configuration file, or print a fresh one."),
        "support-bundle": (
            "service",
            "Save what a helper needs, with no biometrics, names or keys.",
        ),
        "completion": ("service", "Print the script that completes commands and IDs."),
        "doctor": ("doctor", "Check the installation, and say how to mend each fault."),
        "calibrate": ("calibrate", "Fit the reader to its camera and LEDs."),
        "watch": ("watch", "Show the camera's picture, for aiming and focusing."),
        "record": ("record", "Save what the camera sees of the next finger."),
        "replay": ("replay", "Show what the reader made of a recording."),
        "pair": ("pair", "Take the secure channel's key from an OSDP panel."),
    },
}
MODULES = {name: module for section in COMMANDS.values() for name, (module, _) in section.items()}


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
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), text) for name, (_, text) in section.items()]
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
