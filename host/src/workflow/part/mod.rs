//! Simulating and planning a part.
