"""CPU time from a raw frame to an identity, on one core, with three samples for each finger.

usage: python -m benchmarks.identify [--corpus CORPUS [--peer VENV]] [--fingers N ...]

With no options it needs no data. A corpus adds real fingers, and a venv with bob.bio.vein 5.0.1
adds that peer. Large galleries are filled with codes spliced from halves of other fingers.
"""

import argparse
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.corpus import RealSet, load, split
from veingate import Recognizer
from veingate.recognition.gallery import Gallery, vein_codes
from veingate.recognition.lbp_svm import Probe, sketch
from veingate.recognition.lbp_svm.code import LAYOUT, records
from veingate.simulator.fingers import capture
from veingate.vision.frame import Image

SAMPLES = 3
PROBES = 100
LARGEST = 25_000
PEER_ROUNDS = 5
# The bits of a sketch that come from the half of the finger that is nearer its tip.
TIP_BITS = np.packbits(np.arange(8 * sketch.SIZE) % sketch.WIDTH >= sketch.WIDTH // 2)


def milliseconds(job: Callable, arguments: Iterable) -> np.ndarray:
    times = []
    for argument in arguments:
        start = time.process_time()
        job(argument)
        times.append(1000 * (time.process_time() - start))
    return np.array(times)


def spread(times: np.ndarray) -> str:
    return f"median {np.median(times):.1f} ms, 99th percentile {np.quantile(times, 0.99):.1f} ms"


def codes_of(frames: Iterable[Image]) -> list[bytes]:
    recognizer = Recognizer()
    return [recognizer.sample(frame)[1] for frame in frames]


def spliced(donors: list[bytes], fingers: int) -> Iterator[tuple[str, list[bytes]]]:
    """Fingers that are nobody's: each code has one donor's base and another's tip."""
    random, parts = np.random.default_rng(0), records(vein_codes(donors))
    for number in range(fingers):
        codes, tips = parts[random.integers(len(parts), size=(2, SAMPLES))]
        middle = codes["cells"].shape[-1] // 2
        codes["cells"][..., middle:] = tips["cells"][..., middle:]
        codes["sketch"] = codes["sketch"] & ~TIP_BITS | tips["sketch"] & TIP_BITS
        yield f"filler {number}", [code.tobytes() for code in codes]


def loaded(templates: Iterable[tuple[str, list[bytes]]]) -> Recognizer:
    recognizer = Recognizer()
    for label, codes in templates:
        recognizer.load(label, codes)
    return recognizer


def simulated(sizes: list[int]) -> None:
    people = [
        (str(seed), codes_of(capture(seed, pose) for pose in range(SAMPLES)))
        for seed in range(PROBES)
    ]
    donors = codes_of(capture(seed) for seed in range(2 * PROBES, 5 * PROBES))
    known, strangers = (
        [capture(first + seed, SAMPLES) for seed in range(PROBES)] for first in (0, PROBES)
    )
    for size in sizes:
        templates = [*people, *spliced(donors, size - PROBES)]
        tracemalloc.start()
        recognizer = loaded(templates)
        megabytes = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        print(f"{len(recognizer):,} fingers, 640x480")
        print(f"  loading: {milliseconds(loaded, [templates])[0]:.0f} ms, {megabytes:.0f} MB")
        print(f"  enrolled finger: {spread(milliseconds(recognizer.identify, known))}")
        print(f"  stranger: {spread(milliseconds(recognizer.identify, strangers))}")
        changes(recognizer)
        first_pass(templates, people)


def changes(recognizer: Recognizer) -> None:
    new = {
        f"new {seed}": [capture(seed, pose) for pose in range(SAMPLES)] for seed in range(900, 905)
    }
    enrolling = milliseconds(lambda label: recognizer.enrol(label, new[label]), new)
    removing = milliseconds(recognizer.remove, new)
    print(f"  enrol: {np.median(enrolling):.0f} ms, remove: {np.median(removing):.2f} ms")


def first_pass(templates: list[tuple[str, list[bytes]]], people: list) -> None:
    gallery = Gallery(LAYOUT.itemsize)
    for label, codes in templates:
        gallery.put(label, codes, ())
    probes = [Probe(vein_codes(codes)[0]) for _, codes in people[:20]]
    shifted = sketch.shifted_sketches(probes[0].signs)
    blocks = list(gallery.sketches.blocks())
    bare = sum(milliseconds(lambda block: sketch.hamming(shifted, block), blocks * 5)) / 5
    scan = np.median(milliseconds(lambda probe: gallery.nearest(probe, 100), probes))
    print(f"  first pass: {scan:.1f} ms, {scan / bare:.2f} times the bare Hamming kernel")


def among_many(real: RealSet, people: list[tuple[str, list[bytes]]]) -> None:
    """The fillers come from mirrored real fingers, which are harder to tell than simulated ones."""
    mirrored = (np.flipud(frame) for own in real.fingers for frame in own[:SAMPLES])
    recognizer = loaded([*people[::2], *spliced(codes_of(mirrored), LARGEST - len(people[::2]))])
    matches = lost = wrong = strangers = 0
    for half in (0, 1):
        for (label, codes), own in zip(people, real.fingers, strict=True):
            for frame in split(own)[1]:
                finding = recognizer.examine(frame)
                wrong += bool(finding.match and finding.match.label != label)
                if label not in recognizer:
                    strangers += 1
                elif recognizer.same_finger(codes_of([frame])[0], codes):
                    matches += 1
                    lost += finding.margin <= 0
        for number, (label, codes) in enumerate(people):
            recognizer.remove(label) if number % 2 == half else recognizer.load(label, codes)
    print(f"{real.name} among {LARGEST:,} fingers")
    print(f"  matches at that threshold: {matches} of {strangers}; lost by the first pass: {lost}")
    print(f"  wrongly admitted: {wrong}, with {strangers} strangers")


def against_peer(real: RealSet, people: list[tuple[str, list[bytes]]], venv: Path | None) -> None:
    """The two take turns, so that both meet the same load on the machine."""
    recognizer, frames = loaded(people), [own[-1] for own in real.fingers]
    ours, theirs = [], []
    for turn in range(PEER_ROUNDS):
        ours += list(milliseconds(recognizer.identify, frames))
        if venv:
            with tempfile.NamedTemporaryFile(suffix=".npy") as file:
                np.save(file.name, frames[turn::64])
                command = [venv / "bin/python", "-IWignore", Path(__file__).with_name("peer.py")]
                output = subprocess.check_output([*command, file.name])
            theirs += [1000 * float(line) for line in output.split()]
    print(f"{real.name}, {len(recognizer)} fingers: {spread(np.array(ours))}")
    if theirs:
        ratio = np.median(theirs) / np.median(ours)
        print(
            f"  bob.bio.vein, one comparison: {np.median(theirs):.0f} ms, {ratio:.0f} times longer"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--peer", type=Path, metavar="VENV")
    parser.add_argument("--fingers", type=int, nargs="*", default=[1000, LARGEST])
    arguments = parser.parse_args()
    if arguments.peer and not arguments.corpus:
        parser.error("--peer needs --corpus")
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        if arguments.fingers:
            simulated(arguments.fingers)
        for real in load(arguments.corpus, "sdumla") if arguments.corpus else ():
            people = [(str(n), codes_of(split(own)[0])) for n, own in enumerate(real.fingers)]
            against_peer(real, people, arguments.peer)
            among_many(real, people)


if __name__ == "__main__":
    main()
