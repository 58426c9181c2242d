"""Drives the real binary on one thread, and measures its CPU time and peak memory."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from surrogate_problems import Array, Sample


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Command:
    binary: Path
    folder: Path

    def run(self, arguments: str) -> Cost:
        """Runs in `folder`, with standard output going to `out.csv` there."""
        # A child of Python starts with Python's peak memory, so GNU time stands between them.
        words = [
            "time",
            "-f%M",
            "-omemory.txt",
            str(self.binary.resolve()),
            *arguments.split(),
            "--threads",
            "1",
        ]
        with (
            (self.folder / "out.csv").open("w") as out,
            (self.folder / "log.txt").open("w") as log,
        ):
            child = subprocess.Popen(words, cwd=self.folder, stdout=out, stderr=log)
            _, status, usage = os.wait4(child.pid, 0)
        if status != 0:
            raise RuntimeError(
                f"meltmap {arguments}: {(self.folder / 'log.txt').read_text()}"
            )
        return Cost(
            usage.ru_utime + usage.ru_stime,
            int((self.folder / "memory.txt").read_text()) / 1024,
        )

    def write(self, name: str, columns: list[str], table: Array) -> None:
        np.savetxt(
            self.folder / name,
            table,
            "%.17g",
            ",",
            header=",".join(columns),
            comments="",
        )

    def column(self, name: str) -> Array:
        """A column of the last command's table."""
        path = self.folder / "out.csv"
        index = path.read_text().partition("\n")[0].split(",").index(name)
        return np.loadtxt(path, delimiter=",", skiprows=1, usecols=index, ndmin=1)

    def train(self, levels: list[Sample]) -> Cost:
        """Writes `model.bin`, whose output is `y`."""
        inputs = input_names(levels[0][0])
        for index, (x, y) in enumerate(levels):
            self.write(f"level{index}.csv", [*inputs, "y"], np.column_stack([x, y]))
        tables = " ".join(f"--level level{index}.csv" for index in range(len(levels)))
        return self.run(
            f"train {tables} --inputs {','.join(inputs)} --outputs y --out model.bin"
        )

    def predict(self, points: Array, inputs: list[str] | None = None) -> Cost:
        self.write("points.csv", inputs or input_names(points), points)
        return self.run("predict model.bin --points points.csv")


def input_names(points: Array) -> list[str]:
    return [f"x{index + 1}" for index in range(points.shape[1])]
