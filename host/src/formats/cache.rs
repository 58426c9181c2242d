//! Finished simulations kept on disk.
