//! The multi-fidelity Gaussian process and Bayesian optimisation on it. It knows no lasers.
//!
//! A [`Dataset`] has named inputs and outputs, in whatever units their names state, at one or more
//! levels of fidelity. [`Model::fit`] learns each output by Kennedy and O'Hagan's autoregression,
//! `f_l = ρ_l f_(l-1) + d_l`, with an independent process `d_l` for each level.

pub mod acquisition;
mod averaging;
mod coefficients;
mod covariance;
mod dataset;
mod description;
pub mod design;
mod edge;
mod fit;
mod kernel;
mod lanes;
mod likelihood;
mod linear;
mod lookahead;
mod minimise;
mod model;
mod normal;
mod observations;
mod packed;
mod parameters;
mod search;
mod suggestion;
mod surface;
pub mod table;
#[cfg(test)]
mod tests;
mod validation;
mod window;

pub use dataset::{Dataset, Domain, Input, Level, MOST_ROWS, Noise, Output, Row, Series};
pub use description::Description;
pub use fit::{Method, Options};
pub use model::{Model, Prediction, Stored};
pub use search::{Found, Policy, Search, Simulator, Trial};
pub use suggestion::{Aim, Request, Suggestion};
pub use validation::{HeldOut, Validation};
pub use window::Window;
