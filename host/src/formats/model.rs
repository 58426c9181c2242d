//! The trained model's file.
