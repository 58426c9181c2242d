"""The transient solver on the reference track: beside CalculiX, and against its own finer grid.

python track_solver.py MELTMAP SHARED [calculix] [space]

SHARED holds peers/ccx_track.py and reference/calculix-track.csv. It needs numpy, and `ccx` on the path.
"""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
from harness import Meltmap, Table, run_studies

SIZES = ("depth_mm", "width_mm", "length_mm")
REPEATS = 20


def worst(rows: Table, expected: Table) -> str:
    return ", ".join(
        f"{name} {100 * np.abs(rows[name] / expected[name] - 1).max():.2f}%"
        for name in SIZES
    )


def calculix(meltmap: Meltmap, shared: Path) -> None:
    reference = np.genfromtxt(
        shared / "reference" / "calculix-track.csv", delimiter=",", names=True
    )[:5]
    options = "--power 1000 --speed 1 --duration 10 --cells-per-mm 4 --dt 0.0625 --times 2 4 6 8 10"
    output = subprocess.check_output(
        [sys.executable, shared / "peers" / "ccx_track.py", *options.split()], text=True
    )
    peer = np.genfromtxt(io.StringIO(output), delimiter=",", names=True)
    meltmap.write("job.toml", meltmap.run("init track").stdout)
    runs = [
        meltmap.run("simulate job.toml --fidelity high --power 1000 --speed 1")
        for _ in range(REPEATS)
    ]
    ours, theirs = np.mean([run.cpu_s for run in runs]), peer["ccx_cpu_s"][0]
    print(f"CalculiX: {theirs} CPU s; {worst(peer, reference)}")
    print(
        f"meltmap: {ours:.4f} CPU s, {theirs / ours:.0f} times faster; {worst(runs[0].table(), reference)}"
    )


def space(meltmap: Meltmap, _: Path) -> None:
    meltmap.write("job.toml", meltmap.run("init track").stdout)
    rows = [
        f"{power},{speed}"
        for power in (300, 450, 800, 1300)
        for speed in (0.1, 0.7, 1.5)
    ]
    meltmap.write("points.csv", "\n".join(["power_w,speed_mm_s", *rows]))
    simulate = "simulate job.toml --fidelity high --points points.csv --refine"
    default, finer = (
        meltmap.run(f"{simulate} {refine}", threads=None).table() for refine in (1, 2.5)
    )
    free = finer["touches_boundary"] == 0
    print(
        f"over {free.sum()} pools, against --refine 2.5: {worst(default[free], finer[free])}"
    )


if __name__ == "__main__":
    run_studies(__doc__, calculix, space)
