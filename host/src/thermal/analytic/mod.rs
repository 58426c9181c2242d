//! The low fidelity: closed-form conduction at constant properties.
