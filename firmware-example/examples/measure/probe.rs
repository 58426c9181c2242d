//! The entry point, and its files on the host.
#![allow(unsafe_code)]

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;
use semihosting::fs::File;
use semihosting::io::{Read, Write};

use crate::calls::Subject;
use crate::meter::Counter;

/// Each call is padded to this length.
const CALL_BYTES: usize = 64;

unsafe extern "C" {
    static _image: u8;
    static _image_end: u8;
}

#[entry]
fn main() -> ! {
    semihosting::process::exit(if answer_all().is_some() { 0 } else { 1 })
}

fn answer_all() -> Option<()> {
    let (start, end) = (&raw const _image, &raw const _image_end);
    // SAFETY: the linker script sets this memory aside for the image, and nothing writes to it.
    let mut subject = Subject::new(unsafe { core::slice::from_raw_parts(start, end.addr() - start.addr()) });
    let (mut calls, mut answers) = (File::open(c"calls").ok()?, File::create(c"answers").ok()?);
    let (mut counter, mut buffer) = (Counter::start(), [0; CALL_BYTES]);
    while calls.read_exact(&mut buffer).is_ok() {
        let answer = subject.answer(postcard::from_bytes(&buffer).ok()?, &mut counter)?;
        answers.write_all(postcard::to_slice(&answer, &mut buffer).ok()?).ok()?;
    }
    Some(())
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::exit(101)
}
