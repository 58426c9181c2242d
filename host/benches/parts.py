"""Parts: the solver's error and cost, and the planner against the best constant and per-layer powers.

python parts.py MELTMAP SHARED [solver] [scale] [plans] [hourglass]

SHARED holds toolpaths/. It needs numpy and scipy.
"""

import json
import re
from pathlib import Path

import numpy as np
import part_jobs
from harness import Array, Meltmap, Table, run_studies
from scipy.optimize import minimize_scalar

SIMULATE = "simulate job.toml --fidelity high"
POWER_WORD = re.compile(r"(?<=M3 S)\d+|(?<=E0 Q)[1-9]\d*")


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def error(rows: Table, target: float) -> float:
    """The RMS error over 2 mm from each track's ends. Turns within a track are not let off."""
    hops = np.hypot(np.diff(rows["x_mm"]), np.diff(rows["y_mm"])) > 1.2 * np.diff(
        rows["distance_mm"]
    )
    errors = []
    for track in np.split(
        rows, 1 + np.flatnonzero(hops | (np.diff(rows["layer"]) > 0))
    ):
        along = (
            track["distance_mm"]
            - track["distance_mm"][0]
            + np.diff(track["distance_mm"][:2]) / 2
        )
        errors.append(
            track["fusion_depth_mm"][np.minimum(along, along[::-1]) >= 2] - target
        )
    return rms(np.concatenate(errors))


def solver(meltmap: Meltmap, _: Path) -> None:
    meltmap.write("job.toml", meltmap.run("init wall").stdout)
    finest = meltmap.run(f"{SIMULATE} --refine 2").table()["fusion_depth_mm"]
    for options in "", "--uniform", "--uniform --refine 1.25":
        outcome = meltmap.run(f"{SIMULATE} {options}")
        miss = 100 * rms(outcome.table()["fusion_depth_mm"] / finest - 1)
        print(
            f"wall {options or 'default'}: {miss:.2f}% RMS from --refine 2, {outcome.cpu_s:.2f} CPU s"
        )


def report_cost(meltmap: Meltmap, name: str, job: str, threads: int | None = 1) -> None:
    meltmap.write("job.toml", job)
    outcome = meltmap.run(SIMULATE, threads)
    metres, built = (
        outcome.table()["distance_mm"][-1] / 1e3,
        outcome.table()["time_s"][-1],
    )
    print(
        f"{name}: {metres:.2f} m in {built:.0f} s of build; {outcome.cpu_s:.2f} CPU s, {outcome.wall_s:.2f} s, "
        f"{outcome.cpu_s / metres:.2f} CPU s/m, {outcome.peak_mb:.0f} MB",
        flush=True,
    )


def scale(meltmap: Meltmap, _: Path) -> None:
    for length, layers in (20, 10), (200, 10), (63, 32):
        report_cost(
            meltmap,
            f"wall {length} mm, {layers} layers",
            part_jobs.wall(length, layers),
        )
    for layers in 3, 30:
        report_cost(
            meltmap, f"shell 30 mm, {layers} layers", part_jobs.shell(30, layers)
        )
    for side, layers in (12, 3), (24, 8):
        report_cost(
            meltmap,
            f"raster {side} mm, {layers} layers",
            part_jobs.raster(side, layers),
        )


def hourglass(meltmap: Meltmap, shared: Path) -> None:
    path = (shared / "toolpaths" / "adamantine_HourGlass_AOP_scan_path.txt").resolve()
    job = part_jobs.job("316L", 0.75, (3.5, 0.76), (150, 150, 20), 1.2, "").split(
        "program ="
    )[0]
    job = job.replace('"grbl"', '"adamantine"').replace(
        "watts_per_unit = 1", "watts_per_unit = 1000"
    )
    report_cost(
        meltmap,
        "HourGlass",
        f"{job}substrate_z_mm = 0.76\nfile = '{path}'\n",
        threads=None,
    )


def best_constant(
    meltmap: Meltmap, job: str, target: float, powers: list[float]
) -> float:
    def miss(power: float, options: str = "") -> float:
        meltmap.write("constant.toml", POWER_WORD.sub(f"{power:.0f}", job))
        return error(
            meltmap.run(f"simulate constant.toml --fidelity high {options}").table(),
            target,
        )

    return miss(
        minimize_scalar(miss, bounds=powers, options={"xatol": 4}).x, "--refine 2"
    )


def planned_error(meltmap: Meltmap, out: str, target: float) -> float:
    program = next((meltmap.folder / out).glob("planned.*"))
    return error(meltmap.run(f"{SIMULATE} --refine 2 --path {program}").table(), target)


def plans(meltmap: Meltmap, _: Path) -> None:
    jobs = {name: meltmap.run(f"init {name}").stdout for name in ("wall", "tip")}
    for name, job in (
        jobs | {"shell": part_jobs.shell(15, 6), "raster": part_jobs.raster(12, 3)}
    ).items():
        meltmap.write("job.toml", job)
        training = meltmap.run("train job.toml --out model.bin")
        whole = meltmap.run(f"plan job.toml --model model.bin --out {name}")
        summary = json.loads(meltmap.read(f"{name}/summary.json"))
        target, runs = (
            summary["target_fusion_depth_mm"],
            summary["high_fidelity_runs_for"],
        )
        planned, constant = (
            planned_error(meltmap, name, target),
            best_constant(meltmap, job, target, summary["power_w"]),
        )
        print(
            f"{name}: RMS {planned:.4f} mm, {constant / planned:.1f} times below the best constant's {constant:.4f}; "
            f"{runs['planning']} passes; CPU s: simulate {meltmap.run(SIMULATE).cpu_s:.2f}, "
            f"train {training.cpu_s:.2f}, plan with its comparisons and image {whole.cpu_s:.2f}",
            flush=True,
        )
        if name == "wall":
            loose = re.sub(r"tolerance_mm = \S+", "tolerance_mm = 0.59", job)
            meltmap.write("layers.toml", loose + '[plan]\nresolution = "layer"\n')
            meltmap.run("plan layers.toml --model model.bin --out layers")
            by_layer = planned_error(meltmap, "layers", target)
            print(
                f"wall: {by_layer / planned:.1f} times below the best power for each layer, at {by_layer:.4f} mm"
            )


if __name__ == "__main__":
    run_studies(__doc__, solver, scale, plans, hourglass)
