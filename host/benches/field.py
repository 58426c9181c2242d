"""The temperature network: its scores, its baselines, and the solver's own error.

python field.py MELTMAP SHARED [scores] [paper] [refinement]

It needs numpy.
"""

import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from harness import Array, Meltmap, Outcome, run_studies

HOT_K = 0.8 * 1680


def write_job(meltmap: Meltmap, **values: object) -> None:
    """The example job with these keys changed."""
    job = meltmap.run("init field").stdout
    job = job.replace("[field]\n", "[field]\nrefine = 1\n")
    for key, value in values.items():
        job, count = re.subn(rf"(?m)^{key} = .*$", f"{key} = {value}", job)
        assert count == 1, key
    meltmap.write("job.toml", job)


def train(meltmap: Meltmap) -> None:
    outcome = meltmap.run("field train job.toml --out field.bin")
    print(f"field train: {outcome.cpu_s:.0f} s, {outcome.peak_mb:.0f} MB")
    show(json.loads(meltmap.read("field.bin.json")))


def column(outcome: Outcome, name: str) -> Array:
    """Quicker than `Outcome.table` for millions of rows."""
    text = io.StringIO(outcome.stdout)
    index = text.readline().strip().split(",").index(name)
    return np.loadtxt(text, delimiter=",", usecols=index)


def errors(truth: Array, guess: Array) -> str:
    miss = guess - truth
    r2 = 1 - np.mean(miss**2) / np.var(truth)
    return f"R² {r2:.6f}, RMSE {np.sqrt(np.mean(miss**2)):.3g}, worst {np.abs(miss).max():.3g}"


def show(summary: Any) -> None:
    sets = [
        {"name": name, **summary[name]} for name in ("overall", "hot", "between_points")
    ]
    for row in [row for row in sets + summary["probes"] if row["samples"]]:
        print(
            "  {name:15} R² {r2:.5f}, RMSE {rmse_k:.2f} K, worst {max_error_k:.0f} K".format(
                **row
            )
        )
    print(
        "  pool area R² {r2_pool_area:.5f}, molten points R² {r2_molten_points:.5f}".format(
            **summary
        )
    )
    for key in ("r2_temperature", "r2_pool_area") if summary["sweep"] else ():
        values = [run[key] for run in summary["sweep"]]
        print(
            f"  {key} at {len(values)} more energies: {min(values):.5f} to {max(values):.5f}"
        )


def field_errors(truth: Array, guess: Array) -> str:
    hot = truth >= HOT_K
    return f"{errors(truth, guess)}; hot: {errors(truth[hot], guess[hot])}"


def scores(meltmap: Meltmap, _: Path) -> None:
    """The example's own scores, then the same from printed tables, beside interpolation between runs."""
    write_job(meltmap)
    train(meltmap)
    runs, areas = {}, {}
    for energy in (0.9, 1.1, 1.0):
        run = meltmap.run(f"field simulate job.toml --energy-scale {energy}")
        pool = meltmap.run(f"field simulate job.toml --energy-scale {energy} --pool")
        runs[energy], areas[energy] = (
            column(run, "temperature_k"),
            column(pool, "pool_area_mm2"),
        )
    print(
        f"pool area over the build: solver {pool.cpu_s:.2f} s, network {meltmap.run('field pool field.bin').cpu_s:.2f} s"
    )
    meltmap.write("run.csv", run.stdout)
    network = column(meltmap.run("predict field.bin --points run.csv"), "temperature_k")
    size, truth = (meltmap.folder / "field.bin").stat().st_size, runs[1.0]
    print(f"network, {size} bytes: {field_errors(truth, network)}")
    print(
        f"interpolation, {4 * 4 * truth.size} bytes: {field_errors(truth, (runs[0.9] + runs[1.1]) / 2)}"
    )
    print(
        f"interpolation, pool area: {errors(areas[1.0], (areas[0.9] + areas[1.1]) / 2)}"
    )


def paper(meltmap: Meltmap, _: Path) -> None:
    """The same network and training on the paper's nine features, with no more samples near the pool."""
    write_job(
        meltmap, features='"paper"', pool_share=0, pool_points=0, sweep_energies=0
    )
    train(meltmap)


def refinement(meltmap: Meltmap, _: Path) -> None:
    """Four layers in the solver, against cells and steps of half the size."""
    runs, areas = [], []
    for refine in (2, 1):
        write_job(meltmap, layers=4, instants=224, refine=refine)
        runs.append(column(meltmap.run("field simulate job.toml"), "temperature_k"))
        areas.append(
            column(meltmap.run("field simulate job.toml --pool"), "pool_area_mm2")
        )
    print(
        f"{field_errors(runs[0], runs[1])}; mean pool area {areas[1].mean() / areas[0].mean() - 1:+.2%}"
    )


if __name__ == "__main__":
    run_studies(__doc__, scores, paper, refinement)
