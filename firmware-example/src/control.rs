//! The loop: a step for each tick, and a change of image only between jobs.

use meltmap_core::controller::{Controller, Input, Output, Settings, Status};
use meltmap_core::image::{Error, Image};
use meltmap_core::schedule::Place;

use crate::upload::Upload;
use crate::{Board, Event, Slot, slots};

/// Plays the image in use, and takes new ones, for as long as the board has events.
pub fn run<S: Slot>(board: &mut impl Board, slots: &mut [S; 2], settings: Settings) {
    while run_one_image(board, slots, settings).is_some() {}
}

/// Returns once another image is in use, or with `None` at the end of the events.
fn run_one_image<S: Slot>(board: &mut impl Board, slots: &mut [S; 2], settings: Settings) -> Option<()> {
    let (in_use, spare) = slots::choose(slots);
    let mut controller = open(slots::room(in_use), settings).unwrap_or_else(|reason| {
        say(board, ["no image: ", reason]);
        Controller::default()
    });
    loop {
        if spare.bytes().iter().any(|&byte| byte != 0xff) {
            spare.erase();
        }
        say(board, ["ready", ""]);
        let upload = play_until_upload(board, &mut controller, spare)?;
        match upload.contents(spare).and_then(|bytes| open(bytes, settings)) {
            Ok(_) => break,
            Err(reason) => say(board, ["refused: ", reason]),
        }
    }
    slots::promote(spare, in_use);
    let promoted = spare.bytes().as_ptr();
    let took = slots::choose(slots).0.bytes().as_ptr() == promoted;
    say(board, if took { ["accepted", ""] } else { ["refused: ", "the flash did not keep its mark"] });
    Some(())
}

/// Returns when an upload is over and no job is under way, so the caller may take its time.
fn play_until_upload(board: &mut impl Board, controller: &mut Controller<'_>, spare: &mut impl Slot) -> Option<Upload> {
    let mut upload = Upload::default();
    loop {
        match board.wait()? {
            Event::Byte(byte) => upload.receive(byte, spare),
            Event::Tick(clock_us, input) => {
                let output = controller.step(clock_us, &input);
                board.command(output);
                if upload.is_over(clock_us, spare) && is_between_jobs(&input, &output) {
                    return Some(upload);
                }
            }
        }
    }
}

/// A low gate is not enough, as it is low between the tracks of a part too.
fn is_between_jobs(input: &Input, output: &Output) -> bool {
    let at_start = matches!(input.place, Place::Time(0) | Place::Position { track: 0, .. });
    !input.gate && (at_start || output.status == Status::Finished)
}

fn open(bytes: &[u8], settings: Settings) -> Result<Controller<'_>, &'static str> {
    let image = Image::open(bytes).map_err(Error::reason)?;
    Controller::new(&image, settings).ok_or("it has no power within the firmware's ceiling")
}

fn say(board: &mut impl Board, [word, reason]: [&str; 2]) {
    [word, reason, "\n"].into_iter().for_each(|text| board.say(text));
}
