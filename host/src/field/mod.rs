//! The neural network for a build's temperature history.
