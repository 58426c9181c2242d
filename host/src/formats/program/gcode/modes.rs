//! The standard G and M codes, and the modes that they set.

use super::refusal::NO_JUMPS;
use crate::{Error, Result};

/// What lasts from line to line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Modes {
    /// The number of G0, G1, G2 or G3.
    pub motion: Option<u8>,
    /// mm in a unit of length.
    pub scale: f64,
    pub relative: bool,
    /// For the axis E, which has codes of its own.
    pub relative_wire: bool,
    pub absolute_centres: bool,
    /// The two axes of an arc's plane, then the one across it.
    pub plane: [usize; 3],
    /// Ten times the number of G54 or its like.
    work_offset: u32,
}

impl Default for Modes {
    fn default() -> Self {
        Self {
            motion: None,
            scale: 1.0,
            relative: false,
            relative_wire: false,
            absolute_centres: false,
            plane: [0, 1, 2],
            work_offset: 540,
        }
    }
}

/// What a line's axis words mean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Axes {
    #[default]
    Move,
    /// G28, G30, G53: a place that the program's coordinates do not give.
    Leave,
    /// G92.
    Rename,
    /// G10, G52.
    Offset,
}

/// What one line's codes ask for, besides changing modes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Requests {
    pub axes: Axes,
    /// Whether it has G0, G1, G2 or G3 itself.
    pub names_motion: bool,
    /// Whether it goes to a machine position in the current motion mode, and not always as a rapid.
    pub at_feed: bool,
    pub changes_frame: bool,
    pub pauses: bool,
    pub ends: bool,
    /// One bit for each letter that its codes take as a parameter of no concern to us.
    parameters: u32,
}

impl Requests {
    pub fn takes(&self, letter: u8) -> bool {
        self.parameters & 1 << (letter - b'A') != 0
    }

    fn take(&mut self, letters: &[u8]) {
        letters.iter().for_each(|letter| self.parameters |= 1 << (letter - b'A'));
    }
}

impl Modes {
    /// Obeys the code `letter` `number`. Gives `false` for one that is not standard.
    pub fn obey(&mut self, letter: u8, number: f64, requests: &mut Requests) -> Result<bool> {
        let refuse = |cause: &str| Err(Error::input(format!("{}{number}: {cause}", char::from(letter))));
        let tenths = (number * 10.0).round();
        if number < 0.0 || (number * 10.0 - tenths).abs() > 1e-6 {
            return Ok(false);
        }
        match (letter, tenths as u32) {
            (b'G', 0 | 10 | 20 | 30) if requests.names_motion => return refuse("the line has two motion codes"),
            (b'G', code @ (0 | 10 | 20 | 30)) => (self.motion, requests.names_motion) = (Some(code as u8 / 10), true),
            (b'G', 800) if !requests.names_motion => self.motion = None,
            (b'G', 170) => self.plane = [0, 1, 2],
            (b'G', 180) => self.plane = [2, 0, 1],
            (b'G', 190) => self.plane = [1, 2, 0],
            (b'G', 200) => self.scale = 25.4,
            (b'G', 210) => self.scale = 1.0,
            (b'G', code @ (900 | 910)) => (self.relative, self.relative_wire) = (code == 910, code == 910),
            (b'G', code @ (901 | 911)) => self.absolute_centres = code == 901,
            (b'M', code @ (820 | 830)) => self.relative_wire = code == 830,
            (b'G', 280 | 300 | 530) => {
                (requests.axes, requests.at_feed) = (Axes::Leave, number == 53.0);
                requests.take(b"P");
            }
            (b'G', 920) => requests.axes = Axes::Rename,
            (b'G', 100 | 520) => {
                (requests.axes, requests.changes_frame) = (Axes::Offset, true);
                requests.take(b"LP");
            }
            (b'G', 921..=923) => requests.changes_frame = true,
            (b'G', code @ (540 | 550 | 560 | 570 | 580 | 590..=593)) => {
                requests.changes_frame |= std::mem::replace(&mut self.work_offset, code) != code;
            }
            (b'G', 430) => requests.take(b"H"),
            (b'G', 640) => requests.take(b"PQ"),
            // Exact stops, modes that are the default, tool changes and coolant.
            (b'G', 90 | 400 | 490 | 500 | 610 | 611 | 690 | 800 | 940 | 970 | 980 | 990)
            | (b'M', 60 | 70 | 80 | 90) => {}
            (b'M', 0 | 10) => requests.pauses = true,
            (b'M', 20 | 300) => requests.ends = true,
            (b'M', 970 | 980 | 990 | 8080) | (b'G', 650 | 660) => return refuse(NO_JUMPS),
            (b'G', 410..=421) => {
                return refuse("cutter compensation moves the beam off the programmed path; post without it");
            }
            (b'G', 510 | 511 | 680..=684) => return refuse("a change of frame by scaling or rotation is not followed"),
            (b'G', 930 | 950) => return refuse("feeds must be in length a minute (G94)"),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
