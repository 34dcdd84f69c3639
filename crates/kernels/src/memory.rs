//! Large buffers, straight from the operating system.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

/// Zeroed bytes that take memory only once they are written, and go back to the system when dropped.
/// An allocator may keep what was freed, and then unloading a model would free nothing.
#[derive(Debug)]
pub struct Memory(MmapMut);

impl Memory {
    /// Fails if the system has not that much memory.
    pub fn new(bytes: usize) -> io::Result<Self> {
        let memory = MmapMut::map_anon(bytes)?;
        // Huge pages are faster to fill and to stream through. Where there are none, that is no error.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self(memory))
    }
}

impl Deref for Memory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
