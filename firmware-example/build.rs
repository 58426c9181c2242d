//! Gives the examples the memory map of the board that QEMU emulates for their target.

fn main() {
    let board = match std::env::var("TARGET").as_deref() {
        Ok("thumbv7em-none-eabihf") => Some("mps2"),
        Ok("thumbv6m-none-eabi") => Some("microbit"),
        Ok("riscv32imac-unknown-none-elf") => Some("virt"),
        _ => None,
    };
    if let Some(board) = board {
        println!("cargo::rustc-link-arg-examples=-L{}/memory/{board}", env!("CARGO_MANIFEST_DIR"));
        println!("cargo::rustc-link-arg-examples=-Tlink.x");
    }
    println!("cargo::rerun-if-changed=memory");
    println!("cargo::rustc-check-cfg=cfg(planted_panic)");
}
