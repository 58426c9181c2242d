//! The calls that are measured. The host's tests compile this file too, and compare the bits.

use core::hint::black_box;

use meltmap_core::controller::{Controller, Input, Settings};
use meltmap_core::image::Image;
use meltmap_core::network::{Network, Query};
use meltmap_core::posterior::Posterior;
use meltmap_core::schedule::{Cursor, Place};

/// One call into core.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub enum Call {
    Seek(Place),
    Estimate([f32; 3]),
    Step(u64, Input),
    Exact([f64; 3]),
    Temperature([f32; 4]),
}

/// Instructions, and bytes of stack.
pub type Cost = [u32; 2];

/// Runs a call and says what it cost.
pub trait Meter {
    fn measure<T>(&mut self, call: impl FnOnce() -> T) -> (T, Cost);
}

/// An open image of either kind.
pub struct Subject<'a> {
    plan: Option<Plan<'a>>,
    network: Option<Network<'a>>,
}

impl<'a> Subject<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { plan: Plan::new(bytes), network: Network::open(bytes).ok() }
    }

    /// The bits of the answer, unless the image lacks what is asked for.
    pub fn answer(&mut self, call: Call, meter: &mut impl Meter) -> Option<([u64; 4], Cost)> {
        let Call::Temperature([energy, x, z, time]) = black_box(call) else {
            return self.plan.as_mut()?.answer(call, meter);
        };
        let network = self.network.as_ref()?;
        let (kelvin, cost) = meter.measure(|| network.temperature(&Query { energy, place: [x, z], time }));
        Some(([kelvin.ok()?.to_bits().into(), 0, 0, 0], cost))
    }
}

/// An open plan, and what calls leave behind.
struct Plan<'a> {
    image: Image<'a>,
    controller: Controller<'a>,
    cursor: Cursor<'a>,
}

impl<'a> Plan<'a> {
    fn new(bytes: &'a [u8]) -> Option<Self> {
        let image = Image::open(bytes).ok()?;
        let controller = Controller::new(&image, Settings { most_trim: 50.0, ..Settings::with_ceiling(2000.0) })?;
        Some(Self { image, controller, cursor: Cursor::new(&image.schedule) })
    }

    fn answer(&mut self, call: Call, meter: &mut impl Meter) -> Option<([u64; 4], Cost)> {
        let bits = |value: f32| u64::from(value.to_bits());
        Some(match black_box(call) {
            Call::Seek(place) => {
                let (found, cost) = meter.measure(|| self.cursor.seek(place));
                let planned =
                    found.map(|found| [found.time_us, bits(found.power), bits(found.speed), bits(found.state)]);
                (planned.unwrap_or_else(|outside| [outside as u64; 4]), cost)
            }
            Call::Estimate(point) => {
                let table = self.image.table.as_ref()?;
                let (estimate, cost) = meter.measure(|| table.estimate(point));
                ([bits(estimate.mean), bits(estimate.sd), 0, 0], cost)
            }
            Call::Exact(point) => {
                let (posterior, mut scratch) = (Posterior::open(self.image.posterior)?, [0; 256]);
                let (estimate, cost) = meter.measure(|| posterior.estimate(&point, &mut scratch));
                ([estimate?.mean.to_bits(), estimate?.sd.to_bits(), estimate?.outside.into(), 0], cost)
            }
            Call::Temperature(_) => return None,
            Call::Step(clock_us, input) => {
                let (output, cost) = meter.measure(|| self.controller.step(clock_us, &input));
                let flags =
                    u32::from_le_bytes([output.cooled.into(), output.outside_range.into(), output.limited.into(), 0]);
                ([bits(output.power), output.status as u64, flags.into(), 0], cost)
            }
        })
    }
}
