//! Our half of `field.py speed`: times training and inference, and writes the same work for PyTorch.
//!
//! Its arguments are a job and a folder. It prints JSON, and uses as many threads as `RAYON_NUM_THREADS` says.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use meltmap::field::{BLOCK, Block, Regimen, Samples, Training};
use meltmap::formats::files;
use meltmap::formats::job::Job;
use meltmap::progress::Silent;
use meltmap::workflow::field::Data;
use meltmap::{Error, Result};
use meltmap_core::network::{Header, Query, Shape};
use rayon::prelude::*;
use serde_json::{Value, json};

const EPOCHS: usize = 4;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [job, folder] = &arguments[..] else {
        eprintln!("benches/field.py runs this, with a job and a folder.");
        return Ok(());
    };
    let job = Job::read(job.as_ref())?;
    let settings = job.field()?;
    let mut samples = Data::gather(&job, &settings, &Silent)?.samples;
    let wide = Shape { depth: 4, width: 128, ..settings.shape };
    let mut results = Vec::new();
    for (shape, batch, per_epoch) in [(settings.shape, settings.regimen.batch, 1_000_000), (wide, 1024, 250_000)] {
        samples.header.shape = shape;
        let regimen =
            Regimen { batch, steps_per_epoch: (per_epoch / batch) as u64, epochs: EPOCHS, ..settings.regimen };
        results.push(measure(&samples, regimen, &Path::new(folder).join(results.len().to_string()))?);
    }
    println!("{}", Value::from(results));
    Ok(())
}

fn measure(samples: &Samples, regimen: Regimen, folder: &Path) -> Result<Value> {
    let header = samples.header;
    let count = EPOCHS * regimen.steps_per_epoch as usize * regimen.batch;
    let blocks: Vec<Block> = (0..(count / BLOCK) as u64).map(|index| samples.block(index)).collect();
    let start = Training::new(header.shape, 1);
    let model = start.model(header);
    files::create_folder(folder)?;
    files::write(&folder.join("training"), rows(&header, &blocks))?;
    files::write(&folder.join("validation"), rows(&header, &samples.validation))?;
    files::write(&folder.join("start"), model.parameters().iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>())?;

    // Longer schedules too, in case rounding leaves the first just short of PyTorch's loss.
    let mut schedules = Vec::new();
    for epochs in EPOCHS..EPOCHS + 3 {
        let (mut training, regimen) = (start.clone(), Regimen { epochs, ..regimen });
        let seconds = timed(|| (0..epochs).try_for_each(|_| training.epoch(samples, &regimen)))?;
        schedules.push(json!({ "epochs": epochs, "seconds": seconds, "losses": training.losses }));
    }
    let queries: Vec<Query> = blocks.as_flattened().iter().map(|(energy, sample)| sample.query(*energy)).collect();
    let repeats = 3;
    let inference = timed(|| {
        for _ in 0..repeats {
            queries
                .par_chunks(regimen.batch)
                .for_each_init(|| model.thermometer(), |own, batch| _ = black_box(own.read(batch)));
        }
        Ok(())
    })?;
    Ok(json!({
        "folder": folder, "depth": header.shape.depth, "width": header.shape.width, "inputs": header.shape.inputs(0),
        "batch": regimen.batch, "learning_rate": regimen.learning_rate, "gain_k": header.gain, "samples": count,
        "schedules": schedules, "inference_per_s": (repeats * count) as f64 / inference,
    }))
}

/// Each sample's features and then its scaled temperature, as little-endian `f32`.
fn rows(header: &Header, blocks: &[Block]) -> Vec<u8> {
    let numbers = blocks.as_flattened().iter().flat_map(|(energy, sample)| {
        let features = header.features(&header.build.moment(sample.time), *energy, sample.place);
        features.into_iter().take(header.shape.inputs(0)).chain([(sample.temperature - header.offset) / header.gain])
    });
    numbers.flat_map(f32::to_le_bytes).collect()
}

/// Seconds of processor time on one thread, which needs Linux, and of elapsed time on more.
fn timed(work: impl FnOnce() -> Result<()> + Send) -> Result<f64> {
    if rayon::current_num_threads() > 1 {
        let start = Instant::now();
        return work().map(|()| start.elapsed().as_secs_f64());
    }
    let clock = || {
        let text = std::fs::read_to_string("/proc/thread-self/schedstat").ok();
        let nanoseconds = text.and_then(|text| text.split(' ').next()?.parse::<f64>().ok());
        nanoseconds.ok_or_else(|| Error::Failed("this system does not give a thread's processor time".into()))
    };
    rayon::scope(|_| {
        let start = clock()?;
        work()?;
        Ok((clock()? - start) / 1e9)
    })
}
