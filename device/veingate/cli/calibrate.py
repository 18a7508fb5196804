"""`veingate calibrate`."""

import click

from veingate.api.client import ask
from veingate.api.reader import Calibrate, ForgetCalibration
from veingate.cli.output import examples, json_option, report, say, table
from veingate.errors import VeingateError


@click.command(epilog=examples("veingate calibrate", "veingate calibrate --forget"))
@click.option("--forget", is_flag=True, help="Go back to the camera settings in the configuration.")
@json_option
def calibrate(forget: bool, as_json: bool) -> None:
    """Fit the reader to its camera and LEDs.

    It needs the empty glass, then any one live finger for about twenty seconds. Use an enrolled
    one if there is any. The result is stored and used at once. Enrolled fingers keep working, and
    nobody is let in meanwhile.
    """
    if forget:
        ask(ForgetCalibration())
        report({}, as_json, "The calibration is forgotten.")
        return
    result = ask(Calibrate(), lambda prompt: say(prompt.text, err=as_json))
    findings = result["findings"]
    rows = ([one["name"], one["ok"], one["detail"]] for one in findings)
    outcome = "Stored, and in use." if result["stored"] else "Not stored."
    report(result, as_json, "", *table(["CHECK", "OK", "FOUND"], rows), "", outcome)
    if remedies := [f"{one['name']}: {one['remedy']}" for one in findings if not one["ok"]]:
        raise VeingateError("\n".join(remedies))
