"""`veingate pair`."""

from functools import partial

import click

from veingate.cli.output import examples, say
from veingate.errors import VeingateError
from veingate.home import Home


@click.command(epilog=examples("sudo veingate pair"))
@click.option(
    "--wait",
    "seconds",
    metavar="SECONDS",
    type=click.IntRange(1, 3600),
    default=300,
    show_default=True,
    help="How long to wait for the panel.",
)
def pair(seconds: int) -> None:
    """Take the secure channel's key from an OSDP panel.

    This is for panels that make the key themselves. Anyone who listens to the bus meanwhile learns
    the key, so pair over a cable that you can see from end to end.
    """
    from veingate.config import load_config
    from veingate.links.link import failure_of
    from veingate.links.osdp.commissioning import take_key

    home = Home.current()
    settings = load_config(home.config).osdp
    if not settings.enabled:
        raise VeingateError(f"OSDP is off. Set osdp.enabled in {home.config} first.")
    say(f"Waiting at address {settings.address} on {settings.port}. Start pairing on the panel.")
    if failure := failure_of("osdp", partial(take_key, settings, home, seconds)):
        raise VeingateError(failure)
    say("Paired. Now run `sudo systemctl restart veingate`.")
