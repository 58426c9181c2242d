#!/usr/bin/env python3
"""Solves tests/data/part/calculix-wall.toml with CalculiX, and writes its fusion depths and probes as CSV.

Half model (y >= 0), trilinear hexahedra, backward Euler extrapolated from two step sizes, and birth by
*MODEL CHANGE. It takes about 15 minutes. Units: mm, s, W, K.

A new element takes the temperature of the nodes that it shares, which would be free heat, so each bead's
underside and each column's back is a sliver of an element. A step could jump over a peak in specific heat,
so what CalculiX calls temperature is the enthalpy over a fixed specific heat, with the conductivity to suit.
"""

import argparse
import math
import os
import subprocess
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.special import erf

Array = NDArray[np.float64]

LENGTH, HALF_WIDTH, HEIGHT, LAYERS = 6.0, 0.75, 0.3, 3
SPEED, ABSORBED, SIGMA, DWELL = 8.0, 0.35 * 600, 0.39, 0.25
INITIAL, SOLIDUS, LIQUIDUS, LATENT, DENSITY = 300.0, 1400.0, 1660.0, 250e3, 8200e-9
PROBES = {"under": (3, 0, -0.6), "beside": (2, 1.25, 0), "end": (6, 0, -0.9)}
COLUMN, SLIVER, STEP = 0.2, 0.004, 0.00625
PERIOD = LENGTH / SPEED + DWELL
PLACES = [
    (layer, LENGTH - x if layer % 2 else x)
    for layer in range(LAYERS)
    for x in np.arange(0.25, LENGTH, 0.5)
]
INSTANTS = 0.05 * np.arange(1, round(LAYERS * PERIOD / 0.05) + 1)

# The edges of the melting range are ramps, without which the iteration cycles.
RAMPS = [SOLIDUS - 15, SOLIDUS + 15, LIQUIDUS - 15, LIQUIDUS + 15]
KELVIN = np.unique(
    np.r_[
        np.arange(300, 1701, 50),
        np.linspace(RAMPS[0], RAMPS[1], 5),
        np.linspace(RAMPS[2], RAMPS[3], 5),
        0,
        9000,
    ]
)
CONDUCTIVITY = np.interp(KELVIN, [300, 1700], [0.012, 0.032])
MELTING = np.interp(KELVIN, RAMPS, [0, 1, 1, 0]) * LATENT / (LIQUIDUS - SOLIDUS)
SPECIFIC_HEAT, UNIT_HEAT = np.interp(KELVIN, [300, 1700], [450, 700]) + MELTING, 450.0
ENTHALPY = cumulative_trapezoid(SPECIFIC_HEAT, KELVIN, initial=0) / UNIT_HEAT

JOINTS = COLUMN * np.arange(1, round(LENGTH / COLUMN))
OUTSIDE = np.array([0, 0.2, 0.45, 0.8, 1.3, 2])
X = np.sort(np.r_[-OUTSIDE, JOINTS, JOINTS + SLIVER, LENGTH + OUTSIDE])
Y = np.array([0, 0.2, 0.4, 0.6, 0.75, 0.87, 1.04, 1.25, 1.65, 2.25])
BEADS = [
    HEIGHT * layer + np.array([SLIVER, 0.1, 0.2, HEIGHT]) for layer in range(LAYERS)
]
Z = np.r_[-1.8, -1.3, -0.9, -0.6, -0.42, -0.28, -0.17, -0.08, 0, np.concatenate(BEADS)]
NODE = 1 + np.arange(X.size * Y.size * Z.size).reshape(X.size, Y.size, Z.size)
GROUND = int(np.searchsorted(Z, 0))


def births() -> Array:
    """When each element is born: -inf in the substrate and inf where there never is one."""
    born = np.full((X.size - 1, Y.size - 1, Z.size - 1), np.inf)
    born[:, :, :GROUND] = -np.inf
    for i, j, k in np.ndindex(born.shape):
        x, y, z = (axis[n : n + 2].mean() for axis, n in ((X, i), (Y, j), (Z, k)))
        if z > 0 and 0 < x < LENGTH and y < HALF_WIDTH:
            layer = int(z / HEIGHT)
            along = LENGTH - x if layer % 2 else x
            middle = (math.floor((along + SLIVER) / COLUMN) + 0.5) * COLUMN
            born[i, j, k] = layer * PERIOD + max(middle - 3 * SIGMA, 0) / SPEED
    return born


