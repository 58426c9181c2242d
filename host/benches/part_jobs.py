"""Part jobs of any size, for the benchmarks."""

from collections.abc import Sequence

Points = Sequence[tuple[float, float]]


def job(
    alloy: str,
    sigma: float,
    bead: tuple[float, float],
    block: tuple[float, float, float],
    depth: float,
    program: str,
) -> str:
    """A job whose block has 5 mm to spare before x = 0 and y = 0. Sizes are in mm."""
    return f"""
[material]
name = "{alloy}"
[beam]
sigma_mm = {sigma}
absorptivity = 0.35
[substrate]
size_mm = {list(block)}
origin_mm = [-5, -5]
temperature_k = 298.15
bottom = "fixed"
convection_w_m2k = 25
emissivity = 0.3
[space]
power_w = [50, 2500]
[target]
fusion_depth_mm = {depth}
tolerance_mm = {depth / 10:.3f}
settle_mm = 2
[toolpath]
machine = "grbl"
watts_per_unit = 1
bead_width_mm = {bead[0]}
layer_height_mm = {bead[1]}
z_is = "bead-top"
program = '''
{program}'''
"""


def program(
    layers: Sequence[Sequence[Points]], height: float, power: float, speed: float
) -> str:
    """G-code for each layer's tracks."""
    lines = ["G21 G90 G94"]
    for number, tracks in enumerate(layers, 1):
        for (x, y), *rest in tracks:
            lines += [f"G0 X{x:.3f} Y{y:.3f} Z{number * height:.3f}", f"M3 S{power}"]
            lines += [*(f"G1 X{x:.3f} Y{y:.3f} F{60 * speed}" for x, y in rest), "M5"]
    return "\n".join(lines) + "\n"


def wall(length: float, layers: int) -> str:
    """IN625, back and forth."""
    passes = [
        [[(0.0, 0.0), (length, 0.0)][:: -1 if layer % 2 else 1]]
        for layer in range(layers)
    ]
    return job(
        "IN625",
        0.39,
        (1.5, 0.3),
        (length + 10, 10, 3),
        0.6,
        program(passes, 0.3, 400, 8),
    )


def shell(side: float, layers: int) -> str:
    """A square of IN718, one closed track a layer, at 7 mm/s."""
    square = [(0.0, 0.0), (side, 0.0), (side, side), (0.0, side), (0.0, 0.0)]
    return job(
        "IN718",
        0.5,
        (2, 0.4),
        (side + 10, side + 10, 5),
        0.8,
        program([[square]] * layers, 0.4, 600, 7),
    )


def raster(side: float, layers: int) -> str:
    """A solid square of 316L, whose tracks turn by a right angle in each layer."""
    lines = [
        [(0.0, 1.2 * row), (side, 1.2 * row)][:: -1 if row % 2 else 1]
        for row in range(int(side / 1.2) + 1)
    ]
    turned = [[(y, x) for x, y in line] for line in lines]
    tracks = [turned if layer % 2 else lines for layer in range(layers)]
    return job(
        "316L",
        0.45,
        (1.6, 0.35),
        (side + 10, side + 10, 5),
        0.7,
        program(tracks, 0.35, 700, 10),
    )
