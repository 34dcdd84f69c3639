//! Compressing samples into a whole MP3 or FLAC file. Both record their length at their start, so
//! neither is ready before its last sample.

use std::io::Cursor;
use std::iter;

use flac_codec::encode::{FlacSampleWriter, Options};
use nearside_engine::AudioFormat;
use nearside_engine::host::HostError;
use rusty_mp3::{Mp3Encoder, Mp3EncoderConfig};

use crate::resample::Resampler;

/// The only sample rates that MP3 has.
const MP3_RATES: [u32; 9] = [8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000];
const MP3_KBPS: u32 = 64;

/// Makes a file from pieces of sound, all in one format.
pub(crate) type Encode =
    fn(AudioFormat, &mut dyn Iterator<Item = Vec<i16>>) -> Result<Vec<u8>, HostError>;

/// Mono, at the next sample rate up that MP3 has.
pub(crate) fn mp3(
    format: AudioFormat,
    pieces: &mut dyn Iterator<Item = Vec<i16>>,
) -> Result<Vec<u8>, HostError> {
    let rate = MP3_RATES.into_iter().find(|&rate| rate >= format.sample_rate()).unwrap_or(48_000);
    let mut resampler = Resampler::new(format, rate);
    let mut encoder =
        Mp3Encoder::new(Mp3EncoderConfig { bitrate_kbps: MP3_KBPS, vbr_quality: None });
    for samples in pieces {
        encoder.push_pcm_s16(&resampler.push(&samples), 1, rate)?;
    }
    encoder.push_pcm_s16(&resampler.finish(), 1, rate)?;
    encoder.finish();
    // The only error now is the one that marks the end.
    Ok(iter::from_fn(|| encoder.next_packet().ok()).flatten().collect())
}

pub(crate) fn flac(
    format: AudioFormat,
    pieces: &mut dyn Iterator<Item = Vec<i16>>,
) -> Result<Vec<u8>, HostError> {
    let mut file = Cursor::new(Vec::new());
    let (options, channels) = (Options::default().no_padding(), format.channels().try_into()?);
    let mut writer =
        FlacSampleWriter::new(&mut file, options, format.sample_rate(), 16, channels, None)?;
    for samples in pieces {
        writer.write(&samples.into_iter().map(i32::from).collect::<Vec<_>>())?;
    }
    writer.finalize()?;
    Ok(file.into_inner())
}
