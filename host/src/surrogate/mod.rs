//! The multi-fidelity Gaussian process and Bayesian optimisation on it. It knows no lasers.
