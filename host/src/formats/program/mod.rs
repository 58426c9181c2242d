//! Machine programs: G-code, Netfabb laser vectors and scan paths.