def step_ends(stride: int) -> Array:
    """Even steps under the beam, and twice as long in the later part of each dwell, all times `stride`."""
    one = np.r_[np.arange(1, 137) * STEP, 136 * STEP + np.arange(1, 13) * 2 * STEP]
    return np.concatenate(
        [layer * PERIOD + one[stride - 1 :: stride] for layer in range(LAYERS)]
    )


def hat_shares(nodes: Array, centre: float) -> Array:
    """For each element, the beam's Gaussian integrated against the hat functions of its two ends."""
    u = (nodes - centre) / SIGMA
    mass = np.diff(erf(u / math.sqrt(2))) / 2
    far = (
        -np.diff(np.exp(-(u**2) / 2)) / math.sqrt(2 * math.pi) - u[:-1] * mass
    ) / np.diff(u)
    return np.stack([mass - far, far], axis=1)


def loads(time: float, alive: NDArray[np.bool_]) -> Iterator[str]:
    """The beam's power on the nodes of the topmost faces."""
    layer, since = divmod(time, PERIOD)
    yield "*CFLUX,OP=NEW"
    if since < LENGTH / SPEED:
        along = hat_shares(X, LENGTH - SPEED * since if layer % 2 else SPEED * since)
        across, tops, watts = hat_shares(Y, 0), alive.sum(axis=2), np.zeros(NODE.shape)
        for i, j in np.ndindex(tops.shape):
            watts[i : i + 2, j : j + 2, tops[i, j]] += ABSORBED * np.outer(
                along[i], across[j]
            )
        yield from (
            f"{node},11,{power:.6e}"
            for node, power in zip(NODE.flat, watts.flat)
            if power > 1e-6
        )


def deck(watched: list[int], times: Array) -> Iterator[str]:
    """The lines of the input deck. An element has the number of its first node."""
    born, element = births(), NODE[:-1, :-1, :-1]
    yield "*NODE,NSET=NALL"
    yield from (
        f"{NODE[i, j, k]},{X[i]:.6f},{Y[j]:.6f},{Z[k]:.6f}"
        for i, j, k in np.ndindex(NODE.shape)
    )
    corners = [
        NODE[i, j, k] - 1 for k in (0, 1) for i, j in ((0, 0), (1, 0), (1, 1), (0, 1))
    ]
    yield "*ELEMENT,TYPE=C3D8,ELSET=EALL"
    yield from (
        f"{e}," + ",".join(str(e + corner) for corner in corners)
        for e in element[born < np.inf]
    )
    yield "*NSET,NSET=WATCHED"
    yield from map(str, watched)
    yield f"*MATERIAL,NAME=M\n*DENSITY\n{DENSITY}\n*SPECIFIC HEAT\n{UNIT_HEAT}\n*CONDUCTIVITY"
    yield from (
        f"{k:.6e},{h:.3f}"
        for k, h in zip(CONDUCTIVITY * UNIT_HEAT / SPECIFIC_HEAT, ENTHALPY)
    )
    yield f"*SOLID SECTION,ELSET=EALL,MATERIAL=M\n*INITIAL CONDITIONS,TYPE=TEMPERATURE\nNALL,{INITIAL}\n*BOUNDARY"
    yield from (f"{node},11,11,{INITIAL}" for node in NODE[:, :, 0].flat)

    alive = born < np.inf
    for start, end in pairwise(np.r_[0, times]):
        was, alive = alive, born <= (start + end) / 2
        yield "*STEP\n*CONTROLS,PARAMETERS=FIELD\n1.0,0.04,,,1.0,1e-5,1e-3,1e-8"
        yield "*CONTROLS,PARAMETERS=TIME INCREMENTATION\n8,8,9,12,10,4,,9,,"
        yield f"*HEAT TRANSFER,SOLVER=SPOOLES\n{end - start:.6f},{end - start:.6f},1e-7"
        for action, changed in ("REMOVE", was & ~alive), ("ADD", alive & ~was):
            if changed.any():
                yield f"*MODEL CHANGE,TYPE=ELEMENT,{action}"
                yield from map(str, element[changed])
        yield from loads((start + end) / 2, alive)
        yield "*NODE PRINT,NSET=WATCHED,FREQUENCY=1000\nNT\n*END STEP"


