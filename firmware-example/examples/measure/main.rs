//! Makes the calls in the file `calls` under QEMU, and writes each answer and its cost to the file `answers`.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod calls;
#[cfg(target_os = "none")]
mod meter;
#[cfg(target_os = "none")]
mod probe;

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is firmware: build it for a bare-metal target.");
}
