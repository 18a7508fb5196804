"""The account of a recording: how it ended, and a section for each stage."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from veingate.reader import entries
from veingate.replay import calibration, drawing, placement
from veingate.replay.recording import Recording, Span
from veingate.replay.section import Section, describe_levels
from veingate.verdict_words import describe_verdict
from veingate.vision.calibration import Calibration

MOST_PICTURES = 12  # on one stage's sheet


class Step(NamedTuple):
    title: str
    explanation: str
    explain: Callable[[Section, Recording, Span], None] | None = None
    findings: tuple[str, ...] = ()  # those of the calibration's report that this stage makes
    has_sheet: bool = True


STEPS = {
    "parts": Step(
        "Checking the camera and the LEDs",
        "The reader checks that the camera holds its brightness, then lights each LED alone.",
        calibration.explain_brightness,
    ),
    "empty glass": Step(
        "The empty glass",
        "The reader lights each LED faintly in turn, to learn where it is in the picture.",
        placement.explain_glass,
    ),
    "waiting": Step(
        "Waiting for a finger",
        "A finger has arrived when most of the LEDs are hidden. Only the last moments are kept.",
        placement.explain_wait,
    ),
    "placement": Step(
        "The finger",
        "The LEDs repeat three random patterns and a dark one. A frame under each makes one look, "
        "which passes if it shows a still finger that spreads the light as tissue does.",
        placement.explain_placement,
        has_sheet=False,
    ),
    "gain": Step(
        "Checking that the gain is fixed",
        "More light must give a brighter finger, which then stays as bright.",
        calibration.explain_brightness,
    ),
    "exposure": Step(
        "Finding the exposure",
        "The reader looks for an exposure that shows the finger mid-grey with the LEDs near 30%.",
        calibration.explain_exposure,
        ("exposure",),
    ),
    "tone curve": Step(
        "Measuring the tone curve",
        "The LEDs rise in known steps, which tells how much light each grey level stands for.",
        calibration.explain_tone,
        ("tone curve",),
    ),
    "framing": Step(
        "Finding the orientation and the crop",
        "Each LED lights the finger alone, which shows where it lies and how light spreads.",
        calibration.explain_framing,
        ("orientation", "crop", "zones"),
    ),
    "timing": Step(
        "Measuring the timing",
        "The reader finds when to change the LEDs, so that each frame sees just one pattern.",
        calibration.explain_timing,
        ("flicker", "timing"),
    ),
    "trials": Step(
        "Trying the light challenge",
        "The finger is challenged as it would be at the door, and may fail only once.",
        calibration.explain_trials,
        ("light challenge",),
        has_sheet=False,
    ),
    "lifting": Step("Waiting for the finger to lift", "All five LEDs must come into sight again."),
    "glass again": Step(
        "The empty glass, as calibrated",
        "The reader keeps this view, by which it later notices dirt and fading LEDs.",
        placement.explain_glass,
        ("empty glass",),
    ),
}


@dataclass(frozen=True)
class Account:
    conclusion: str
    facts: dict[str, Any]  # of the whole recording
    settings: dict[str, Any]
    overview: Section
    stages: list[Section]


def give_account(recording: Recording) -> Account:
    header, summary = recording.header, recording.summary
    stages = [_explain_stage(recording, span) for span in recording.stages()]
    error = recording.end.error if recording.end else ""
    if error and stages:
        stages[-1].ok = False
        stages[-1].lines.append(f"It ended here: {error}")
    verdict = next(iter(recording.all(entries.Verdict)), None)
    failed = next((stage for stage in stages if not stage.ok), None)
    if error:
        where = f' at "{stages[-1].title}"' if stages else ""
        conclusion = f"The {header.kind} ended{where}. {error}"
    elif verdict:
        conclusion = describe_verdict(verdict.outcome, verdict.live, verdict.advice)
    elif not (summary and summary.calibration):
        conclusion = f"The recording stops before the end of the {header.kind}."
    elif failed:
        conclusion = f'The calibration finished, but found a problem at "{failed.title}".'
    else:
        conclusion = "The calibration succeeded."

    facts = {
        "kind": header.kind,
        "release": header.release,
        "simulated": header.simulated,
        "seconds": recording.seconds(recording.whole.end),
        "frames": len(recording.frames),
        "dropped_frames": sum(not recording.has(one.exposed_at) for one in recording.frames),
        "idle_frames": summary.idle_frames if summary else None,
        "complete": not recording.flaw,
        "error": error or None,
        "failed_stage": failed.name if failed else None,
        "outcome": verdict.outcome if verdict else None,
        "live": verdict.live if verdict else None,
        "advice": verdict.advice if verdict else None,
    }
    settings = {
        "camera": header.camera,
        "light": header.light,
        "reader": header.reader,
        "calibration_in_use": _figures_of(header.calibration),
        "calibration_found": _figures_of(summary.calibration if summary else None),
    }
    overview = _overview(recording, facts)
    return Account(conclusion, facts, msgspec.to_builtins(settings), overview, stages)


def _overview(recording: Recording, facts: dict[str, Any]) -> Section:
    header = recording.header
    section = Section("overview", "The whole recording")
    rig = "the simulated rig" if header.simulated else f"a {header.camera.kind} camera"
    state = "calibrated" if header.calibration else "not calibrated"
    section.lines += [
        f"A {header.kind} on {rig} ({state}), recorded by veingate {header.release}.",
        f"{facts['frames']} frames in {facts['seconds']:.1f} s; {facts['dropped_frames']} of "
        "their pictures were dropped.",
    ]
    caption = "A numbered, dotted line begins each stage. Most frames of a wait are not kept."
    section.show("timeline", caption, drawing.timeline(recording, recording.whole))
    return section


def _explain_stage(recording: Recording, span: Span) -> Section:
    step = STEPS.get(span.name, Step(span.name, "This release does not know this stage."))
    start, seconds = recording.seconds(span.start), span.end - span.start
    section = Section(span.name, step.title, step.explanation, start, seconds)
    for finding in recording.summary.findings if recording.summary else []:
        if finding.name in step.findings:
            line = f"{finding.name.capitalize()}: {finding.detail}. {finding.remedy}"
            section.lines.append(line.strip())
            section.ok &= finding.ok
    if step.explain:
        step.explain(section, recording, span)
    if step.has_sheet or "misfit" not in section.facts:
        _add_sheet(section, recording, span)
    if not section.lines:
        section.lines.append(f"Frames recorded: {len(recording.frames_in(span))}.")
    return section


def _add_sheet(section: Section, recording: Recording, span: Span) -> None:
    """The frames that the reader measured or, if it measured few, some of all that it read."""
    frames = [one for one in recording.frames_in(span) if recording.has(one.exposed_at)]
    measured = {one.stamps[-1]: one.levels for one in recording.all(entries.Picture, span)}
    chosen = [one for one in frames if one.exposed_at in measured]
    if len(chosen) < 3 or span.name in ("waiting", "lifting"):
        chosen = drawing.spread_out(frames, 8)
    lights = recording.all(entries.Light)
    pictures = []
    for frame in drawing.spread_out(chosen, MOST_PICTURES):
        stamp = frame.exposed_at
        levels = measured.get(stamp) or _steady_levels(lights, frame)
        title = f"{recording.seconds(stamp):.2f} s, {frame.exposure_us} µs, gain {frame.gain:.1f}"
        title += f"\n{describe_levels(levels) if levels else 'LEDs changing'}"
        pictures.append((title, recording.pixels(stamp)))
    if pictures:
        caption = f"{len(pictures)} of this stage's {len(frames)} raw frames, with their light."
        section.show("frames", caption, drawing.sheet(pictures))


def _steady_levels(lights: list[entries.Light], frame: entries.Frame) -> list[float] | None:
    """The light on a frame, unless it changed between the frame's time stamp and its arrival."""
    before = [one.levels for one in lights if one.at <= frame.exposed_at]
    during = [one.levels for one in lights if frame.exposed_at < one.at <= frame.arrived_at]
    return before[-1] if before and all(levels == before[-1] for levels in during) else None


def _figures_of(stored: bytes | None) -> dict[str, Any] | None:
    """A calibration without its long tables."""
    if stored is None:
        return None
    figures = msgspec.structs.asdict(Calibration.decode(stored))
    return {key: figures[key] for key in figures if key not in ("background", "falloff", "glows")}
