//! The main job on a single track.
