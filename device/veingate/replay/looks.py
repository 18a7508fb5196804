"""Taking the reader's looks at a finger again, from their raw frames."""

from dataclasses import dataclass

import msgspec
import numpy as np

from veingate.reader import entries
from veingate.reader.capture import shrunk
from veingate.replay import drawing
from veingate.replay.recording import Recording
from veingate.replay.section import Section, describe_levels
from veingate.vision.frame import Floats, Image, blur
from veingate.vision.liveness import Answer, Response
from veingate.vision.liveness_look import Look, sample_skin, skin_grid, take_look
from veingate.vision.quality import judge

BAND_ROWS, BAND_COLUMNS = 96, 320
SAME_MISFIT = 0.005  # machines round differently


@dataclass(frozen=True)
class Retaken:
    entry: entries.Look
    frames: list[Image]  # as `take_look` got them, with the dark one last
    response: Response
    look: Look


def retake(recording: Recording, entry: entries.Look) -> Retaken:
    frames = [shrunk(entry.geometry.arrange(recording.pixels(stamp))) for stamp in entry.stamps]
    fields = msgspec.structs.asdict(entry.response)
    response = Response(np.array(fields.pop("gains")), np.array(fields.pop("falloff")), **fields)
    *lit, dark = frames
    span = min(entry.stamps), max(entry.stamps)
    look = take_look(dark, lit, np.array(entry.shown), entry.tone, response, span)
    return Retaken(entry, frames, response, look)


def look_seen_at(looks: list[entries.Look], seen_at: float) -> entries.Look | None:
    return next((look for look in looks if max(look.stamps) == seen_at), None)


def explain_look(section: Section, recording: Recording, entry: entries.Look) -> None:
    """Adds every step from the raw frames to the answer."""
    retaken = retake(recording, entry)
    look, response = retaken.look, retaken.response
    titles = [f"Pattern {n}\n{describe_levels(one)}" for n, one in enumerate(entry.shown, 1)]
    raw = [recording.pixels(stamp) for stamp in entry.stamps]
    section.show(
        "raw-frames",
        "The raw frames of one look, as the whole sensor saw them. The dark one has the LEDs off "
        "or at the faint pilot level, and each pattern's levels are given above that.",
        drawing.sheet(list(zip([*titles, "Dark or pilot frame\n"], raw, strict=True))),
    )
    assert look.picture is not None and look.answer is not None
    steps: list[tuple[str, Image | Floats]] = [("Ambient light removed", look.picture)]
    quality = None
    if look.finger:
        quality = judge(look.finger).score
        steps.append(("The outline that was found", look.finger.picture()))
        section.lines.append(f"A finger was found, of quality {quality:.0%}.")
    section.show(
        "finger",
        "The mean of the lit frames less the dark one, cropped and turned. The fingertip should "
        "point right, and an outline should follow the finger's own edges.",
        drawing.sheet(steps, columns=2),
    )
    if look.finger:
        band = look.finger.unroll(BAND_ROWS, BAND_COLUMNS)
        detail = blur(band, 1.2) / (blur(band, 10.0) + 1)
        stretched = (detail - detail.mean()) / (detail.std() + 1e-6) * 45 + 128
        section.show(
            "band",
            "The skin unrolled, with its shading removed. Veins are the dark, branching lines.",
            drawing.sheet([("The unrolled band", stretched)], columns=1),
        )
    if look.advice:
        section.lines.append(f"These frames give the advice: {look.advice}")
    if look.is_clipped:
        section.lines.append("Too much of the finger is washed out for the challenge to count.")
    section.lines.append(describe_answer(look.answer, response))
    section.show(
        "challenge",
        "The light challenge. Each pattern should brighten and dim the finger as the dashed line "
        "expects. The misfit is the share that is left unexplained, which is high for a picture or "
        "a moving finger. The spread is the width of an LED's glow, which is narrow in paper.",
        _draw_challenge(retaken, look.answer),
    )
    agrees = entry.misfit is not None and abs(entry.misfit - look.answer.misfit) < SAME_MISFIT
    if not agrees:
        section.lines.append("The reader found another misfit. It may run another release.")
    section.facts |= {
        "quality": quality,
        "misfit": look.answer.misfit,
        "greatest_misfit": response.tolerance,
        "spread": look.answer.spread,
        "spread_limits": [response.least, response.most],
        "live": look.live,
        "agrees_with_reader": agrees,
    }


def describe_answer(answer: Answer, response: Response) -> str:
    return (
        f"Misfit {answer.misfit:.3f} (at most {response.tolerance:.3f}), spread "
        f"{answer.spread:.3f} (from {response.least:.3f} to {response.most:.3f})."
    )


def _draw_challenge(retaken: Retaken, answer: Answer) -> bytes:
    response, shape = retaken.response, retaken.frames[0].shape
    *lights, ambient = map(retaken.entry.tone.light, retaken.frames)
    x, y = skin_grid(retaken.look.finger, shape)
    along = (x.mean(0, dtype=np.float64) + 0.5) / shape[1]
    seen = np.array([sample_skin(light - ambient, x, y).mean(0) for light in lights])
    expected = np.array(retaken.entry.shown) @ response.lobes(along, answer.spread)

    figure = drawing.new_figure(4.6)
    grid = figure.add_gridspec(2, height_ratios=(3, 1))
    upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    row = upper.subplots(1, len(seen), sharey=True, squeeze=False)[0]
    for pattern, axes in enumerate(row):
        for label, light, style in ("seen", seen, "-"), ("expected", expected, "--"):
            axes.plot(along, light[pattern] / np.maximum(light.mean(0), 1e-9), style, label=label)
        axes.set(title=f"Pattern {pattern + 1}", xlabel="Knuckle (0) to tip (1)", ylim=(0, 2))
    row[0].set_ylabel("Light against the patterns' mean")
    row[0].legend()
    gauges = (
        ("Misfit", answer.misfit, 0.0, response.tolerance),
        ("Spread", answer.spread, response.least, response.most),
    )
    for axes, (name, value, least, most) in zip(lower.subplots(1, 2), gauges, strict=True):
        axes.axvspan(least, most, color=drawing.GREEN, alpha=0.3)
        axes.axvline(value, color="black", linewidth=3)
        where = "inside" if least <= value <= most else "OUTSIDE"
        axes.set(xlim=(0, 1.3 * max(value, most)), yticks=[])
        axes.set_title(f"{name} {value:.3f}: {where} the green range", fontsize=10)
    return drawing.png_of(figure)
