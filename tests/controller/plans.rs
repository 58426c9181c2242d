//! Jobs with images that no planner made, so that they cost nothing.

use std::path::Path;

use meltmap::formats::image::{Recipe, Source};
use meltmap::formats::job::Job;
use meltmap::formats::summary::{Summary, Verified};
use meltmap::process::goal::Limits;
use meltmap::workflow::folder::{Folder, Outputs, VECTORS};

use super::fixtures::{MAP, recipe};

const SETUP: &str = "[material]\nname = 'CMSX-4'\n[beam]\nsigma_mm = 0.39\nabsorptivity = 0.35\n\
    [substrate]\nsize_mm = [12, 5, 3]\ntemperature_k = 298.15\nbottom = 'fixed'\nconvection_w_m2k = 25\nemissivity = 0\n";

/// Two layers of 6 mm at 10 mm/s and 700 W.
pub const PROGRAM: &str = "G21 G90\nG0 X3 Y0 Z0.3\nM3 S700\nG1 X9 F600\nM5\nG0 Z0.6\nM3 S700\nG1 X3\nM5\n";

/// A job with `program` within it.
pub fn wall_job(program: &str) -> String {
    format!(
        "{SETUP}origin_mm = [0, -2.5]\n[toolpath]\nprogram = '''\n{program}'''\nmachine = 'grbl'\nwatts_per_unit = 1\n\
         bead_width_mm = 1.5\nlayer_height_mm = 0.3\nz_is = 'bead-top'\n[space]\npower_w = [100, 1000]\n\
         [target]\nfusion_depth_mm = 0.5\ntolerance_mm = 0.06\nsettle_mm = 1\n"
    )
}

/// 0.6 s at 10 mm/s.
pub fn track_job() -> String {
    format!(
        "{SETUP}[track]\nstart_mm = 3\ntimes_s = [0.3, 0.6]\n[space]\npower_w = [100, 1000]\nspeed_mm_s = [5, 12]\n\
         [target]\ndepth_mm = 0.3\ntolerance_mm = 0.01\nsettle_s = 0.3\nspeed_mm_s = 10\n"
    )
}

/// The job of `program`, and an image of it with the fixtures' map.
pub fn wall(program: &str) -> (Job, Vec<u8>) {
    let text = wall_job(program);
    let job = Job::parse(&text, Path::new("wall.toml")).unwrap();
    let path = job.program(None).unwrap().toolpath;
    let recipe =
        Recipe { map: Some(&MAP), job: Source::new("wall.toml", text.as_bytes()), ..recipe(Limits::default()) };
    (job, recipe.part(&path, &vec![500.0; path.moves.len()]).unwrap())
}

/// Writes a verified plan that has `image`.
pub fn publish(folder: &Path, image: Vec<u8>) {
    let verified = Verified { rms_error_mm: 0.0, max_error_mm: 0.0, tolerance_mm: 0.1 };
    let summary = Summary { shortfall: None, high_fidelity_runs: 1, verified, details: serde_json::json!({}) };
    let programs = vec![(VECTORS.into(), b"*LSR2\n".into())];
    let outputs = Outputs { summary, model: Vec::new(), schedule: Vec::new(), report: String::new(), image, programs };
    Folder::open(folder, &[]).unwrap().publish(outputs).unwrap();
}
