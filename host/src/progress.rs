//! How long work tells its caller where it has got to.

/// Hears from long work. The command line draws bars; [`Silent`] ignores everything.
pub trait Progress: Sync {
    /// A stage of `steps` equal steps begins, and the one before it is over.
    fn begin(&self, stage: &str, steps: u64);
    /// This many more steps of the stage are done. Any thread may call it.
    fn advance(&self, steps: u64);
    /// Something the user should read, such as a warning or the expected run time.
    fn note(&self, message: &str);
}

/// Reports nothing.
pub struct Silent;

impl Progress for Silent {
    fn begin(&self, _stage: &str, _steps: u64) {}
    fn advance(&self, _steps: u64) {}
    fn note(&self, _message: &str) {}
}
