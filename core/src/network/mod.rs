//! Inference for the temperature-field network.
