//! Plays the image once from reset, by a 1 kHz timer, on a Cortex-M4F. Each command goes out on the second UART.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod mps2;

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is firmware: build it with --target thumbv7em-none-eabihf.");
}

#[cfg(target_os = "none")]
#[allow(unsafe_code)]
mod firmware {
    use core::sync::atomic::{AtomicU32, Ordering};

    use meltmap_core::controller::{Input, Output, Status};
    use meltmap_core::schedule::Place;
    use meltmap_firmware_example::{Board, Event};

    use crate::mps2::{self, MACHINE, UPLOAD};

    const PERIOD_US: u32 = 1000;
    const CYCLES_PER_US: u32 = 25;

    /// Periods that the loop has not yet seen.
    static DUE: AtomicU32 = AtomicU32::new(0);

    #[cortex_m_rt::exception]
    fn SysTick() {
        DUE.fetch_add(1, Ordering::Relaxed);
    }

    #[derive(Default)]
    struct Timer {
        /// `None` before the first tick.
        clock_us: Option<u64>,
        over: bool,
    }

    impl Board for Timer {
        fn wait(&mut self) -> Option<Event> {
            loop {
                if let periods @ 1.. = DUE.swap(0, Ordering::Relaxed) {
                    let now = self.clock_us.map_or(0, |before| before + u64::from(periods) * u64::from(PERIOD_US));
                    self.clock_us = Some(now);
                    // A machine would give its own place, speed and gate here.
                    let (place, gate) = (Place::Time(if self.over { 0 } else { now }), !self.over);
                    let input = Input { sampled_us: now, place, speed: None, gate, hold: false, trim: 0.0 };
                    return Some(Event::Tick(now, input));
                }
                if let Some(byte) = UPLOAD.receive() {
                    return Some(Event::Byte(byte));
                }
            }
        }

        fn command(&mut self, output: Output) {
            if !self.over {
                MACHINE.send_command(output);
            }
            self.over |= matches!(output.status, Status::Finished | Status::BadImage);
        }

        fn say(&mut self, text: &str) {
            UPLOAD.send(text.as_bytes());
        }
    }

    #[cortex_m_rt::entry]
    fn main() -> ! {
        let [control, reload] = [0xe000_e010_usize, 0xe000_e014].map(|address| address as *mut u32);
        // SAFETY: these are SysTick's registers. It counts the processor's clock, and interrupts at 0.
        unsafe {
            reload.write_volatile(PERIOD_US * CYCLES_PER_US - 1);
            control.write_volatile(0b111);
        }
        mps2::run(Timer::default())
    }
}
