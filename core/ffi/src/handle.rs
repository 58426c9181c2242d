//! A controller in memory that C owns.

use core::mem::MaybeUninit;

use meltmap_core::controller::Controller;
use meltmap_core::image::Image;

/// Neither cleared nor erased memory looks like this.
const OPEN: u64 = u64::from_le_bytes(*b"meltmap!");

/// Room for a controller, whose fields are private. One that is all zeros commands zero.
#[repr(C)]
pub struct Handle {
    mark: u64,
    memory: [MaybeUninit<u64>; 96],
}

pub(crate) struct Opened {
    pub image: Image<'static>,
    pub controller: Controller<'static>,
}

const _: () = assert!(size_of::<Opened>() <= size_of::<Handle>() - 8 && align_of::<Opened>() <= align_of::<u64>());

impl Handle {
    pub(crate) fn close(&mut self) {
        self.mark = 0;
    }

    pub(crate) fn hold(&mut self, opened: Opened) {
        // SAFETY: the memory is large enough and aligned, as asserted above.
        unsafe { self.memory.as_mut_ptr().cast::<Opened>().write(opened) };
        self.mark = OPEN;
    }

    pub(crate) fn opened(&mut self) -> Option<&mut Opened> {
        // SAFETY: only `hold` sets the mark.
        (self.mark == OPEN).then(|| unsafe { &mut *self.memory.as_mut_ptr().cast::<Opened>() })
    }
}
