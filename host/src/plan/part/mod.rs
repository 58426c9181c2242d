//! Planning a whole part along its path.
