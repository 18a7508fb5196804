"""`veingate doctor`."""

import sys

import click

from veingate.cli.output import examples, json_option, report, say
from veingate.home import Home
from veingate.words import count


@click.command(epilog=examples("sudo veingate doctor", "sudo veingate doctor --pulse-relay"))
@click.option("--pulse-relay", is_flag=True, help="Also unlock the door for one second.")
@json_option
def doctor(pulse_relay: bool, as_json: bool) -> None:
    """Check the installation, and say how to mend each fault.

    Keep the reader empty meanwhile. The exit status is 1 if any check failed.
    """
    from veingate.doctor.examine import examine

    findings = []
    for finding in examine(Home.current(), pulse_relay=pulse_relay):
        findings.append(finding)
        if not as_json:
            result = finding.result.upper() if finding.result == "failed" else finding.result
            say(f"{result:<8} {finding.name:<16} {finding.detail}")
            if finding.remedy:
                say(f"{'':<25} {finding.remedy}")
    results = [finding.result for finding in findings]
    failed, warned = results.count("failed"), results.count("warning")
    summary = f"{count(failed, 'failure')}, {count(warned, 'warning')}."
    report({"ok": not failed, "checks": findings}, as_json, "", summary)
    if failed:
        sys.exit(1)
