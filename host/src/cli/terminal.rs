//! Progress bars and notes on standard error.

use std::io::Write;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::progress::Progress;

/// One bar, which each stage reuses. It is drawn only on a terminal.
pub struct Terminal(ProgressBar);

impl Default for Terminal {
    fn default() -> Self {
        let style = ProgressStyle::with_template("{msg:32} {wide_bar} {percent:>3}% {eta:>4}");
        Self(ProgressBar::hidden().with_style(style.expect("the template is valid")))
    }
}

impl Progress for Terminal {
    fn begin(&self, stage: &str, steps: u64) {
        self.0.reset();
        self.0.set_length(steps);
        self.0.set_message(stage.to_owned());
        self.0.set_draw_target(ProgressDrawTarget::stderr());
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
        if Some(self.0.position()) >= self.0.length() {
            self.0.finish_and_clear();
        }
    }

    fn note(&self, message: &str) {
        self.0.suspend(|| say(message));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// Writes a line to standard error.
pub fn say(message: &str) {
    // If standard error is closed, there is nowhere left to say so.
    let _ = writeln!(std::io::stderr(), "{message}");
}
