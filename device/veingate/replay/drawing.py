"""The kinds of picture that a replay is made of, each as a PNG."""

import io
import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from veingate.reader import entries
from veingate.replay.recording import Recording, Span
from veingate.vision.exposure import LEDS
from veingate.vision.frame import Floats, Image

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#009e73", "#999999"
WIDTH = 10  # inches, of 100 pixels each
MOST_POINTS = 250  # frames that are decoded for one timeline
Item = TypeVar("Item")


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def png_of(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=100)
    return buffer.getvalue()


def spread_out(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, evenly spaced, with the first and the last."""
    return [items[round(n)] for n in np.linspace(0, len(items) - 1, min(most, len(items)))]


def show_grey(axes: Axes, picture: Image | Floats, title: str) -> None:
    """Greys are shown as they are, so that dark and clipped pictures look it."""
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
    axes.set_title(title, fontsize=9)
    axes.set_axis_off()


def outline_box(axes: Axes, box: Sequence[float], shape: tuple[int, ...]) -> None:
    left, top, right, bottom = np.multiply(box, (shape[1], shape[0]) * 2) - 0.5
    size = right - left, bottom - top
    axes.add_patch(Rectangle((left, top), *size, fill=False, color=GREEN, lw=3, clip_on=False))


def sheet(pictures: Sequence[tuple[str, Image | Floats]], columns: int = 4) -> bytes:
    """Pictures in rows, each under its title."""
    rows = math.ceil(len(pictures) / columns)
    height, width = pictures[0][1].shape
    figure = new_figure(rows * (WIDTH / columns * min(height / width, 1) + 0.45))
    for place, (title, picture) in enumerate(pictures, 1):
        show_grey(figure.add_subplot(rows, columns, place), picture, title)
    return png_of(figure)


def timeline(recording: Recording, span: Span, marked: Sequence[float] = ()) -> bytes:
    """The LEDs' levels over the frames' delays and brightness. `marked` frames stand out."""
    figure = new_figure(5.6)
    leds, delays, greys = figure.subplots(3, sharex=True, height_ratios=(3, 2, 2))
    start, end = recording.seconds(span.start), recording.seconds(span.end) + 0.01

    lights = [light for light in recording.all(entries.Light) if light.at <= span.end]
    edges = [*(recording.seconds(light.at) for light in lights), end]
    for led in range(LEDS):
        levels = np.array([light.levels[led] for light in lights])
        floor = LEDS - 1 - led
        heights = floor + 0.9 * np.sqrt(levels)
        leds.stairs(heights, edges, baseline=floor, fill=True, color=ORANGE)
    leds.set_yticks(np.arange(LEDS) + 0.4, [f"LED {LEDS - row}" for row in range(LEDS)])
    leds.set(ylim=(0, LEDS), title="Each LED's level: the taller, the brighter")

    delay = recording.delay
    frames = [one for one in recording.frames if span.start <= one.exposed_at + delay <= span.end]
    kept = [one for one in frames if recording.has(one.exposed_at)]
    for chosen, label, style in (
        (kept, "frame", {"color": BLUE, "marker": "."}),
        ([one for one in frames if one.exposed_at in marked], "shown below", {"color": GREEN}),
        (
            [one for one in frames if not recording.has(one.exposed_at)],
            "not saved",
            {"color": GREY},
        ),
    ):
        if chosen:
            times = [recording.seconds(one.exposed_at + delay) for one in chosen]
            lags = [1000 * (one.arrived_at - one.exposed_at) for one in chosen]
            marker = style.get("marker", "o")
            delays.plot(times, lags, marker, color=style["color"], label=label)
    if frames:
        delays.legend(loc="lower right", ncols=3, fontsize=8)
    delays.set(ylabel="ms", title="How long after its time stamp the reader got each frame")
    delays.set_ylim(0, 1.15 * delays.get_ylim()[1])

    stamps = [one.exposed_at for one in spread_out(kept, MOST_POINTS)]
    means = [recording.mean_grey(stamp) for stamp in stamps]
    greys.plot([recording.seconds(stamp + delay) for stamp in stamps], means, ".", color=BLUE)
    greys.set(ylabel="grey", title="Each frame's mean brightness, from 0 to 255")
    greys.set(xlabel="Seconds from the start of the recording", xlim=(start, end))
    greys.set_ylim(0, 1.15 * max(means, default=0) + 1)
    starts = [recording.seconds(stage.start) for stage in recording.stages()]
    numbers = [str(number) for number in range(1, len(starts) + 1)]
    leds.secondary_xaxis("top").set_xticks(starts, numbers, fontsize=8)
    for axes in (leds, delays, greys):
        axes.title.set_fontsize(10)
        for stage_start in starts:
            axes.axvline(stage_start, color=GREY, linestyle=":")
    return png_of(figure)
