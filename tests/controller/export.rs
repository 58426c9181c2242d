//! `meltmap export`.

use meltmap::formats::image;
use meltmap::process::goal::Limits;

use super::cross::{command, output};
use super::{fixtures, plans};
use crate::workspace::Workspace;

fn planned() -> (Workspace, Vec<u8>) {
    let (workspace, image) = (Workspace::new(), fixtures::mapped_image(Limits::default()));
    plans::publish(&workspace.path("out"), image.clone());
    (workspace, image)
}

fn bytes(workspace: &Workspace, name: &str) -> Vec<u8> {
    std::fs::read(workspace.path(name)).unwrap()
}

#[test]
fn the_binary_and_the_vectors_are_the_plans_own() {
    let (workspace, image) = planned();
    workspace.succeed("export out --format bin --out a.bin");
    workspace.succeed("export out --format lsr --out a.lsr");
    assert_eq!((bytes(&workspace, "a.bin"), workspace.read("a.lsr")), (image, "*LSR2\n".into()));
}

#[test]
fn the_rust_static_compiles_to_the_image() {
    let (workspace, image) = planned();
    workspace.succeed("export out --format rust --out image.rs");
    workspace.write("main.rs", "mod image; fn main() { std::fs::write(\"copy\", image::MELTMAP_IMAGE).unwrap() }");
    output(&mut command("rustc -D warnings main.rs", &workspace.path("")));
    output(std::process::Command::new(workspace.path("main")).current_dir(workspace.path("")));
    assert_eq!(bytes(&workspace, "copy"), image);
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn the_hex_file_and_the_c_array_hold_the_image() {
    let (workspace, image) = planned();
    let run = |line| output(&mut command(line, &workspace.path("")));
    workspace.succeed("export out --format ihex --base 0x0801fff9 --out a.hex");
    workspace.succeed("export out --format c --out a.c");
    run("arm-none-eabi-objcopy -I ihex -O binary a.hex from-hex");
    run("arm-none-eabi-gcc -std=c99 -Wall -Wextra -Wpedantic -Werror -fdata-sections -c a.c");
    run("arm-none-eabi-objcopy -O binary -j .rodata.meltmap_image a.o from-c");
    assert!(run("arm-none-eabi-objdump -h a.hex").contains("0801fff9"));
    assert!(bytes(&workspace, "from-hex") == image && bytes(&workspace, "from-c") == image);
}

#[test]
fn a_flash_budget_drops_the_posterior_and_then_says_that_it_cannot_be_met() {
    let (workspace, whole) = planned();
    let least = image::real_time(&whole).unwrap();
    assert!(least.len() + 1000 < whole.len());
    let export = |budget: usize| format!("export out --format bin --out a.bin --flash-budget {budget}");
    workspace.succeed(&export(whole.len()));
    assert_eq!(bytes(&workspace, "a.bin"), whole);
    workspace.fail(&export(least.len()), 0, &["the exact posterior is left out"]);
    assert_eq!(bytes(&workspace, "a.bin"), least);
    workspace.fail(&export(least.len() - 1), 3, &[&format!("the least image takes {}", least.len())]);
    workspace.succeed("export out --format bin --out b.bin --real-time");
    assert!(bytes(&workspace, "a.bin") == least && bytes(&workspace, "b.bin") == least);
}

#[test]
fn refuses_what_could_put_the_wrong_bytes_in_a_machine() {
    let (workspace, _) = planned();
    workspace.fail("export out --format ihex --out a", 2, &["needs --base"]);
    workspace.fail("export out --format ihex --base 0xffffff00 --out a", 2, &["32-bit address"]);
    workspace.fail("export out --format bin --base 0 --out a", 2, &["ihex alone"]);
    workspace.fail("export out --format c --out out/controller.bin", 2, &["would overwrite"]);
    workspace.fail("export . --format bin --out a", 2, &["no verified plan"]);
    workspace.write("out/controller.bin", fixtures::image(Limits::default(), &fixtures::two_layers()));
    workspace.fail("export out --format bin --out a", 2, &["controller.bin", "edited"]);
    assert!(!workspace.path("a").exists());
}
