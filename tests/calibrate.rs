//! `calibrate`, and planning against its model.
