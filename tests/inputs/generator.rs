//! Seeded random programs whose true figures are known, and random plans for them.

use std::f64::consts::{PI, TAU};

use meltmap::formats::program::{Changes, Program};
use meltmap::process::PowerStep;
use meltmap::process::goal::Limits;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::dialects::Spelling;

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

/// G-code being written.
pub struct Gcode {
    pub lines: Vec<String>,
    /// The beam-on length in mm, the beam-on time and the whole time.
    pub figures: [f64; 3],
    /// X, Y, Z and the wire, in the program's unit.
    at: [f64; 4],
    /// mm in that unit.
    unit: f64,
    relative: bool,
    wire: Option<char>,
}

impl Gcode {
    /// A few layers of lines, arcs and helices. The wire's axis, if it has one, is `wire`.
    pub fn new(random: &mut ChaCha8Rng, spelling: &Spelling, wire: char) -> Self {
        let unit = if random.random_bool(0.3) { 25.4 } else { 1.0 };
        // Where numbers have exponents, `X1E2` has no wire in it.
        let wire = (random.random_bool(0.4) && spelling.machine != "hybrid.toml").then_some(wire);
        let lines = vec![format!("G{} G90 G17", if unit == 1.0 { 21 } else { 20 }), "G0 X0 Y0 Z0".into()];
        let mut code = Self { lines, figures: [0.0; 3], at: [0.0; 4], unit, relative: random.random_bool(0.4), wire };
        code.lines.extend(code.relative.then(|| "G91".into()));
        for layer in 0..random.random_range(1..4) {
            let [x, y] = [(); 2].map(|()| random.random_range(-9.0..9.0));
            let (words, _) = code.travel([x, y, 0.4, 0.0]);
            code.lines.push(format!("G0{words}"));
            if layer > 0 && random.random_bool(0.5) {
                code.dwell(spelling, random.random_range(1..5).into(), false);
            }
            for index in 0..random.random_range(1..6) {
                if index == 0 || random.random_bool(0.3) {
                    let command = if index == 0 { spelling.on } else { spelling.change };
                    code.command(command, random.random_range(20..100).into());
                }
                code.deposit(random, spelling.machine != "hybrid.toml");
                if !spelling.on.contains("M4") && random.random_bool(0.15) {
                    code.dwell(spelling, 1.0, true);
                }
            }
            code.command(spelling.off, 0.0);
        }
        code.lines.push("M2".into());
        code
    }

    fn command(&mut self, text: &str, value: f64) {
        self.lines.extend(text.replace("{}", &value.to_string()).lines().map(String::from));
    }

    fn dwell(&mut self, spelling: &Spelling, seconds: f64, lit: bool) {
        self.command(spelling.dwell, seconds * spelling.dwell_per_second);
        self.figures[1] += if lit { seconds } else { 0.0 };
        self.figures[2] += seconds;
    }

    /// mm as the program's unit, to the digits that a post-processor writes.
    fn written(&self, millimetres: f64) -> f64 {
        (millimetres / self.unit * 1e5).round() / 1e5
    }

    /// The words that move each axis by so many mm, and the straight length of that.
    fn travel(&mut self, by: [f64; 4]) -> (String, f64) {
        let by = by.map(|millimetres| self.written(millimetres));
        let mut words = String::new();
        for (axis, letter) in "XYZ".chars().chain(self.wire).enumerate().filter(|(axis, _)| by[*axis] != 0.0) {
            self.at[axis] += by[axis];
            words += &format!(" {letter}{:.5}", if self.relative { by[axis] } else { self.at[axis] });
        }
        (words, self.unit * by[0].hypot(by[1]).hypot(by[2]))
    }

    fn deposit(&mut self, random: &mut ChaCha8Rng, arcs: bool) {
        let (heading, size) = (random.random_range(0.0..TAU), random.random_range(0.5..12.0));
        let rise = if random.random_bool(0.2) { 0.3 } else { 0.0 };
        let (words, length) = if arcs && random.random_bool(0.5) {
            let angle = if random.random_bool(0.2) { TAU } else { random.random_range(0.2..6.0) };
            let (code, sense) = if random.random_bool(0.5) { (2, -1.0) } else { (3, 1.0) };
            let [start, end] = [heading, heading + sense * angle].map(|at| [size * at.cos(), size * at.sin()]);
            let (words, _) = self.travel([end[0] - start[0], end[1] - start[1], rise, size]);
            // A radius fixes the centre badly near a half or a whole turn.
            let centre = if angle.sin().abs() > 0.5 && random.random_bool(0.5) {
                format!("R{:.5}", self.written(if angle > PI { -size } else { size }))
            } else {
                format!("I{:.5} J{:.5}", self.written(-start[0]), self.written(-start[1]))
            };
            (format!("G{code}{words} {centre}"), (size * angle).hypot(rise))
        } else {
            let (words, length) = self.travel([size * heading.cos(), size * heading.sin(), rise, size]);
            (format!("G1{words}"), length)
        };
        let feed = self.written(random.random_range(300.0..900.0));
        self.lines.push(format!("{words} F{feed}"));
        let seconds = 60.0 * length / (feed * self.unit);
        self.figures = [self.figures[0] + length, self.figures[1] + seconds, self.figures[2] + seconds];
    }

