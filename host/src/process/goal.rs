//! What a plan aims for, and the limits it must keep.
