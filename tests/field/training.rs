//! From a job through the solver to a model, and what is done with one.

use meltmap::formats::network;

use super::{bytes, job, json, r2};
use crate::workspace::{Workspace, column};

/// Cheap runs, for tests that do not look at accuracy.
const BRIEF: [&str; 4] = ["layers = 1", "instants = 40", "energy_scales = [0.9, 1.1]", "sweep_energies = 0"];

#[test]
fn a_network_learns_the_solver_and_finds_an_energy_that_the_solver_confirms() {
    let folder = Workspace::new();
    folder.write("job.toml", job(&["samples_per_epoch = 500000"]));
    folder.succeed("field train job.toml --out field.bin");
    let scores = json(&folder, "field.bin.json");
    let score = |key: &str| scores.pointer(key).and_then(|value| value.as_f64()).unwrap();
    assert!(score("/r2_temperature") > 0.998 && score("/r2_pool_area") > 0.99, "{scores}");
    assert!(score("/between_points/r2") > 0.995 && score("/probes/2/r2") > 0.995, "{scores}");
    assert!((score("/sweep/0/energy_scale") - 1.0).abs() < 1e-6 && score("/sweep/0/r2_temperature") > 0.998);
    assert_eq!(folder.read("field.bin.html").matches("<figure").count(), 6);
    assert!(!folder.path("field.bin.checkpoint").exists());

    // The same scores, from printed tables.
    let run = folder.succeed("field simulate job.toml");
    folder.write("run.csv", &run);
    let predicted = folder.succeed("predict field.bin --points run.csv");
    let [truth, prediction] = [&run, &predicted].map(|table| column(table, "temperature_k"));
    assert!((r2(&truth, &prediction) - score("/r2_temperature")).abs() < 1e-6);
    assert_eq!(truth.len() as f64, score("/overall/samples"));
    assert!(column(&predicted, "outside_range").iter().all(|flag| *flag == 0.0));
    let hot = truth.iter().zip(&prediction).filter(|(truth, _)| **truth >= 0.8 * 1680.0);
    assert!((hot.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max) - score("/hot/max_error_k")).abs() < 0.1);
    let pools = ["field simulate job.toml --pool", "field pool field.bin"].map(|command| folder.succeed(command));
    let [solver, network] = pools.each_ref().map(|table| column(table, "pool_area_mm2"));
    assert!((r2(&solver, &network) - score("/r2_pool_area")).abs() < 1e-6);

    let found = folder.succeed("field optimise job.toml --model field.bin --pool-area-mm2 1.4 --first-layer 2");
    assert!((column(&found, "solver_pool_area_mm2")[0] - 1.4).abs() <= 0.007, "{found}");
    let energy = column(&found, "energy_scale")[0];
    assert!((column(&found, "power_w")[0] - 900.0 * energy).abs() < 1e-5);
    let again = folder.succeed(&format!("field simulate job.toml --pool --energy-scale {energy}"));
    let [layers, lit, areas] = ["layer", "beam_on", "pool_area_mm2"].map(|name| column(&again, name));
    let areas: Vec<f64> =
        (0..areas.len()).filter(|&row| layers[row] >= 2.0 && lit[row] == 1.0).map(|row| areas[row]).collect();
    assert!((areas.iter().sum::<f64>() / areas.len() as f64 - 1.4).abs() < 0.03);
    let too_large = "field optimise job.toml --model field.bin --pool-area-mm2 30";
    folder.fail(too_large, 3, &["at energy_scale 1.2000", "range of 0.8000 to 1.2000"]);
}

#[test]
fn neither_threads_nor_an_interruption_change_a_byte() {
    let folder = Workspace::new();
    let brief = |more: &str| job(&[&BRIEF[..], &["batch = 384", more]].concat());
    folder.write("job.toml", brief("seed = 1"));
    folder.succeed("field train job.toml --out whole --threads 1");
    folder.succeed("field train job.toml --out parts --threads 2 --stop-after 3");
    assert!(!folder.path("parts").exists());
    let checkpoint = bytes(&folder, "parts.checkpoint");
    folder.fail("field train job.toml --out parts --threads 3", 0, &["Resuming", "after epoch 3"]);
    for end in ["", ".json", ".html"] {
        assert!(bytes(&folder, &format!("whole{end}")) == bytes(&folder, &format!("parts{end}")), "{end}");
    }
    let stored = serde_json::from_str(include_str!("../data/field/scores-1.json")).unwrap();
    let keys = |scores: &serde_json::Value| {
        ["", "/hot", "/probes/0"]
            .map(|at| scores.pointer(at).unwrap().as_object().unwrap().keys().cloned().collect::<Vec<_>>())
    };
    assert_eq!(keys(&json(&folder, "whole.json")), keys(&stored));

    // A checkpoint of other data is not resumed, and a damaged one is not overwritten.
    folder.write("job.toml", brief("power_w = 901"));
    folder.write("parts.checkpoint", &checkpoint);
    folder.fail("field train job.toml --out parts --stop-after 1", 0, &["starts afresh", "after epoch 1"]);
    folder.write("parts.checkpoint", &checkpoint[..checkpoint.len() - 1]);
    folder.fail("field train job.toml --out parts", 2, &["parts.checkpoint: it is not a usable checkpoint"]);
}

#[test]
fn training_stops_early_and_keeps_its_best_epoch() {
    let folder = Workspace::new();
    let noisy =
        ["epochs = 500", "patience = 2", "samples_per_epoch = 256", "learning_rate = 0.05", "features = \"paper\""];
    folder.write("job.toml", job(&[&BRIEF[..], &noisy].concat()));
    folder.fail("field train job.toml --out field.bin", 0, &["warning: a held-out R² is below 0.99"]);
    let scores = json(&folder, "field.bin.json");
    let losses: Vec<f64> =
        scores["losses_k2"].as_array().unwrap().iter().map(|pair| pair[1].as_f64().unwrap()).collect();
    let best = scores["best_epoch"].as_u64().unwrap() as usize;
    // Two epochs without a new low, and then one in which the rate falls.
    let is_low = |epoch: usize| losses[..epoch].iter().all(|earlier| losses[epoch] < *earlier);
    let stalled = (1..losses.len()).find(|&epoch| !is_low(epoch - 1) && !is_low(epoch));
    assert!(stalled == Some(losses.len() - 2) && losses.len() < 500, "{losses:?}");
    assert!(losses.iter().all(|loss| *loss >= losses[best - 1]));

    // Stopped after an epoch that was no better, a training still holds the weights of the best.
    let header = network::read(&folder.path("field.bin")).unwrap().header;
    let kept = |more_epochs: usize| {
        folder.succeed(&format!("field train job.toml --out cut --stop-after {more_epochs}"));
        let (_, training) = network::read_checkpoint(&folder.path("cut.checkpoint")).unwrap().unwrap();
        training.model(header).parameters().to_vec()
    };
    assert!(kept(losses.len() - 3) == kept(2));
}
