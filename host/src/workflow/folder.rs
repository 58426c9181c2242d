//! The folder of results that a plan leaves.
