//! The temperature network.
