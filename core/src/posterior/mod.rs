//! The exact posterior of the multi-fidelity Gaussian process.
