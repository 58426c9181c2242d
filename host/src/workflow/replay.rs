//! The real controller driving the simulator.
