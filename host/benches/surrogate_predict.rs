//! Makes the library predict 10,000 points with their variance, on one thread, for `surrogate_speed.py` to time.
//!
//! Its arguments are a model and how many times to do so.

use std::path::Path;

use meltmap::formats::model;
use meltmap::surrogate::design::sobol;

fn main() -> meltmap::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().expect("it is the first pool");
    let arguments: Vec<_> = std::env::args().collect();
    // `cargo bench` names no model.
    let [_, path, repeats, ..] = &arguments[..] else { return Ok(()) };
    let model = model::read(Path::new(path))?;
    let points = sobol(10_000, model.ranges(), 0).concat();
    for _ in 0..repeats.parse().expect("the repeats are a whole number") {
        std::hint::black_box(model.predict(0, &points));
    }
    Ok(())
}
