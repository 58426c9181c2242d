//! Counts instructions with QEMU's `-icount`, and stack by painting it.
#![allow(unsafe_code)]

use core::arch::asm;
use core::hint::black_box;

use crate::calls::{Cost, Meter};

const PAINT: u32 = 0x5aa5_c33c;
const PAINTED_WORDS: usize = 1024;
const CALIBRATION_TURNS: u32 = 100_000;

/// A counter whose rate has been found on a loop of known length.
pub struct Counter {
    calibration_ticks: u32,
    /// The instructions that measuring takes.
    overhead: u32,
}

impl Counter {
    pub fn start() -> Self {
        target::start();
        let ticks = |turns| metered(|| target::spin(turns)).1[0];
        let mut counter = Self { calibration_ticks: ticks(CALIBRATION_TURNS + 1) - ticks(1), overhead: 0 };
        counter.overhead = counter.measure(|| ()).1[0];
        counter
    }
}

impl Meter for Counter {
    fn measure<T>(&mut self, call: impl FnOnce() -> T) -> (T, Cost) {
        let (answer, [ticks, stack]) = metered(call);
        let instructions = f64::from(ticks) * f64::from(2 * CALIBRATION_TURNS) / f64::from(self.calibration_ticks);
        (answer, [(instructions + 0.5) as u32 - self.overhead, stack])
    }
}

/// The answer, the counter's ticks and the bytes of stack.
#[inline(never)]
fn metered<T>(call: impl FnOnce() -> T) -> (T, Cost) {
    let top = target::stack_pointer();
    // SAFETY: no interrupt is enabled, so the stack below this frame is free, and the loop makes no call.
    (1..=PAINTED_WORDS).for_each(|depth| unsafe { top.sub(depth).write_volatile(PAINT) });
    let call = black_box(call);
    let start = target::ticks();
    let answer = apart(call);
    let ticks = target::ticks().wrapping_sub(start) & target::TICK_MASK;
    // SAFETY: as above.
    let deepest = (1..=PAINTED_WORDS).rfind(|&depth| unsafe { top.sub(depth).read_volatile() } != PAINT);
    (answer, [ticks, 4 * deepest.unwrap_or(0) as u32])
}

/// Keeps the call's work between the two readings of the counter, and its frame below the meter's.
#[inline(never)]
fn apart<T>(call: impl FnOnce() -> T) -> T {
    // SAFETY: it is empty. It only stops the compiler from moving or dropping this function's call.
    unsafe { asm!("") };
    call()
}

#[cfg(target_arch = "arm")]
mod target {
    use super::asm;

    pub const TICK_MASK: u32 = 0xff_ffff;
    const SYSTICK: *mut u32 = 0xe000_e010_usize as _;

    pub fn start() {
        // SAFETY: SysTick's reload and control registers. It counts down without interrupting.
        unsafe {
            SYSTICK.add(1).write_volatile(TICK_MASK);
            SYSTICK.write_volatile(0b101);
        }
    }

    #[inline(always)]
    pub fn ticks() -> u32 {
        // SAFETY: SysTick's current value.
        !unsafe { SYSTICK.add(2).read_volatile() }
    }

    /// Two instructions a turn.
    pub fn spin(turns: u32) {
        // SAFETY: it changes only its own register and the flags.
        unsafe { asm!("2: subs {0}, #1", "bne 2b", inout(reg) turns => _) }
    }

    #[inline(always)]
    pub fn stack_pointer() -> *mut u32 {
        let pointer;
        // SAFETY: it only reads a register.
        unsafe { asm!("mov {}, sp", out(reg) pointer) };
        pointer
    }
}

#[cfg(target_arch = "riscv32")]
mod target {
    use super::asm;

    pub const TICK_MASK: u32 = u32::MAX;

    pub fn start() {}

    #[inline(always)]
    pub fn ticks() -> u32 {
        let count;
        // SAFETY: it only reads a register.
        unsafe { asm!("csrr {}, minstret", out(reg) count) };
        count
    }

    /// Two instructions a turn.
    pub fn spin(turns: u32) {
        // SAFETY: it changes only its own register.
        unsafe { asm!("2: addi {0}, {0}, -1", "bnez {0}, 2b", inout(reg) turns => _) }
    }

    #[inline(always)]
    pub fn stack_pointer() -> *mut u32 {
        let pointer;
        // SAFETY: it only reads a register.
        unsafe { asm!("mv {}, sp", out(reg) pointer) };
        pointer
    }
}
