//! The high fidelity: nonlinear transient conduction in three dimensions.
