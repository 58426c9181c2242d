//! Whether the program's coordinates still say where the beam is on the part.

use super::motion::{AXES, Position};
use crate::formats::program::Notes;
use crate::{Error, Result};

/// Watches for anything that moves the part under the program's coordinates once it is begun.
#[derive(Default)]
pub struct Frame {
    /// The rotary axes when the beam first came on.
    first_rotation: Option<[f64; 3]>,
    /// The last line that turned one.
    turned_at: usize,
    /// The first line that changed the frame after that.
    changed_at: Option<usize>,
    /// For X, Y and Z: whether the program has given it.
    given: [bool; 3],
    /// For X, Y and Z: the line that sent it to a machine position after the beam first came on.
    lost_at: [Option<usize>; 3],
}

impl Frame {
    pub fn change(&mut self, line: usize) {
        if self.first_rotation.is_some() {
            self.changed_at.get_or_insert(line);
        }
    }

    pub fn lose(&mut self, axis: usize, line: usize) {
        self.given[axis] = false;
        self.lost_at[axis] = self.first_rotation.map(|_| line);
    }

    pub fn find(&mut self, axis: usize) {
        (self.given[axis], self.lost_at[axis]) = (true, None);
    }

    pub fn turn(&mut self, line: usize) {
        self.turned_at = line;
    }

    /// Checks that the beam may be on at `position`. `shared` axes feed wire, so they may turn.
    pub fn deposit(&mut self, position: &Position, shared: &[u8], line: usize, notes: &mut Notes) -> Result<()> {
        let refuse =
            |cause: &str, at| Err(Error::input(format!("{cause}, and the beam is on at line {line}")).at_line(at));
        let rotation = [3, 4, 5].map(|axis| if shared.contains(&AXES[axis]) { 0.0 } else { position[axis] });
        if self.first_rotation.is_none() && self.given != [true; 3] {
            notes.warn(
                line,
                "the beam comes on before X, Y and Z have all been given; those missing are taken to start at 0",
            );
        }
        let first = *self.first_rotation.get_or_insert(rotation);
        if first.iter().zip(rotation).any(|(first, now)| (first - now).abs() > 1e-6) {
            return refuse(
                "rotary motion is not simulated (a wire feeder belongs in the profile's `shared_axes`)",
                self.turned_at,
            );
        }
        if let Some(at) = self.changed_at {
            return refuse("the coordinate frame changes after depositing has begun", at);
        }
        match self.lost_at.iter().flatten().next() {
            Some(&at) => refuse("this goes to a machine position, and not every axis is given again after it", at),
            None => Ok(()),
        }
    }
}
