//! Drivers for the Arm MPS2 board with AN386, a Cortex-M4F, as QEMU emulates it.
#![allow(unsafe_code)]

use meltmap_core::controller::{Output, Settings};
use meltmap_firmware_example::{Board, Slot, WORD_BYTES};

/// This laser is never asked for more than 2 kW, whatever an image says.
const SETTINGS: Settings = Settings { most_trim: 50.0, ..Settings::with_ceiling(2000.0) };
const SLOT_ADDRESSES: [usize; 2] = [0x10_0000, 0x20_0000];
const SLOT_BYTES: usize = 0x10_0000;

/// Runs the loop on the board's two slots.
pub fn run(mut board: impl Board) -> ! {
    for uart in [UPLOAD, MACHINE] {
        uart.set(Uart::DIVIDER, 25_000_000 / 115_200);
        uart.set(Uart::CONTROL, 0b11);
    }
    // SAFETY: the linker script leaves this memory alone, and this function never returns, so it is borrowed once.
    let memory = |address| Memory(unsafe { core::slice::from_raw_parts_mut(address as *mut u8, SLOT_BYTES) });
    let mut slots = SLOT_ADDRESSES.map(memory);
    loop {
        meltmap_firmware_example::run(&mut board, &mut slots, SETTINGS);
    }
}

/// The board keeps code in RAM, so this stands in for flash: programming can only clear bits.
struct Memory(&'static mut [u8]);

impl Slot for Memory {
    fn bytes(&self) -> &[u8] {
        self.0
    }

    fn erase(&mut self) {
        self.0.fill(0xff);
    }

    fn program(&mut self, offset: usize, word: [u8; WORD_BYTES]) {
        self.0.iter_mut().skip(offset).zip(word).for_each(|(cell, byte)| *cell &= byte);
    }
}

/// Takes images.
pub const UPLOAD: Uart = Uart(0x4000_4000);
/// Stands in for the machine's signals and the laser's analogue input.
pub const MACHINE: Uart = Uart(0x4000_5000);

/// A CMSDK UART at an address.
#[derive(Clone, Copy)]
pub struct Uart(usize);

impl Uart {
    const DATA: usize = 0;
    const STATE: usize = 4;
    const CONTROL: usize = 8;
    const DIVIDER: usize = 16;

    pub fn receive(self) -> Option<u8> {
        (self.get(Self::STATE) & 0b10 != 0).then(|| self.get(Self::DATA) as u8)
    }

    pub fn send(self, bytes: &[u8]) {
        for &byte in bytes {
            while self.get(Self::STATE) & 0b01 != 0 {}
            self.set(Self::DATA, byte.into());
        }
    }

    /// Eight bytes: the power as an `f32`, the status and the three flags.
    pub fn send_command(self, output: Output) {
        if let Ok(bytes) = postcard::to_slice(&output, &mut [0; 8]) {
            self.send(bytes);
        }
    }

    fn get(self, register: usize) -> u32 {
        // SAFETY: the two constants above are the only UARTs, and these are their registers.
        unsafe { ((self.0 + register) as *const u32).read_volatile() }
    }

    fn set(self, register: usize, value: u32) {
        // SAFETY: as in `get`.
        unsafe { ((self.0 + register) as *mut u32).write_volatile(value) }
    }
}

/// Turns the laser off before it halts.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    MACHINE.send_command(Output::off(meltmap_core::controller::Status::BadImage));
    loop {
        core::hint::spin_loop();
    }
}
