"""Two-fidelity test functions, written from their formulas, and seeded designs on them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from harness import Array
from scipy.stats import qmc

Function = Callable[[Array], Array]
Sample = tuple[Array, Array]


@dataclass(frozen=True)
class Problem:
    low: Function
    high: Function
    bounds: list[tuple[float, float]]
    rows: tuple[int, int]

    def design(self, seed: int) -> list[Sample]:
        """Low-fidelity, high-fidelity and test samples: a Latin hypercube each."""
        return [
            self.sample(part, rows, seed)
            for part, rows in enumerate([*self.rows, 1000])
        ]

    def sample(self, part: int, rows: int, seed: int) -> Sample:
        unit = qmc.LatinHypercube(len(self.bounds), rng=3 * seed + part).random(rows)
        x = qmc.scale(unit, *zip(*self.bounds))
        return x, self.high(x) if part else self.low(x)


def forrester(x: Array) -> Array:
    return (6 * x[:, 0] - 2) ** 2 * np.sin(12 * x[:, 0] - 4)


def forrester_low(x: Array) -> Array:
    return 0.5 * forrester(x) + 10 * (x[:, 0] - 0.5) - 5


def currin(x: Array) -> Array:
    a, b = x.T
    decay = 1 - np.exp(-0.5 / np.maximum(b, 1e-9))
    return np.asarray(
        decay * np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
    )


def currin_low(x: Array) -> Array:
    corners = [currin(x + [a, b]) for a in (-0.05, 0.05) for b in (-0.05, 0.05)]
    return np.asarray(np.mean(corners, axis=0))


def borehole(gain: float, loss: float) -> Function:
    def flow(x: Array) -> Array:
        well, reach, upper, upper_head, lower, lower_head, length, conductivity = x.T
        log = np.log(reach / well)
        resistance = (
            loss + 2 * length * upper / (log * well**2 * conductivity) + upper / lower
        )
        return np.asarray(gain * upper * (upper_head - lower_head) / (log * resistance))

    return flow


def hartmann(weights: list[float], exp: Function) -> Function:
    steepness = [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
    centres = [
        [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886],
        [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991],
        [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650],
        [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381],
    ]
    return lambda x: (
        -(
            2.58
            + exp(-np.sum(steepness * (x[:, None, :] - centres) ** 2, axis=2)) @ weights
        )
        / 1.94
    )


def rough_exp(x: Array) -> Array:
    return np.asarray((np.exp(-4 / 9) * (1 + (x + 4) / 9)) ** 9)


BOREHOLE = [
    (0.05, 0.15),
    (100, 50000),
    (63070, 115600),
    (990, 1110),
    (63.1, 116),
    (700, 820),
    (1120, 1680),
    (9855, 12045),
]
HARTMANN = (
    hartmann([0.5, 0.5, 2, 4], rough_exp),
    hartmann([1, 1.2, 3, 3.2], np.exp),
    [(0.1, 1.0)] * 6,
)
PROBLEMS = {
    "forrester": Problem(forrester_low, forrester, [(0, 1)], (11, 4)),
    "currin": Problem(currin_low, currin, [(0, 1)] * 2, (80, 20)),
    "borehole": Problem(borehole(5, 1.5), borehole(2 * np.pi, 1), BOREHOLE, (120, 40)),
    "hartmann6": Problem(*HARTMANN, (400, 80)),
    "hartmann6big": Problem(*HARTMANN, (1000, 200)),
}
