"""Runs the binary in a scratch folder, and measures what each command costs."""

import argparse
import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Rows with named columns.
Table = NDArray[Any]


@dataclass
class Outcome:
    """What one command printed and took."""

    status: int
    stdout: str
    cpu_s: float
    wall_s: float
    peak_mb: float

    def table(self) -> Table:
        return np.atleast_1d(
            np.genfromtxt(io.StringIO(self.stdout), delimiter=",", names=True)
        )


class Meltmap:
    """The binary, and a scratch folder that lasts as long as this does."""

    def __init__(self, binary: Path) -> None:
        self.binary = binary.resolve()
        self._scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self._scratch.name)

    def run(
        self, arguments: str, threads: int | None = 1, allowed: tuple[int, ...] = (0,)
    ) -> Outcome:
        """Arguments are separated by spaces. Without `threads` it has every core."""
        # A child of Python starts with Python's peak memory, so GNU time stands between them.
        memory = self.folder / ".peak_kb"
        command = [
            *["time", "-q", "-f%M", f"-o{memory}"],
            str(self.binary),
            *arguments.split(),
            *(["--threads", str(threads)] if threads else []),
        ]
        with (
            tempfile.TemporaryFile("w+") as out,
            tempfile.TemporaryFile("w+") as errors,
        ):
            began = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=self.folder, stdout=out, stderr=errors
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall_s, process.returncode = (
                time.perf_counter() - began,
                os.waitstatus_to_exitcode(status),
            )
            out.seek(0)
            errors.seek(0)
            if process.returncode not in allowed:
                raise RuntimeError(f"meltmap {arguments}: {errors.read()}")
            return Outcome(
                process.returncode,
                out.read(),
                usage.ru_utime + usage.ru_stime,
                wall_s,
                int(memory.read_text()) / 1e3,
            )

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()


def run_studies(usage: str, *studies: Callable[[Meltmap, Path], None]) -> None:
    """Runs the studies that the command line names, or all of them, each in a fresh folder."""
    by_name = {study.__name__: study for study in studies}
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("studies", nargs="*", help=", ".join(by_name))
    arguments = parser.parse_args()
    for name in arguments.studies or by_name:
        by_name[name](Meltmap(arguments.meltmap), arguments.shared)
