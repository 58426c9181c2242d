//! Training and using the temperature network.
