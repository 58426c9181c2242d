//! The example firmware and the C example in QEMU, over their serial lines.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use meltmap::formats::image::text;
use meltmap::formats::job::Job;
use meltmap::process::goal::Limits;
use meltmap::progress::Silent;
use meltmap::thermal::transient::Options;
use meltmap::workflow::part::Simulation;
use meltmap::workflow::replay::{Hold, Playback, Player, play_part};
use meltmap_core::controller::{Controller, Input, Output, Settings, Status};
use meltmap_core::image::Image;
use meltmap_core::schedule::Place;

use super::cross::{Emulator, M4F, command, output, repository};
use super::fixtures::{self, moving};
use super::plans;
use crate::workspace::Workspace;

/// The emulated board's two serial lines.
struct Board {
    upload: BufReader<UnixStream>,
    machine: UnixStream,
    _emulator: Emulator,
    _folder: Workspace,
}

impl Board {
    /// Starts `program` with `image` in its first slot.
    fn start(program: &Path, image: &[u8]) -> Self {
        let folder = Workspace::new();
        folder.write("image.hex", text::intel_hex(image, M4F.image_address).unwrap());
        let listeners = ["upload", "machine"].map(|name| UnixListener::bind(folder.path(name)).unwrap());
        let options = "-serial unix:upload -serial unix:machine -device loader,file=image.hex";
        let mut emulator = M4F.emulate(program, options, &folder.path(""));
        let [upload, machine] = listeners.map(|listener| {
            listener.set_nonblocking(true).unwrap();
            loop {
                if let Ok((stream, _)) = listener.accept() {
                    stream.set_nonblocking(false).unwrap();
                    return stream;
                }
                emulator.pause();
            }
        });
        Self { upload: BufReader::new(upload), machine, _emulator: emulator, _folder: folder }
    }

    fn line(&mut self) -> String {
        self.upload.by_ref().lines().next().unwrap().unwrap()
    }

    fn step(&mut self, clock_us: u64, input: &Input) -> Output {
        let mut bytes = [0; 8];
        self.machine.write_all(&postcard::to_stdvec(&(clock_us, input)).unwrap()).unwrap();
        self.machine.read_exact(&mut bytes).unwrap();
        postcard::from_bytes(&bytes).unwrap()
    }

    /// Sends a file, then gives idle ticks until there is an answer.
    fn upload(&mut self, bytes: &[u8], clock_us: &mut u64) -> String {
        self.upload.get_mut().write_all(bytes).unwrap();
        self.upload.get_ref().set_read_timeout(Some(Duration::from_millis(1))).unwrap();
        while self.upload.fill_buf().is_err() {
            // A silence takes 50 ticks, and QEMU passes waiting bytes to both UARTs in turn.
            *clock_us += 10_000;
            self.step(*clock_us, &Input { gate: false, ..moving(*clock_us, 0, 0.0, 0.0) });
        }
        self.upload.get_ref().set_read_timeout(None).unwrap();
        let answer = self.line();
        assert_eq!(self.line(), "ready");
        answer
    }
}

/// Runs the timer-driven example to the end of `image`, and counts its commands of power, all equal to the host's.
pub fn count_feedforward_commands(image: &[u8]) -> usize {
    let folder = Workspace::new();
    folder.write("image.hex", text::intel_hex(image, M4F.image_address).unwrap());
    // A file never makes the firmware wait, as a slow reader of a socket would, so it misses no tick.
    let options = "-serial null -serial file:commands -device loader,file=image.hex";
    let mut emulator = M4F.emulate(&M4F.example("feedforward"), options, &folder.path(""));
    let commands = loop {
        let bytes = std::fs::read(folder.path("commands")).unwrap_or_default();
        let commands: Vec<Output> = bytes.chunks_exact(8).map(|bytes| postcard::from_bytes(bytes).unwrap()).collect();
        if commands.last().is_some_and(|last| matches!(last.status, Status::Finished | Status::BadImage)) {
            break commands;
        }
        emulator.pause();
    };
    let mut host = Controller::new(&Image::open(image).unwrap(), Settings::with_ceiling(2000.0)).unwrap();
    for (clock_us, command) in (0..).step_by(1000).zip(&commands) {
        let input = Input { place: Place::Time(clock_us), speed: None, ..moving(clock_us, 0, 0.0, 0.0) };
        assert_eq!(*command, host.step(clock_us, &input), "at {clock_us} µs");
    }
    commands.iter().filter(|command| command.power > 0.0).count()
}

/// Has `board` drive the simulator through a feed override and a hold, as core on the host would.
fn drives_the_simulator(board: &mut Board, job: &Job, image: &[u8], start_us: u64) {
    let path = job.program(None).unwrap().toolpath;
    let holds = vec![Hold { distance: 3e-3, duration: 0.2 }];
    let playback = Playback { feed: 0.8, holds, period: Some(0.004), ..Playback::default() };
    let step =
        |clock_us, input: &Input| board.step(start_us + clock_us, &Input { sampled_us: start_us + clock_us, ..*input });
    let (emitted, _) = Player::new(image, &playback).unwrap().through(step).part(&path).unwrap();
    assert_eq!(emitted, play_part(image, &path, &playback).unwrap());
    let simulation =
        Simulation::new(&job.setup, &emitted, job.toolpath().unwrap().bead, Options::default(), &Silent).unwrap();
    // The map holds P / (v + 10 mm/s), so 700 W at 10 mm/s is 630 W at 8.
    assert!(simulation.part.sites.iter().any(|site| (site.power - 630.0).abs() < 2.0));
    assert!(simulation.readings.iter().any(|reading| reading.fusion_depth > 0.3e-3));
}

#[test]
#[ignore = "needs QEMU and the bare-metal targets"]
fn the_firmware_takes_an_image_over_its_uart_and_drives_the_simulator() {
    let old = fixtures::image(Limits::default(), &fixtures::two_layers());
    let (job, new) = plans::wall(plans::PROGRAM);
    let new = meltmap::formats::image::real_time(&new).unwrap();
    let (mut board, mut clock_us) = (Board::start(&M4F.example("in_the_loop"), &old), 0);
    assert_eq!(board.line(), "ready");
    assert_eq!(board.upload(&new[..101], &mut clock_us), "refused: it is shorter than its header says");
    assert_eq!(board.step(clock_us, &moving(clock_us, 1, 15.0, 10.0)).power, 500.0);
    assert_eq!(board.upload(&new, &mut clock_us), "accepted");
    drives_the_simulator(&mut board, &job, &new, clock_us);
}

#[test]
#[ignore = "needs QEMU, the bare-metal targets and arm-none-eabi-gcc"]
fn the_c_example_drives_the_simulator() {
    let ((job, image), folder) = (plans::wall(plans::PROGRAM), Workspace::new());
    folder.write("image.c", text::c_array(&image).unwrap());
    M4F.library();
    output(command("make IMAGE=image.c -f", &folder.path("")).arg(repository().join("core/ffi/example/Makefile")));
    drives_the_simulator(&mut Board::start(&folder.path("example.elf"), &[]), &job, &image, 0);
}
