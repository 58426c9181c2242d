"""Trains and predicts on arrays, through the binary."""

import numpy as np
from harness import Array, Meltmap, Outcome
from surrogate_problems import Sample


def write(meltmap: Meltmap, name: str, columns: list[str], table: Array) -> None:
    np.savetxt(
        meltmap.folder / name,
        table,
        "%.17g",
        ",",
        header=",".join(columns),
        comments="",
    )


def train(meltmap: Meltmap, levels: list[Sample]) -> Outcome:
    """Writes `model.bin`, whose output is `y`."""
    inputs = input_names(levels[0][0])
    for index, (x, y) in enumerate(levels):
        write(meltmap, f"level{index}.csv", [*inputs, "y"], np.column_stack([x, y]))
    tables = " ".join(f"--level level{index}.csv" for index in range(len(levels)))
    return meltmap.run(
        f"train {tables} --inputs {','.join(inputs)} --outputs y --out model.bin"
    )


def predict(
    meltmap: Meltmap, points: Array, inputs: list[str] | None = None
) -> Outcome:
    write(meltmap, "points.csv", inputs or input_names(points), points)
    return meltmap.run("predict model.bin --points points.csv")


def input_names(points: Array) -> list[str]:
    return [f"x{index + 1}" for index in range(points.shape[1])]
