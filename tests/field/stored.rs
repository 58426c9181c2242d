//! Files of version 1. The network is that of the example job.

use meltmap::formats::network;
use meltmap_core::network::{Network, Query, Refusal};
use rand::{RngExt, SeedableRng};

use crate::workspace::{Workspace, column};

const NETWORK: &[u8] = include_bytes!("../data/field/network-1.bin");

fn folder() -> Workspace {
    let folder = Workspace::new();
    folder.write("field.bin", NETWORK);
    folder
}

#[test]
fn predictions_match_an_independent_decoding() {
    let folder = folder();
    let header = "energy_scale,x_mm,z_mm,time_s";
    folder.write("points.csv", format!("{header}\n1,15,-2,100\n0.85,14.5,4.5,144.25\n1.2,25,18,640\n0.8,5,0.25,0.5\n"));
    let table = folder.succeed("predict field.bin --points points.csv");
    // From the same bytes, decoded and evaluated with NumPy in double precision.
    for (found, expected) in column(&table, "temperature_k").iter().zip([709.343, 2270.634, 1048.904, 1072.253]) {
        assert!((found - expected).abs() < 0.05, "{table}");
    }
    assert_eq!(column(&table, "outside_range"), [0.0; 4]);

    // Not yet deposited, beside the wall, after the build, and at an untrained energy.
    folder.write("points.csv", format!("{header}\n1,15,10,100\n1,2,1,600\n1,15,1,700\n1.3,15,-2,100\n"));
    let outcome = folder.run("predict field.bin --points points.csv");
    let rows: Vec<_> = outcome.stdout.lines().collect();
    assert_eq!(rows[0], format!("{header},temperature_k,deposited,outside_range"));
    assert_eq!(rows[1..4], ["1,15,10,100,,0,0", "1,2,1,600,,0,0", "1,15,1,700,,1,1"]);
    assert!(rows[4].ends_with(",1,1") && outcome.stderr.contains("2 of 4 points"), "{}", outcome.stderr);
}

#[test]
fn core_gives_the_hosts_temperatures() {
    let (core, host) = (Network::open(NETWORK).unwrap(), network::from_bytes(NETWORK).unwrap());
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let anywhere = |_| {
        let [energy, x, z, time] = host.header.ranges.map(|[least, most]| random.random_range(least..most));
        Query { energy, place: [x, z], time }
    };
    let queries: Vec<Query> = (0..3001).map(anywhere).collect();
    let mut compared = 0;
    for (query, batched) in queries.iter().zip(host.temperatures(&queries)) {
        match core.temperature(query) {
            Ok(kelvin) => assert!((kelvin - batched).abs() < 0.01, "{query:?}: {kelvin}, {batched}"),
            Err(refusal) => assert_eq!(refusal, Refusal::Empty),
        }
        compared += usize::from(core.temperature(query).is_ok());
    }
    // On average the material fills 240 + 183 of the ranges' 780 mm².
    assert!((1500..1750).contains(&compared), "{compared}");
    assert!(network::to_bytes(&host) == NETWORK);
}

#[test]
fn inspect_and_vtk_show_what_a_model_holds() {
    let folder = folder();
    assert!(folder.succeed("inspect field.bin").contains("6 hidden layers of 32, 6113 parameters"));
    let description: serde_json::Value = serde_json::from_str(&folder.succeed("inspect field.bin --json")).unwrap();
    assert_eq!(description["inputs"][0].to_string(), r#"{"name":"energy_scale","range":[0.8,1.2]}"#);

    // After 2 layers and after all 36: 60 × 16 cells of substrate, and 40 in each layer.
    folder.succeed("field vtk field.bin --out fields --times-s 640,30 --spacing-mm 0.5");
    assert!(folder.read("fields/field.pvd").contains("timestep=\"30\" file=\"field-0000.vtu\""));
    assert!(folder.read("fields/field-0000.vtu").contains("NumberOfCells=\"1040\""));
    assert!(folder.read("fields/field-0001.vtu").contains("NumberOfCells=\"2400\""));
}

#[test]
fn what_a_model_cannot_answer_is_refused() {
    let folder = folder();
    folder.fail("field pool field.bin --energy-scale 1.25", 2, &["outside the trained range of 0.8 to 1.2"]);
    folder.fail("field vtk field.bin --out fields --times-s 700", 2, &["time_s is 700"]);
    folder.fail("field vtk field.bin --out fields --spacing-mm 0.001", 2, &["raise --spacing-mm"]);
    folder.write("job.toml", super::job(&[]));
    folder.fail("field optimise job.toml --model field.bin --pool-area-mm2 2", 2, &["trained on another section"]);
    folder.write("job.toml", folder.succeed("init field"));
    folder.fail("field optimise job.toml --model field.bin --pool-area-mm2 2 --last-layer 37", 2, &["within 1 to 36"]);
    folder.fail("field optimise job.toml --model field.bin --pool-area-mm2 601", 2, &["whole section's 600 mm²"]);

    let mut narrow = network::from_bytes(NETWORK).unwrap();
    narrow.header.ranges[1] = [0.014, 0.016];
    folder.write("field.bin", network::to_bytes(&narrow));
    folder.fail("field pool field.bin", 2, &["only part of the wall"]);
    for (at, phrase) in [(4, "version"), (500, "damaged")] {
        let mut bytes = NETWORK.to_vec();
        bytes[at] ^= 2;
        folder.write("field.bin", bytes);
        folder.fail("inspect field.bin", 2, &["field.bin: it is not a usable model", phrase]);
    }
}

#[test]
fn a_stored_checkpoint_is_read() {
    let folder = Workspace::new();
    folder.write("checkpoint", include_bytes!("../data/field/checkpoint-1.bin"));
    let (_, training) = network::read_checkpoint(&folder.path("checkpoint")).unwrap().unwrap();
    let shape = meltmap_core::network::Shape { features: meltmap_core::network::Features::Paper, depth: 1, width: 32 };
    assert!(training.fits(shape) && training.best_epoch() == 2);
    assert!(training.losses[1].training < training.losses[0].training);
}
