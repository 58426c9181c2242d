//! `export` and `replay`.
