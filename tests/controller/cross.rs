//! Building for the bare-metal targets, and QEMU.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// A processor, and the board that QEMU emulates for it.
#[derive(Clone, Copy)]
pub struct Target {
    pub triple: &'static str,
    qemu: &'static str,
    /// Where its linker script puts the image.
    pub image_address: u32,
}

pub const M4F: Target = Target {
    triple: "thumbv7em-none-eabihf",
    qemu: "qemu-system-arm -M mps2-an386 -icount shift=7",
    image_address: 0x10_0000,
};
pub const TARGETS: [Target; 3] = [
    M4F,
    Target {
        triple: "thumbv6m-none-eabi",
        qemu: "qemu-system-arm -M microbit -icount shift=7",
        image_address: 0x1_8000,
    },
    Target {
        triple: "riscv32imac-unknown-none-elf",
        qemu: "qemu-system-riscv32 -M virt -bios none -icount shift=0",
        image_address: 0x8010_0000,
    },
];

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A program and arguments that are separated by spaces, to be run in `folder`.
pub fn command(line: &str, folder: &Path) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(folder).stdin(Stdio::null());
    command
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

impl Target {
    /// A cargo command with the firmware's profile.
    pub fn cargo(&self, verb: &str, rest: &str) -> Command {
        let triple = self.triple;
        command(&format!("cargo {verb} --target-dir target --profile firmware --target {triple} {rest}"), repository())
    }

    /// Builds one of the firmware's examples.
    pub fn example(&self, name: &str) -> PathBuf {
        output(&mut self.cargo("build", &format!("-p meltmap-firmware-example --example {name}")));
        self.built(&format!("examples/{name}"))
    }

    /// Builds the C library.
    pub fn library(&self) -> PathBuf {
        output(&mut self.cargo("build", "-p meltmap-ffi"));
        self.built("libmeltmap_ffi.a")
    }

    fn built(&self, name: &str) -> PathBuf {
        repository().join("target").join(self.triple).join("firmware").join(name)
    }

    /// Starts `program`, with more `options` for QEMU, in `folder`.
    pub fn emulate(&self, program: &Path, options: &str, folder: &Path) -> Emulator {
        let usual = "-display none -monitor none -semihosting-config enable=on,target=native";
        // The time limit turns a hang into a failure.
        let line = format!("timeout 600 {} {usual} {options} -kernel", self.qemu);
        Emulator(command(&line, folder).arg(program).spawn().unwrap())
    }
}

/// QEMU, stopped when this is dropped.
pub struct Emulator(pub Child);

impl Emulator {
    /// Lets it run for a moment. It must not have stopped.
    pub fn pause(&mut self) {
        assert!(self.0.try_wait().unwrap().is_none(), "QEMU has stopped");
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            // `timeout` passes this signal on, as it could not the one from `Child::kill`.
            let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
            let _ = self.0.wait();
        }
    }
}
