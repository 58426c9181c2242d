//! Planning a single track over time.
