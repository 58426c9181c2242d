//! Tables of numbers, in and out.
