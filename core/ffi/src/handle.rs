//! Rust values in memory that C owns.

use core::mem::MaybeUninit;

use meltmap_core::controller::Controller;
use meltmap_core::image::Image;
use meltmap_core::network::Network;

/// Room for a controller, whose fields are private. One that is all zeros commands zero.
#[repr(C)]
pub struct Handle {
    memory: [MaybeUninit<u64>; 96],
}

/// Room for a temperature network, whose fields are private. One that is all zeros gives no temperature.
#[repr(C)]
pub struct Thermocouple {
    memory: [MaybeUninit<u64>; 24],
}

pub(crate) struct Opened {
    pub image: Image<'static>,
    pub controller: Controller<'static>,
}

/// A value that is there only if it is marked.
#[repr(C)]
pub(crate) struct Marked<T> {
    mark: u64,
    value: MaybeUninit<T>,
}

impl<T> Marked<T> {
    /// Neither cleared nor erased memory looks like this.
    const MARK: u64 = u64::from_le_bytes(*b"meltmap!");

    fn within<const WORDS: usize>(memory: &mut [MaybeUninit<u64>; WORDS]) -> &mut Self {
        const { assert!(size_of::<Self>() <= 8 * WORDS && align_of::<Self>() <= align_of::<u64>()) };
        // SAFETY: it fits, as asserted. C clears or opens the memory before any other use, which sets the mark.
        unsafe { &mut *memory.as_mut_ptr().cast() }
    }

    pub fn clear(&mut self) {
        self.mark = 0;
    }

    pub fn set(&mut self, value: T) {
        self.value.write(value);
        self.mark = Self::MARK;
    }

    pub fn get(&mut self) -> Option<&mut T> {
        // SAFETY: only `set` marks it.
        (self.mark == Self::MARK).then(|| unsafe { self.value.assume_init_mut() })
    }
}

impl Handle {
    pub(crate) fn contents(&mut self) -> &mut Marked<Opened> {
        Marked::within(&mut self.memory)
    }

    pub(crate) fn opened(&mut self) -> Option<&mut Opened> {
        self.contents().get()
    }
}

impl Thermocouple {
    pub(crate) fn contents(&mut self) -> &mut Marked<Network<'static>> {
        Marked::within(&mut self.memory)
    }
}
