//! The real-time table compiled from a model.
