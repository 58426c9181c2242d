//! G-code, read and rewritten without losing a byte.

mod arc;
mod dialect;
mod frame;
mod interpreter;
mod laser;
mod modes;
mod motion;
mod pattern;
mod refusal;
mod split;
mod token;
mod write;

pub use dialect::Dialect;
use interpreter::{Action, Interpreter};
use motion::point;
pub use write::rewrite;

use super::path::{Leg, PathBuilder};
use super::text::lines;
use crate::Result;

/// Runs a program, whose first line has the number `first_line`.
pub fn read(bytes: &[u8], first_line: usize, dialect: &Dialect, path: &mut PathBuilder) -> Result<()> {
    let mut machine = Interpreter::new(dialect, bytes);
    let metres = |point: [f64; 3]| point.map(|millimetres| millimetres / 1e3);
    for line in lines(bytes, first_line) {
        let block = machine.run(line, &mut path.notes)?;
        let leg = Leg { line: line.number, power: [block.power; 2], scaled: block.scaled, ..Leg::default() };
        match &block.action {
            Action::Nothing => {}
            Action::Dwell(duration, ..) => {
                let at = metres(point(&machine.position));
                path.add(Leg { from: at, to: at, duration: *duration, ..leg })?;
            }
            Action::Move(motion) => {
                path.notes.other_travel +=
                    (3..motion.to.len()).map(|axis| motion.to[axis] - motion.from[axis]).sum::<f64>();
                let chords = motion.arc.map_or(1, |arc| arc.chords());
                let [length, duration] = [motion.length() / 1e3, motion.duration()].map(|whole| whole / chords as f64);
                let mut from = metres(point(&motion.from));
                for chord in 1..=chords {
                    let to = metres(point(&motion.at(chord as f64 / chords as f64)));
                    path.add(Leg { from, to, length, duration, ..leg })?;
                    from = to;
                }
            }
        }
    }
    if let Some(needed) = dialect.power_on_move_needs.first()
        && !dialect.is_used(bytes, dialect.power_on_move_needs.iter())
    {
        let warning = format!("the program has no {}; without it the machine ignores the power on a move", needed.text);
        path.notes.warn(first_line, &warning);
    }
    Ok(())
}