def solve(ccx: str, folder: Path, watched: list[int], times: Array) -> Array:
    """The temperature of each watched node at each time. A finished run of the same deck is not repeated."""
    folder.mkdir(parents=True, exist_ok=True)
    text, source, log = (
        "\n".join(deck(watched, times)) + "\n",
        folder / "job.inp",
        folder / "job.log",
    )
    if not (
        log.exists()
        and "Job finished" in log.read_text()
        and source.read_text() == text
    ):
        source.write_text(text)
        with log.open("w") as out:
            subprocess.run(
                [ccx, "job"],
                cwd=folder,
                env=os.environ | {"OMP_NUM_THREADS": "1"},
                stdout=out,
                check=True,
            )
    blocks = [
        block.split()[1:]
        for block in (folder / "job.dat").read_text().split("and time")[1:]
    ]
    if len(blocks) != times.size:
        raise RuntimeError(
            f"ccx stopped early:\n{(folder / 'job.log').read_text()[-1500:]}"
        )
    tables = [dict(zip(words[: 2 * len(watched) : 2], words[1::2])) for words in blocks]
    enthalpies = [[float(table[str(node)]) for node in watched] for table in tables]
    return np.asarray(np.interp(enthalpies, ENTHALPY, KELVIN))


def fusion_depth(planes: Array, layer: int, x: float) -> float:
    """The deepest liquidus under a place on a layer's centre line, over that layer's centre planes."""
    columns = np.flatnonzero(
        (X >= 0) & (X <= LENGTH) & (np.diff(X, prepend=-9) > 2 * SLIVER)
    )
    rows = np.flatnonzero(
        (Z <= HEIGHT * (layer + 1) + 1e-9) & (np.diff(Z, prepend=-9) > 2 * SLIVER)
    )
    under = CubicSpline(X[columns], planes[:, columns][:, :, rows], axis=1)(x)
    heights = np.linspace(Z[rows[-1]], Z[0], 4000)
    molten = CubicSpline(Z[rows], under, axis=1)(heights) >= LIQUIDUS
    return float(heights[0] - heights[np.argmin(molten, axis=1).max()])


def results(ccx: str, folder: Path, stride: int) -> tuple[Array, Array]:
    """The fusion depth at each of PLACES, and the probes' temperatures at each of INSTANTS."""
    probes = [
        int(NODE[tuple(np.abs(a - c).argmin() for a, c in zip((X, Y, Z), at))])
        for at in PROBES.values()
    ]
    watched, times = sorted({*NODE[:, 0].flat, *probes}), step_ends(stride)
    kelvins = solve(ccx, folder / f"stride-{stride}", watched, times)
    planes = np.split(kelvins[:, np.searchsorted(watched, NODE[:, 0])], LAYERS)
    histories = [
        np.interp(INSTANTS, times, kelvins[:, watched.index(node)]) for node in probes
    ]
    return np.array(
        [fusion_depth(planes[layer], layer, x) for layer, x in PLACES]
    ), np.column_stack(histories)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the two tables")
    parser.add_argument("--ccx", default="ccx", help="the CalculiX executable")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to keep the decks and their output"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        fine, coarse = (
            results(arguments.ccx, arguments.keep or Path(scratch), stride)
            for stride in (1, 2)
        )
    # Backward Euler's error is proportional to its step.
    depths, probes = (2 * a - b for a, b in zip(fine, coarse))
    tables = {
        "depths": (
            "layer,x_mm,fusion_depth_mm",
            np.c_[np.add(PLACES, [1, 0]), depths],
            "%d,%.2f,%.4f",
        ),
        "probes": (
            "time_s," + ",".join(f"{name}_k" for name in PROBES),
            np.c_[INSTANTS, probes],
            "%.2f,%.1f,%.1f,%.1f",
        ),
    }
    for name, (header, rows, layout) in tables.items():
        np.savetxt(
            arguments.out / f"calculix-wall-{name}.csv",
            rows,
            layout,
            header=header,
            comments="",
        )


if __name__ == "__main__":
    main()
