#!/usr/bin/env python3
"""Measure canids and its peers side by side, and print each figure beside its goal. `make bench` runs this.

    all.py [model] [pipeline] [replay] [learn] [size] [formats]

With no names it measures them all. Run it on a quiet machine. A missed goal does not change the exit status.
"""

import base64
import functools
import gzip
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from formats import CANIDS, measure

BENCH = Path(__file__).resolve().parent
STANDIN = BENCH.parent.parent / "shared" / "corpus" / "avante-standin"
# The simulator's vehicle 9 has 96 IDs and sends about 2,700 frames a second.
SIM = [CANIDS, "sim", "--vehicle", "9"]


def output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{result.stderr}\nfailed: {command}")
    return result.stdout


def table(title: str, note: str) -> None:
    print(f"\n## {title}\n\n{note}\n\n| Work | Measured | Figure | Goal | |\n|---|---|---|---|---|")


def row(work: str, measured: str, figure: float, unit: str, least: float | None = None, most: float | None = None) -> None:
    goal = verdict = ""
    if least is not None:
        goal, verdict = f"≥ {least:g}{unit}", "met" if figure >= least else "MISSED"
    if most is not None:
        goal, verdict = f"≤ {most:g}{unit}", "met" if figure <= most else "MISSED"
    print(f"| {work} | {measured} | {figure:.3g}{unit} | {goal} | {verdict} |", flush=True)


def count_frames(trace: Path) -> int:
    with trace.open("rb") as lines:
        return sum(chunk.count(b"\n") for chunk in iter(lambda: lines.read(1 << 20), b"")) - 1


@functools.cache
def own_figures(*settings: str) -> dict[str, Any]:
    return json.loads(output_of("env", *settings, CANIDS, "bench", "--json"))


def model(_: Path) -> None:
    runs = [own_figures()]
    if "AVX-512" in runs[0]["kernel"]:
        runs.append(own_figures("GODEBUG=cpu.avx512vnni=off"))
    ours = {run["kernel"]: run["model_step_ns"] for run in runs}
    taken = " and ".join(f"{step:.0f} ns with its {kernel} kernel" for kernel, step in ours.items())
    table("One model step, one thread", f"canids takes {taken}. A peer's time includes one call from Python.")
    peers = json.loads(output_of(sys.executable, BENCH / "step.py"))
    for peer, times in peers.items():
        best = min(times, key=times.get)
        for kernel, step in ours.items():
            work = f"{kernel} against {peer}, best of {len(times)} configurations: {best}"
            row(work, f"{times[best]:.0f} ns", times[best] / step, "×", least=5 if peer.startswith("TFLite") else 25)


def pipeline(_: Path) -> None:
    table("The pipeline, frame to verdict, one core", "From `canids bench`, on simulated traffic. Allocations and growth are of the second half of a pass.")
    ordinary = own_figures()["workloads"][0]
    for result in own_figures()["workloads"]:
        name, rate = result["name"], result["frames_per_second"]
        if result is ordinary:
            row(f"{name}: speed", f"{1e9 / rate:.0f} ns a frame", rate / 1e6, " M frames/s", least=1)
        else:
            row(f"{name}: time against ordinary traffic", f"{1e9 / rate:.0f} ns a frame", ordinary["frames_per_second"] / rate, "×", most=2)
        row(f"{name}: p99.9", f"p50 {result['p50_ns']} ns, p99 {result['p99_ns']} ns", result["p999_ns"] / 1000, " µs", most=50)
        memory = f"{result['allocations']} in {result['frames'] // 2:,} frames; the heap grew by {result['heap_growth']:,} bytes"
        # Findings allocate, to word their reasons, so only ordinary traffic has a goal.
        row(f"{name}: allocations", memory, 2 * result["allocations"] / result["frames"], " a frame", most=0 if result is ordinary else None)


def replay(folder: Path) -> None:
    benign, attacked, profile = folder / "benign.csv", folder / "attacked.csv", folder / "profile.json"
    if STANDIN.is_dir():
        source = "Standin_D_1"
        for name, path in (("Standin_D_0", benign), ("Standin_D_1", attacked)):
            with gzip.open(STANDIN / f"{name}.csv.gz") as packed, path.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
    else:
        source = "A simulated trace, since ../shared is absent"
        output_of(*SIM, "--seed", "1", "--duration", "70s", "--benign", "-o", benign)
        output_of(*SIM, "--seed", "2", "--duration", "280s", "-o", attacked)
    output_of(CANIDS, "learn", "-o", profile, benign)
    commands = [[CANIDS, "replay", "--profile", profile, attacked]]
    commands += [[sys.executable, BENCH / "lab" / "lab.py", method, benign, attacked] for method in ("lab-interval", "both")]
    # They take turns, because a shared machine's speed drifts.
    rounds = [[measure(1, *command) for command in commands] for _ in range(9)]
    ours, interval, both = map(min, zip(*rounds))
    table("replay --profile, whole process", f"{source}: {count_frames(attacked):,} frames of uncompressed CSV. canids takes {ours}, with CPU time in brackets.")
    for work, peer, goal in (("interval detector", interval, 2), ("two detectors, in one process", both, 6)):
        row(f"pandas: the lab's {work}", str(peer), peer.wall / ours.wall, "×", least=goal)


def learn(folder: Path) -> None:
    table("learn, whole process", "Simulated traffic, as uncompressed CSV. CPU time is in brackets.")
    trace, costs = folder / "drive.csv", []
    for minutes in (10, 100):
        output_of(*SIM, "--duration", f"{minutes}m", "--benign", "-o", trace)
        costs.append(measure(2, CANIDS, "learn", "--force", "-o", folder / "profile.json", trace))
        row(f"{minutes} minutes, {count_frames(trace):,} frames", str(costs[-1]), costs[-1].wall, " s", most=5 if minutes == 10 else None)
    row("Ten times the traffic", "", costs[1].wall / costs[0].wall, "×", most=10)


def size(_: Path) -> None:
    table("Size", "A megabyte is 10⁶ bytes, and a kilobyte 10³.")
    row("Stripped binary", f"{CANIDS.stat().st_size:,} bytes", CANIDS.stat().st_size / 1e6, " MB", most=24)
    layers = json.loads((BENCH.parent / "model" / "embedded.json").read_text())["layers"]
    weights = sum(len(base64.b64decode(layer["weights"])) for layer in layers)
    terms = sum(len(layer["scales"]) + len(layer["biases"]) for layer in layers)
    row("Model", f"{weights:,} int8 weights, {terms} int32 scales and biases", (weights + 4 * terms) / 1e3, " kB", most=32)


def formats(_: Path) -> None:
    print("\n## Formats\n")
    print(output_of(sys.executable, BENCH / "formats.py", "--frames", "500000", "--runs", "2"))


def processor() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"^(?:model name|Model)\s*: (.*)", info.read_text(), re.MULTILINE) if info.exists() else None
    return name[1] if name else platform.machine()


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {part.__name__: part for part in (model, pipeline, replay, learn, size, formats)}
    if not parts.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    print(f"{output_of(CANIDS, '--version').strip()} on {processor()}, {os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} at the start.")
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
