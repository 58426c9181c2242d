"""Held-out error of `meltmap calibrate` on NIST's IN625 tracks, beside two baselines fitted to the same rows.

python calibration.py MELTMAP SHARED [--subsets 50]

SHARED holds measured/nist_mds2_2923_in625_spot_size.csv and peers/eagar_tsai.py.
It needs numpy, scipy and scikit-learn.
"""

import argparse
import importlib
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import Array, Meltmap
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

Rows = NDArray[np.int64]
# From the rows to learn from and the rows to predict, to depth and width, then any ends of their intervals.
Method = Callable[[Rows, Rows], Array]

COLUMNS = "power_w,speed_mm_s,d4sigma_mm,depth_mm,width_mm"
JOB = """
[material]
name = "IN625"
[beam]
d4sigma_mm = 0.15
absorptivity = 0.35
[substrate]
size_mm = [8, 3, 2]
temperature_k = 298.15
bottom = "fixed"
convection_w_m2k = 10
emissivity = 0
[track]
start_mm = 1
times_s = [0.005]
[space]
power_w = [120, 200]
speed_mm_s = [200, 800]
"""


def conduction_rows(shared: Path) -> Array:
    path = shared / "measured/nist_mds2_2923_in625_spot_size.csv"
    table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(2, 3, 4, 8, 7))
    table[:, 2:] /= 1000
    return table[table[:, 3] <= table[:, 4] / 2]


def calibrated(meltmap: Meltmap, table: Array) -> Method:
    meltmap.write("job.toml", JOB)

    def predict(seen: Rows, unseen: Rows) -> Array:
        for name, rows in ("seen.csv", seen), ("unseen.csv", unseen):
            np.savetxt(
                meltmap.folder / name,
                table[rows],
                "%.8g",
                ",",
                header=COLUMNS,
                comments="",
            )
        meltmap.run(
            "calibrate job.toml --measured seen.csv --out model.bin --no-validation"
        )
        printed = meltmap.run(
            "predict model.bin --points unseen.csv --with-noise"
        ).table()
        ends, sizes = ("", "_low", "_high"), ("depth_mm", "width_mm")
        return np.column_stack([printed[size + end] for end in ends for size in sizes])

    return predict


def eagar_tsai(shared: Path, table: Array) -> Method:
    """Steady pools at IN625's mean properties, with the absorptivity of least squared relative error."""
    sys.path.insert(0, str(shared / "peers"))
    peer = importlib.import_module("eagar_tsai")

    def pool(row: Array, absorptivity: float) -> list[float]:
        power, speed, sigma = row[0], row[1] / 1e3, row[2] / 4e3
        case = peer.Case(
            power, speed, sigma, absorptivity, 21.0, 8200.0 * 560.0, 1325.0
        )
        return list(peer.pool_mm(case, 2e-3 / speed, 1000)[:2])

    knots = np.linspace(0.24, 0.44, 5)
    pools = [[pool(row, absorptivity) for row in table] for absorptivity in knots]
    sizes = CubicSpline(knots, pools)(np.linspace(0.24, 0.44, 401))

    def predict(seen: Rows, unseen: Rows) -> Array:
        errors = np.sum((sizes[:, seen] / table[seen, 3:] - 1) ** 2, axis=(1, 2))
        return np.asarray(sizes[np.argmin(errors), unseen])

    return predict


def measurements_alone(table: Array) -> Method:
    """A Matérn 5/2 process with noise on the logarithms, which suit these rows better than their values."""
    logarithms = np.log(table)
    x = (logarithms[:, :3] - logarithms[:, :3].mean(axis=0)) / np.ptp(
        logarithms[:, :3], axis=0
    )
    kernel = ConstantKernel() * Matern([1.0] * 3, (0.1, 100), nu=2.5) + WhiteKernel(
        0.05
    )

    def predict(seen: Rows, unseen: Rows) -> Array:
        process = GaussianProcessRegressor(kernel, normalize_y=True)
        with warnings.catch_warnings(action="ignore"):
            fits = [
                process.fit(x[seen], y[seen]).predict(x[unseen])
                for y in logarithms.T[3:]
            ]
        return np.asarray(np.exp(fits).T)

    return predict


def scores(measured: Array, predicted: Array) -> Array:
    """Mean absolute error in depth and width, then the coverage of each, in percent."""
    errors = np.abs(predicted[:, :2] / measured - 1)
    covered = np.full((1, 2), np.nan)
    if predicted.shape[1] > 2:
        covered = (predicted[:, 2:4] <= measured) & (measured <= predicted[:, 4:])
    return np.asarray(100 * np.concatenate([errors.mean(axis=0), covered.mean(axis=0)]))


def five_fold(method: Method, table: Array, seed: int) -> Array:
    order = np.random.default_rng(seed).permutation(len(table))
    folds = [
        method(np.setdiff1d(order, fold), fold) for fold in np.array_split(order, 5)
    ]
    return scores(table[order, 3:], np.concatenate(folds))


def eight_rows(method: Method, table: Array, seed: int) -> Array:
    order = np.random.default_rng(1000 + seed).permutation(len(table))
    return scores(table[order[8:], 3:], method(order[:8], order[8:]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meltmap", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--shuffles", type=int, default=4)
    parser.add_argument("--subsets", type=int, default=50)
    arguments = parser.parse_args()
    table = conduction_rows(arguments.shared)
    print("test,method,depth_error_%,width_error_%,depth_coverage_%,width_coverage_%")
    methods = {
        "meltmap": calibrated(Meltmap(arguments.meltmap), table),
        "Eagar-Tsai": eagar_tsai(arguments.shared, table),
        "measurements alone": measurements_alone(table),
    }
    for name, method in methods.items():
        folds = [five_fold(method, table, seed) for seed in range(arguments.shuffles)]
        print("5-fold mean", name, *np.mean(folds, axis=0).round(1), sep=",")
        subsets = [eight_rows(method, table, seed) for seed in range(arguments.subsets)]
        print(
            "8-row median",
            name,
            *np.median(subsets, axis=0).round(1),
            sep=",",
            flush=True,
        )


if __name__ == "__main__":
    main()
