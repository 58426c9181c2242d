"""Time and peak memory of every command, at a usual size and at ten times that size, as a Markdown table.

python commands.py MELTMAP [NAME...]

A NAME keeps only the rows that hold it. Inputs are seeded, and differ from the examples. It needs numpy.
"""

import argparse
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import part_jobs
from harness import Array, Meltmap

# Writes the inputs for a size, and gives the command's arguments.
Prepare = Callable[[Meltmap, int], str]


def with_keys(job: str, **values: object) -> str:
    for key, value in values.items():
        job, count = re.subn(
            rf"^{key} = .*$", f"{key} = {value}", job, count=1, flags=re.MULTILINE
        )
        if not count:
            raise KeyError(key)
    return job


def track_job(meltmap: Meltmap, **values: object) -> None:
    job = with_keys(
        meltmap.run("init track").stdout,
        name='"IN718"',
        sigma_mm=0.45,
        absorptivity=0.3,
    )
    meltmap.write("job.toml", with_keys(job, **values))


def save(meltmap: Meltmap, name: str, **columns: Array) -> None:
    rows = np.column_stack(list(columns.values()))
    np.savetxt(
        meltmap.folder / name, rows, "%.7g", ",", header=",".join(columns), comments=""
    )


def uniform(count: int, *ranges: tuple[float, float]) -> list[Array]:
    random = np.random.default_rng(count)
    return [random.uniform(low, high, count) for low, high in ranges]


def points(fidelity: str) -> Prepare:
    def prepare(meltmap: Meltmap, count: int) -> str:
        track_job(meltmap)
        power, speed = uniform(count, (300, 1200), (0.2, 1.5))
        save(meltmap, "points.csv", power_w=power, speed_mm_s=speed)
        return f"simulate job.toml --fidelity {fidelity} --points points.csv"

    return prepare


def track(command: str) -> Prepare:
    def prepare(meltmap: Meltmap, runs: int) -> str:
        track_job(meltmap, low_fidelity_runs=2 * runs, high_fidelity_runs=runs)
        return f"{command} job.toml --out out"

    return prepare


def part(command: str, planned: bool = False) -> Prepare:
    def prepare(meltmap: Meltmap, millimetres: int) -> str:
        meltmap.write("job.toml", part_jobs.shell(12.5, millimetres // 50))
        if planned:
            meltmap.run("run job.toml --out out", threads=None)
        return command

    return prepare


def levels(meltmap: Meltmap, count: int) -> str:
    for name, rows, bias in (
        ("low.csv", count * 3 // 4, 0.2),
        ("high.csv", count // 4, 0.0),
    ):
        a, b, c = uniform(rows, (0, 1), (0, 1), (0, 1))
        save(
            meltmap,
            name,
            a=a,
            b=b,
            c=c,
            y=np.sin(5 * a) * np.exp(b) + c * c + bias * a * c,
        )
    return "train --level low.csv --level high.csv --inputs a,b,c --outputs y --out model.bin"


def predict(meltmap: Meltmap, count: int) -> str:
    meltmap.run(levels(meltmap, 120))
    a, b, c = uniform(count, (0.1, 0.9), (0.1, 0.9), (0.1, 0.9))
    save(meltmap, "points.csv", a=a, b=b, c=c)
    return "predict model.bin --points points.csv"


def suggest(meltmap: Meltmap, count: int) -> str:
    meltmap.run(levels(meltmap, count))
    return "suggest model.bin --count 4"


def calibrate(meltmap: Meltmap, count: int) -> str:
    track_job(meltmap)
    power, speed, scatter = uniform(count, (500, 1200), (3, 12), (0.95, 1.05))
    depth = 1.6e-3 * power / speed**0.35 * scatter
    save(
        meltmap,
        "measured.csv",
        power_w=power,
        speed_mm_s=speed,
        depth_mm=depth - 0.2,
        width_mm=2 * depth + 0.6,
    )
    return "calibrate job.toml --measured measured.csv --out model.bin"


def inspect(meltmap: Meltmap, lines: int) -> str:
    zigzag = [[(30.0 * (row % 2), 0.1 * row) for row in range(998)]]
    meltmap.write("part.nc", part_jobs.program([zigzag] * (lines // 1000), 0.3, 500, 8))
    return "inspect part.nc --machine grbl"


def field(command: str) -> Prepare:
    def prepare(meltmap: Meltmap, size: int) -> str:
        instants = size if command == "train" else 200
        job = with_keys(
            meltmap.run("init field").stdout.split("[[probe]]")[0],
            layers=6,
            sweep_energies=2,
            epochs=10,
        )
        meltmap.write(
            "job.toml",
            with_keys(
                job, points=500, instants=instants, samples_per_epoch=500 * instants
            ),
        )
        if command == "train":
            return "field train job.toml --out field.bin"
        meltmap.run("field train job.toml --out field.bin", threads=None)
        energy, x, z, time = uniform(size, (0.8, 1.2), (6, 24), (-4, 0), (1, 80))
        save(meltmap, "points.csv", energy_scale=energy, x_mm=x, z_mm=z, time_s=time)
        return "predict field.bin --points points.csv"

    return prepare


CASES: list[tuple[str, int, str, Prepare]] = [
    ("`simulate`, low fidelity", 2000, "points", points("low")),
    ("`simulate`, high fidelity", 20, "points", points("high")),
    ("`simulate`, a part", 300, "mm", part("simulate job.toml --fidelity high")),
    ("`train JOB`", 20, "solver runs", track("train")),
    ("`train --level`", 120, "rows", levels),
    ("`predict`", 100_000, "rows", predict),
    ("`suggest`", 60, "rows", suggest),
    ("`calibrate`", 12, "rows", calibrate),
    ("`run`, a track", 20, "solver runs", track("run")),
    ("`run`, a part", 150, "mm", part("run job.toml --out out")),
    ("`export`", 100, "mm", part("export out --format c --out plan.c", planned=True)),
    (
        "`replay`",
        100,
        "mm",
        part(
            "replay out/controller.bin --job job.toml --feed-percent 90", planned=True
        ),
    ),
    ("`inspect`", 100_000, "lines", inspect),
    ("`field train`", 200, "instants", field("train")),
    ("`predict`, a field", 100_000, "rows", field("predict")),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    print(
        "| Command | Usual size | Time, s | CPU, s | Peak, MB | At 10×: time | CPU | Peak |\n"
        + "|---" * 8
        + "|"
    )
    for name, size, unit, prepare in CASES:
        if any(wanted in name for wanted in arguments.names or [""]):
            cells = [name, f"{size:,} {unit}"]
            for factor in 1, 10:
                meltmap = Meltmap(arguments.meltmap)
                outcome = meltmap.run(prepare(meltmap, factor * size), threads=None)
                cells += [
                    f"{outcome.wall_s:.2f}",
                    f"{outcome.cpu_s:.2f}",
                    f"{outcome.peak_mb:.0f}",
                ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
