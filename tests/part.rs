//! Simulating and planning parts.
