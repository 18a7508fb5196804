"""The stages that only a calibration has."""

from itertools import groupby
from statistics import median

import msgspec
import numpy as np

from veingate.errors import VeingateError
from veingate.reader import entries
from veingate.reader.framing import best_geometry
from veingate.replay import drawing
from veingate.replay.looks import describe_answer, explain_look, look_seen_at, retake
from veingate.replay.placement import last_survey
from veingate.replay.recording import Recording, Span
from veingate.replay.section import Section
from veingate.vision import exposure
from veingate.vision.exposure import LEDS
from veingate.vision.geometry import Geometry
from veingate.vision.tone import Tone, fit_tone

PATCHES, PATCH_SIDE = 200, 9  # along the row of LEDs, on which the tone curve is fitted again


def explain_brightness(section: Section, recording: Recording, span: Span) -> None:
    caption = (
        "While the LEDs stay as they are, the brightness should stay level too. If it slopes, "
        "the camera is changing its own gain or exposure."
    )
    section.show("timeline", caption, drawing.timeline(recording, span))


def explain_exposure(section: Section, recording: Recording, span: Span) -> None:
    settings = ((frame.exposure_us, frame.gain) for frame in recording.frames_in(span))
    tried = [setting for setting, _ in groupby(settings)]
    section.facts["tried"] = [{"exposure_us": time, "gain": gain} for time, gain in tried]
    if tried:
        each = ", ".join(f"{time} µs at gain {gain:.1f}" for time, gain in tried)
        section.lines.append(f"Tried {each}.")


def explain_tone(section: Section, recording: Recording, span: Span) -> None:
    if not (tone := _found_tone(recording)):
        return
    greys = np.arange(256.0)
    figure = drawing.new_figure(4)
    axes = figure.add_subplot(xlabel="The camera's grey level", ylabel="Light, as a share of white")
    axes.plot(greys, tone.light_of(greys), color=drawing.BLUE, lw=3, label="The reader's curve")
    if again := _fit_again(recording, span, tone):
        # Only ratios of light are measured, so the two are made to meet at the usual grey.
        scale = tone.target / float(again.light_of(tone.grey_of(np.array(tone.target))))
        label = "Fitted again here, on other patches of skin"
        axes.plot(greys, scale * again.light_of(greys), "--", color=drawing.ORANGE, label=label)
    axes.plot(greys, Tone().light_of(greys), ":", color=drawing.GREY, label="A usual gamma of 2.2")
    axes.legend()
    section.facts["tone"] = msgspec.to_builtins(tone)
    caption = "The tone curve. Where the two fits part, the finger showed few such greys, or moved."
    section.show("curve", caption, drawing.png_of(figure))


def explain_framing(section: Section, recording: Recording, span: Span) -> None:
    taken = recording.all(entries.Picture, span)[: LEDS + 2]
    tone = _found_tone(recording)
    if not tone or len(taken) < LEDS + 2 or not all(recording.has(*one.stamps) for one in taken):
        return
    dark, *lit = (tone.light(recording.picture(one)) for one in taken)
    even, *singles = (tone.standard_picture(one - dark) for one in lit)
    best = None
    if survey := last_survey(recording, span.start):
        try:
            best = best_geometry(survey[0], even, singles, mirror=recording.header.camera.mirror)
        except VeingateError as error:
            section.lines.append(f"These frames give: {error}")
    chosen = next((one.geometry for one in recording.all(entries.Found) if one.geometry), None)
    geometry = chosen or best or Geometry()
    section.facts |= msgspec.to_builtins({"geometry": chosen, "best_geometry": best})

    figure = drawing.new_figure(4.2)
    whole, kept = figure.subplots(1, 2)
    turned = Geometry(geometry.rotate, geometry.mirror).arrange(even)
    drawing.show_grey(
        whole, turned, f"The sensor turned by {geometry.rotate} degrees, and the crop"
    )
    drawing.outline_box(whole, geometry.crop, turned.shape)
    drawing.show_grey(kept, geometry.arrange(even), "What the reader works on")
    caption = "The crop should hold the lit length of the finger, with its tip to the right."
    section.show("crop", caption, drawing.png_of(figure))
    glows = [(f"LED {led} alone", geometry.arrange(one)) for led, one in enumerate(singles, 1)]
    caption = (
        "Each LED's glow in the finger, less the ambient light. It should move along in steps."
    )
    section.show("glows", caption, drawing.sheet(glows, columns=LEDS))


def explain_timing(section: Section, recording: Recording, span: Span) -> None:
    paces = []
    for pace, looks in groupby(recording.all(entries.Look, span), key=lambda look: look.pace):
        misfit = median([look.misfit for look in looks if look.misfit is not None] or [1.0])
        paces.append({"delay": pace.delay, "hold": pace.hold, "misfit": misfit})
        section.lines.append(f"Frames for each pattern {pace.hold}: median misfit {misfit:.3f}.")
    if paces:
        delay = 1000 * paces[0]["delay"]
        section.lines.append(f"The middle of an exposure is {delay:.1f} ms after its time stamp.")
    section.facts["paces"] = paces
    caption = "The LEDs are held steady, then switched on and off, then run through challenges."
    section.show("timeline", caption, drawing.timeline(recording, span))


def explain_trials(section: Section, recording: Recording, span: Span) -> None:
    looks = [one for one in recording.all(entries.Look, span) if recording.has(*one.stamps)]
    trials = recording.all(entries.Trial)
    section.facts["passed"] = [trial.passed for trial in trials]
    candidates = []
    for number, trial in enumerate(trials, 1):
        line = f"Trial {number} {'passed' if trial.passed else 'failed'}."
        if entry := look_seen_at(looks, trial.seen_at):
            retaken = retake(recording, entry)
            assert retaken.look.answer is not None
            line += f" {describe_answer(retaken.look.answer, retaken.response)} {entry.advice}"
            candidates.append((not trial.passed, retaken.look.answer.misfit, number, entry))
        section.lines.append(line.strip())
    if candidates:
        *_, number, entry = max(candidates)
        section.lines.append(f"Trial {number} was the worst, and is shown in full.")
        explain_look(section, recording, entry)


def _found_tone(recording: Recording) -> Tone | None:
    return next((one.tone for one in recording.all(entries.Found) if one.tone), None)


def _fit_again(recording: Recording, span: Span, tone: Tone) -> Tone | None:
    """From the dark picture and those in which only some LEDs are lit, at rising levels."""
    taken = [one for one in recording.all(entries.Picture, span) if min(one.levels) == 0]
    survey = last_survey(recording, span.start)
    if not survey or len(taken) < 3 or not all(recording.has(*one.stamps) for one in taken):
        return None
    places = np.array(sorted(survey[0].places.tolist(), key=sum))
    rows, columns = np.linspace(places[0], places[-1], PATCHES).T
    size = PATCH_SIDE, PATCH_SIDE
    dark, *lit = (
        exposure.sample(recording.picture(one).astype(np.float32), columns, rows, size)
        for one in taken
    )
    levels = np.array([max(one.levels) for one in taken[1:]])
    return fit_tone(dark, np.array(lit), levels, tone.black)
