//! The header of a 16-bit PCM WAV file.

use crate::audio::AudioFormat;

pub(crate) const MEDIA_TYPE: &str = "audio/wav";
pub(crate) const HEADER_LEN: usize = 44;

/// The largest file whose sizes fit the header.
pub(crate) const MAX_LEN: u64 = u32::MAX as u64;

/// Fills in the header of `file`, which is `HEADER_LEN` spare bytes followed by the samples.
pub(crate) fn write_header(file: &mut [u8], format: AudioFormat) {
    let header = header(format, file.len());
    file[..HEADER_LEN].copy_from_slice(&header);
}

/// The header of a file of `len` bytes in all. Sizes that are too large for it mean "up to the end".
fn header(format: AudioFormat, len: usize) -> Vec<u8> {
    let size_after = |offset: usize| u32::try_from(len - offset).unwrap_or(u32::MAX);
    let frame_len = format.channels().saturating_mul(2);
    [
        b"RIFF".as_slice(),
        &size_after(8).to_le_bytes(),
        b"WAVEfmt ",
        &16_u32.to_le_bytes(),
        &1_u16.to_le_bytes(),
        &format.channels().to_le_bytes(),
        &format.sample_rate().to_le_bytes(),
        &format.sample_rate().saturating_mul(frame_len.into()).to_le_bytes(),
        &frame_len.to_le_bytes(),
        &16_u16.to_le_bytes(),
        b"data",
        &size_after(HEADER_LEN).to_le_bytes(),
    ]
    .concat()
}

impl AudioFormat {
    /// What makes a WAV file of such samples, in little-endian order, when their number is not yet
    /// known. It declares the largest size there is, which players take to mean "up to the end".
    pub fn streamed_wav_header(self) -> Vec<u8> {
        header(self, usize::MAX)
    }
}
