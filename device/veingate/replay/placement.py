"""The stages that a placement has: the empty glass, the wait, and the finger."""

import numpy as np

from veingate.reader import entries
from veingate.replay import drawing
from veingate.replay.looks import explain_look, look_seen_at
from veingate.replay.recording import Recording, Span
from veingate.replay.section import Section
from veingate.verdict_words import describe_verdict
from veingate.vision import presence
from veingate.vision.exposure import LEDS
from veingate.vision.frame import Image
from veingate.vision.geometry import Geometry
from veingate.vision.presence import SURVEY, Glass

LEAD_IN_SECONDS = 0.2


def last_survey(recording: Recording, until: float) -> tuple[Glass, Image, Geometry] | None:
    """The latest survey of the glass done again, with its picture under the pilot light."""
    taken = [one for one in recording.all(entries.Picture) if one.at <= until]
    for first in reversed(range(len(taken) - len(SURVEY) + 1)):
        run = taken[first : first + len(SURVEY)]
        is_survey = np.allclose([one.levels for one in run], SURVEY, atol=0.005)
        if is_survey and all(recording.has(*one.stamps) for one in run):
            pictures = [one.geometry.arrange(recording.picture(one)) for one in run]
            return presence.survey(pictures, run[0].tone), pictures[-1], run[0].geometry
    return None


def explain_glass(section: Section, recording: Recording, span: Span) -> None:
    if not (survey := last_survey(recording, span.end)):
        return
    glass, picture, _ = survey
    steadiness = "steady" if glass.steady else "not steady"
    in_sight = int(glass.in_sight.sum())
    section.lines.append(f"{in_sight} of {LEDS} LEDs are in sight, and the light is {steadiness}.")
    section.facts |= {"in_sight": glass.in_sight.tolist(), "places": glass.places.tolist()}
    figure = drawing.new_figure(4.5)
    axes = figure.add_subplot()
    drawing.show_grey(axes, picture, "The glass under the pilot light")
    for led, ((row, column), is_seen) in enumerate(zip(glass.places, glass.in_sight, strict=True)):
        colour = drawing.GREEN if is_seen else drawing.ORANGE
        axes.plot(column, row, "o", markersize=26, fillstyle="none", color=colour, mew=2)
        label = f"LED {led + 1}" if is_seen else f"LED {led + 1}\nhidden"
        box = {"facecolor": "white", "linewidth": 0, "pad": 2}
        axes.annotate(
            label, (column, row), (0, 22), textcoords="offset points", ha="center", bbox=box
        )
    caption = "Where each LED was found. An empty reader should show all five, in a row."
    section.show("leds", caption, drawing.png_of(figure))


def explain_wait(section: Section, recording: Recording, span: Span) -> None:
    frames = [one for one in recording.frames_in(span) if recording.has(one.exposed_at)]
    if frames and (survey := last_survey(recording, span.start)):
        glass, _, geometry = survey
        hidden = glass.shadowed(geometry.arrange(recording.pixels(frames[-1].exposed_at)))
        section.lines.append(f"In the last frame, {hidden} of {LEDS} LEDs are hidden.")
        section.facts["hidden_leds"] = hidden


def explain_placement(section: Section, recording: Recording, span: Span) -> None:
    looks = recording.all(entries.Look, span)
    verdict = next(iter(recording.all(entries.Verdict)), None)
    whole = [look for look in looks if recording.has(*look.stamps)]
    deciding = look_seen_at(whole, verdict.seen_at) if verdict else None
    shown = deciding or (whole[-1] if whole else None)
    lead_in = Span(span.name, span.start - LEAD_IN_SECONDS, span.end)
    section.show(
        "timeline",
        "The faint pilot light gives way to the challenge when the finger arrives.",
        drawing.timeline(recording, lead_in, shown.stamps if shown else ()),
    )
    passed = sum(look.live for look in looks)
    section.lines.append(f"Looks at the finger: {len(looks)}, of which {passed} passed.")
    section.facts["looks"] = [
        {
            "at": recording.seconds(one.at),
            "live": one.live,
            "misfit": one.misfit,
            "advice": one.advice,
        }
        for one in looks
    ]
    if shown:
        which = "the one that decided" if deciding else "the last whose frames were saved"
        section.lines.append(f"Look {looks.index(shown) + 1} is {which}.")
        explain_look(section, recording, shown)
    if verdict:
        section.lines.append(describe_verdict(verdict.outcome, verdict.live, verdict.advice))
        if verdict.margin is not None:
            side = "above" if verdict.margin >= 0 else "below"
            section.lines.append(f"Its score was {abs(verdict.margin):.2f} {side} the threshold.")
        section.ok = verdict.outcome == "match" and verdict.live
