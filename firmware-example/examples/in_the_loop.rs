//! Follows a simulated machine on a Cortex-M4F. Each reading on the second UART is a tick, and gets a command back.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod mps2;

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is firmware: build it with --target thumbv7em-none-eabihf.");
}

#[cfg(target_os = "none")]
mod firmware {
    use meltmap_core::controller::Output;
    use meltmap_firmware_example::{Board, Event};

    use crate::mps2::{self, MACHINE, UPLOAD};

    /// The part of a reading that has arrived: the clock and an `Input`, in postcard's encoding.
    #[derive(Default)]
    struct Simulator(heapless::Vec<u8, 48>);

    impl Board for Simulator {
        fn wait(&mut self) -> Option<Event> {
            loop {
                if let Some(byte) = MACHINE.receive() {
                    let reading = self.0.push(byte).map(|()| postcard::from_bytes(&self.0));
                    if reading != Ok(Err(postcard::Error::DeserializeUnexpectedEnd)) {
                        self.0.clear();
                    }
                    if let Ok(Ok((clock_us, input))) = reading {
                        return Some(Event::Tick(clock_us, input));
                    }
                } else if let Some(byte) = UPLOAD.receive() {
                    return Some(Event::Byte(byte));
                }
            }
        }

        fn command(&mut self, output: Output) {
            MACHINE.send_command(output);
        }

        fn say(&mut self, text: &str) {
            UPLOAD.send(text.as_bytes());
        }
    }

    #[cortex_m_rt::entry]
    fn main() -> ! {
        mps2::run(Simulator::default())
    }
}
