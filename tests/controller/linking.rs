//! What the linker shows: that core cannot panic, and how much code it is.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use meltmap::formats::image::text;
use meltmap::process::goal::Limits;
use meltmap_core::network::{Network, Query};

use super::cross::{M4F, TARGETS, command, output, repository};
use super::fixtures::mapped_image;
use crate::workspace::Workspace;

/// Counts the public functions of each name under `folder`.
fn count_public_functions(folder: &Path, counts: &mut BTreeMap<String, usize>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            count_public_functions(&path, counts);
            continue;
        }
        for line in String::from_utf8_lossy(&std::fs::read(path).unwrap()).lines().map(str::trim) {
            if let Some(rest) = line.strip_prefix("pub fn ").or(line.strip_prefix("pub const fn ")) {
                *counts.entry(rest.split(['(', '<']).next().unwrap().into()).or_default() += 1;
            }
        }
    }
}

#[test]
fn the_proof_names_every_public_function_of_core() {
    let mut counts = BTreeMap::new();
    count_public_functions(&repository().join("core/src"), &mut counts);
    let proof = include_str!("../../firmware-example/examples/no_panic.rs");
    assert!(counts.contains_key("step"));
    for (name, count) in counts {
        let mentions: usize =
            [",", "]", "(", "\n"].map(|end| proof.matches(&format!("::{name}{end}")).count()).iter().sum();
        assert!(mentions >= count, "add `{name}` to firmware-example/examples/no_panic.rs");
    }
}

#[test]
#[ignore = "needs the bare-metal targets"]
fn no_panic_is_reachable_from_core() {
    for target in TARGETS {
        target.example("no_panic");
    }
    let planted = M4F.cargo("rustc", "-p meltmap-firmware-example --example no_panic -- --cfg planted_panic").output();
    assert!(String::from_utf8_lossy(&planted.unwrap().stderr).contains("undefined symbol: a_panic_is_reachable"));
}

/// The bytes of flash that these functions of the C library take, with all that they call, none of which is a panic.
fn code_bytes(functions: &str) -> usize {
    let folder = Workspace::new();
    let run = |line: &str| command(line, &folder.path(""));
    let roots: String = functions.split(' ').map(|name| format!(" --require-defined=meltmap_{name}")).collect();
    output(run(&format!("arm-none-eabi-ld --gc-sections -e meltmap_step -o linked{roots}")).arg(M4F.library()));
    let symbols = output(&mut run("arm-none-eabi-nm linked"));
    assert!(symbols.contains("meltmap_step") && !symbols.contains("panic"), "{symbols}");
    let sizes = output(&mut run("arm-none-eabi-size linked"));
    let sizes: Vec<usize> = sizes.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    assert_eq!(sizes[1..3], [0, 0], "the library has RAM of its own");
    sizes[0]
}

#[test]
#[ignore = "needs the bare-metal targets and arm-none-eabi-ld"]
fn the_real_time_path_is_under_12_kb_of_code() {
    for (functions, budget) in [
        ("step restart estimate", 12_000),
        ("settings open step restart", 12_000),
        ("settings open step restart estimate", 14_000),
        ("settings open step restart estimate posterior_scratch posterior", 40_000),
    ] {
        let bytes = code_bytes(functions);
        println!("{bytes:>6} bytes of code for {functions}");
        assert!(bytes < budget);
    }
}

#[test]
#[ignore = "needs a C compiler"]
fn the_c_library_answers_on_the_host_too() {
    let (folder, network) = (Workspace::new(), repository().join("tests/data/field/network-1.bin"));
    folder.write("image.c", text::c_array(&mapped_image(Limits::default())).unwrap());
    output(&mut command("cargo build --target-dir target -p meltmap-ffi", repository()));
    let inputs = ["core/ffi", "tests/controller/library.c", "target/debug/libmeltmap_ffi.a"];
    let mut compile = command("cc -std=c11 -Wall -Wextra -Werror -o check image.c -I", &folder.path(""));
    output(compile.args(inputs.map(|path| repository().join(path))).arg("-lm"));
    let printed = output(Command::new(folder.path("check")).stdin(File::open(&network).unwrap()));
    let query = Query { energy: 1.0, place: [0.015, -0.001], time: 200.0 };
    let kelvin = Network::open(&std::fs::read(network).unwrap()).unwrap().temperature(&query).unwrap();
    // The fixtures' formula gives 0.7 mm, and holds it at 12 mm/s with a tenth more than the planned 500 W.
    assert_eq!(printed, format!("550 W, 0.70 mm, 0.70 mm, {kelvin:.3} K"));
}
