//! `summary.json`.