    pub fn plain(&self) -> String {
        self.lines.join("\n") + "\n"
    }

    /// As some editor or post-processor might save it.
    pub fn saved(&self, random: &mut ChaCha8Rng) -> Vec<u8> {
        let [lower, numbered, squeezed, marked] = [(); 4].map(|()| random.random_bool(0.3));
        let ending = ["\n", "\r\n", "\r"][random.random_range(0..3)];
        let comments: [&[u8]; 4] = [b" ; 20\xb0C M5", b"(\xbc\xa4\xb9\xe2 S9)", " (层 G1 X5)".as_bytes(), b"\t"];
        let mut bytes = Vec::from(if marked { "\u{feff}" } else { "" });
        for (index, line) in self.lines.iter().enumerate() {
            let line = if numbered { format!("N{index}0 {line}") } else { line.clone() };
            let line = if squeezed && !line.contains(['e', '=']) { line.replace(' ', "") } else { line };
            bytes.extend(if lower { line.to_lowercase() } else { line }.bytes());
            bytes.extend(comments.get(random.random_range(0..12)).copied().unwrap_or_default());
            bytes.extend(ending.bytes());
        }
        bytes
    }
}

/// A simulator's file for `machine`, with its beam-on length in mm, its beam-on time and its whole time.
pub fn rows(random: &mut ChaCha8Rng, machine: &str) -> (String, [f64; 3]) {
    let (count, separator) = (random.random_range(1..8), [" ", "\t", ",", ", "][random.random_range(0..4)]);
    let mut text = match machine {
        "adamantine" => format!("Number of path segments\n{}\nMode x y z pmod param\n", 2 * count),
        _ => "# tracks\n".into(),
    };
    let mut row =
        |cells: &[f64]| text += &(cells.iter().map(f64::to_string).collect::<Vec<_>>().join(separator) + "\n");
    let mut figures = [0.0; 3];
    for layer in 1..=count {
        let [x, y, length, speed, power, wait] = [(); 6].map(|()| f64::from(random.random_range(2..40)));
        let (z, start) = (f64::from(layer) / 2.0, figures[2] + wait);
        let vector = [0.0, 0.0, -1.0, x, y, z, x + length, y, z, 0.5, speed, start];
        let unit = if machine == "3dthesis" { 1.0 } else { 1e3 };
        match machine {
            "lsr" => row(&[&[power], &vector[..]].concat()),
            "lsr2" => row(&[&[power, 2.0 * power], &vector[..]].concat()),
            "lsr3" => row(&[&[power], &vector[..], &[1.0]].concat()),
            _ => {
                row(&[1.0, x / unit, y / unit, z / unit, 0.0, wait]);
                row(&[0.0, (x + length) / unit, y / unit, z / unit, power, speed / 1e3]);
            }
        }
        figures = [figures[0] + length, figures[1] + length / speed, start + length / speed];
    }
    (text, figures)
}

/// Powers that ignore the limits that come with them.
pub struct Plan {
    steps: Vec<PowerStep>,
    pub feed_factors: Vec<f64>,
    pub dwells: Vec<(u32, f64)>,
    pub power: [f64; 2],
    pub limits: Limits,
}

impl Plan {
    /// With `retimed`, it changes feeds and adds dwells too.
    pub fn new(random: &mut ChaCha8Rng, program: &Program, retimed: bool) -> Self {
        let (path, mut steps) = (&program.toolpath, Vec::new());
        for (index, step) in path.moves.iter().enumerate().filter(|(_, step)| step.beam_on()) {
            let mut fraction = random.random_range(-0.5..1.0_f64).max(0.0);
            let spacing = (4e-3 / step.length).clamp(0.05, 8.0);
            while fraction < 1.0 {
                steps.push(PowerStep { index, fraction, power: random.random_range(1.0..300.0) });
                fraction += random.random_range(0.0..spacing);
            }
        }
        let mut maybe = |least: f64, most: f64| random.random_bool(0.5).then(|| random.random_range(least..most));
        let limits = Limits {
            slew: maybe(50.0, 3000.0),
            power_step: maybe(1.0, 6.0).map(f64::round),
            shortest_block: maybe(1e-5, 2e-3).unwrap_or(0.0),
            ..Limits::default()
        };
        let tracks = if retimed { path.tracks() } else { Vec::new() };
        let layer_before = |start: usize| start.checked_sub(1).map_or(1, |before| path.moves[before].layer);
        let new_layers = tracks.iter().filter(|track| path.moves[track.start].layer > layer_before(track.start));
        Self {
            steps,
            feed_factors: tracks.iter().map(|_| maybe(0.5, 1.5).unwrap_or(1.0)).collect(),
            dwells: new_layers.map(|track| (path.moves[track.start].layer, 2.5)).collect(),
            power: [maybe(5.0, 40.0).unwrap_or(0.0), maybe(90.0, 200.0).unwrap_or(250.0)],
            limits,
        }
    }

    pub fn changes(&self) -> Changes<'_> {
        let Self { steps, feed_factors, dwells, power, limits } = self;
        Changes { steps, feed_factors, dwells, power: *power, limits: *limits }
    }
}
