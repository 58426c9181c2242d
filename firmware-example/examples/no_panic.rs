//! Links only if no panic is reachable from core's public functions, whatever their arguments.
//!
//! The panic handler calls a function that does not exist, and the optimiser must remove every way to it.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(not(target_os = "none"))]
fn main() {
    eprintln!("This is a proof at link time: build it for a bare-metal target with --profile firmware.");
}

#[cfg(target_os = "none")]
#[allow(unsafe_code)]
mod proof {
    use core::hint::black_box;

    #[cfg(target_arch = "arm")]
    use cortex_m_rt::entry;
    use meltmap_core::controller::{Controller, Output, Settings};
    use meltmap_core::envelope::{self, Envelope, Error};
    use meltmap_core::image::Image;
    use meltmap_core::network::{Build, Features, Header, Network, Shape};
    use meltmap_core::posterior::{self, Blend, Link, Posterior, fixed, kernel};
    use meltmap_core::schedule::{Cursor, Dwell, Schedule, Segment, Track};
    use meltmap_core::table::{Axis, Spline, Stencil, Table};
    #[cfg(target_arch = "riscv32")]
    use riscv_rt::entry;

    /// A function whose address escapes is kept whole, with nothing known of its arguments.
    macro_rules! keep {
        ($($function:expr),* $(,)?) => { $(black_box($function as *const ());)* };
    }

    fn drain<T>(items: impl Iterator<Item = T>) {
        items.for_each(|item| drop(black_box(item)));
    }

    /// The functions that are generic, or that do their work in an iterator.
    fn indirect(schedule: &Schedule<'_>, track: &Track, network: &Network<'_>, format: &Envelope, body: &[u8]) {
        drain(Schedule::tracks(schedule));
        drain(Schedule::segments(schedule, track));
        drain(Schedule::segments(schedule, track).rev());
        drain(Schedule::dwells(schedule));
        drain(Network::values(network));
        drain(Envelope::seal(format, body));
        black_box(Blend::at(black_box(0.0), black_box(0), |index| black_box(index as f64)));
        // This shows that the proof can fail.
        #[cfg(planted_panic)]
        black_box(body[0]);
    }

    #[entry]
    fn main() -> ! {
        keep![indirect, envelope::checksum, Envelope::open, Error::reason, Image::open];
        keep![Controller::new, Controller::step, Controller::restart, Settings::with_ceiling, Output::off];
        keep![
            Cursor::new,
            Cursor::seek,
            Cursor::layer,
            Schedule::dwell_near,
            Segment::words,
            Track::words,
            Dwell::words
        ];
        keep![Table::estimate, Table::contains, Table::power_at_speed];
        keep![Axis::coordinate, Axis::input, Stencil::new, Spline::value];
        keep![Posterior::open, Posterior::inputs, Posterior::scratch_length, Posterior::estimate];
        keep![
            posterior::is_within,
            fixed::from_float,
            kernel::matern_polynomial,
            kernel::unit,
            kernel::warp,
            kernel::lever
        ];
        keep![Link::output, Link::latent, Link::sd];
        keep![Network::open, Network::temperature, Header::features, Header::covers, Features::inputs, Features::at];
        keep![Shape::inputs, Shape::start, Shape::parameters];
        keep![Build::length, Build::centre, Build::height, Build::pass, Build::period, Build::duration];
        keep![Build::scale, Build::moment, Build::holds];
        loop {
            core::hint::spin_loop();
        }
    }

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
        unsafe extern "C" {
            safe fn a_panic_is_reachable_from_core() -> !;
        }
        a_panic_is_reachable_from_core()
    }
}
