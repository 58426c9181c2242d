//! Fitting a job to measured cross-sections.
