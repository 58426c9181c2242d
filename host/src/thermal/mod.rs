//! Heat conduction under the beam, at two fidelities.

pub mod analytic;
pub mod transient;
