//! Reading whole files, and writing them atomically.
