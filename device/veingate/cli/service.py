"""Running the daemon, and the commands round its installation."""

import shlex
from pathlib import Path

import click

from veingate.api.client import ask
from veingate.api.exports import SupportBundle
from veingate.cli.output import examples, json_option, report, save_json, say, yes_option
from veingate.errors import VeingateError
from veingate.home import Home


@click.command(epilog=examples("veingate run --sim ~/door", "VEINGATE_HOME=~/door veingate status"))
@click.option(
    "--sim",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Use the simulated rig, and keep all state in DIR, which is made if need be.",
)
def run(folder: Path | None) -> None:
    """Run the daemon, as systemd does on a Pi."""
    from veingate.service import main

    if folder:
        say(f"For other commands: export VEINGATE_HOME={shlex.quote(str(folder.absolute()))}")
    main.run(Home.under(folder) if folder else Home.current(), simulated=folder is not None)


@click.command(epilog=examples("sudo veingate lock"))
def lock() -> None:
    """Release the relay and darken the LEDs, with no daemon.

    systemd runs this whenever the daemon stops. With a running daemon, use `veingate door`.
    """
    from veingate.config import pins_to_lock
    from veingate.hardware.gpio import drive_low, open_factory

    pins = pins_to_lock(Home.current().config)
    drive_low(open_factory(), [pins.relay, pins.relay_keepalive, pins.buzzer, *pins.leds])


@click.group(epilog=examples("veingate config check"))
def config() -> None:
    """Check the configuration file, or print a fresh one."""


@config.command(epilog=examples("veingate config check", "veingate config check new.toml"))
@click.argument("file", required=False, type=click.Path(path_type=Path))
@json_option
def check(file: Path | None, as_json: bool) -> None:
    """Check the door's configuration, or FILE. With --json, print every setting."""
    from veingate.config import load_config

    file = file or Home.current().config
    report(load_config(file), as_json, f"{file} is good.")


@config.command(epilog=examples("veingate config default > veingate.toml"))
def default() -> None:
    """Print the commented file, with every setting at its default."""
    from veingate.config import default_config

    click.echo(default_config(), nl=False)


@click.command("support-bundle", epilog=examples("veingate support-bundle bundle.json"))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@yes_option
def support_bundle(file: Path, yes: bool) -> None:
    """Save what a helper needs, with no biometrics, names or keys."""
    save_json(file, lambda: ask(SupportBundle()), yes)
    say(f"Saved {file}. It is plain JSON, so you can read it before you send it.")


@click.command(epilog=examples("veingate completion bash >> ~/.bashrc"))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and IDs."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    if completer is None:
        raise VeingateError(f"This version of click cannot complete for {shell}.")
    click.echo(
        completer(context.find_root().command, {}, "veingate", "_VEINGATE_COMPLETE").source()
    )
