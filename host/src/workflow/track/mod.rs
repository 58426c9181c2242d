//! Simulating, mapping and planning a single track.
