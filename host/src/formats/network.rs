//! The temperature network's files.
