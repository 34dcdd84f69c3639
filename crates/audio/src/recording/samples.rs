//! A recording as mono samples at 16 kHz, on its own clock.

use std::time::Duration;

use nearside_engine::AudioFormat;
use nearside_engine::provider::Media;

use super::codec::Codec;
use super::error::RecordingError;
use super::packets::{Packets, Timed};
use super::time::SAMPLE_RATE;
use crate::resample::Resampler;

/// Where a packet comes this many seconds late, silence fills the hole, so that later times are right.
const HOLE: f64 = 0.25;
/// With more packets in a row that can't be decoded, the file is damaged and not only scratched.
const MAX_BAD_PACKETS: usize = 100;

pub(super) struct Samples {
    packets: Packets,
    codec: Codec,
    resampler: Option<(AudioFormat, Resampler)>,
    /// The seconds that have been decoded, or filled in.
    clock: f64,
    /// A packet that waits until the hole before it is filled.
    waiting: Option<Timed>,
    bad_packets: usize,
    has_sound: bool,
    /// When the first packet that could not be decoded should have played.
    pub(super) damage: Option<Duration>,
}

impl Samples {
    pub(super) fn open(media: &Media) -> Result<Self, RecordingError> {
        let packets = Packets::open(media)?;
        Ok(Self {
            codec: Codec::new(&packets.parameters)?,
            packets,
            resampler: None,
            clock: 0.0,
            waiting: None,
            bad_packets: 0,
            has_sound: false,
            damage: None,
        })
    }

    /// Appends at most a few seconds. Returns false at the end.
    pub(super) fn read(&mut self, output: &mut Vec<i16>) -> Result<bool, RecordingError> {
        let next =
            if self.waiting.is_some() { self.waiting.take() } else { self.packets.next()? };
        let Some(timed) = next else {
            // Ogg states no length, so this is the only sign that it has been cut off.
            if self.packets.has_broken_off && self.packets.extension() == "ogg" {
                self.note_damage();
            }
            output.extend(self.resampler.take().iter_mut().flat_map(|(_, it)| it.finish()));
            return if self.damage.is_some() && !self.has_sound {
                Err(self.damaged())
            } else {
                Ok(false)
            };
        };
        let hole = timed.seconds.start - self.clock;
        if hole > HOLE {
            // Of these formats only Matroska has pauses. The others have lost what they skip.
            if self.packets.extension() != "webm" {
                self.note_damage();
            }
            self.clock += hole.min(1.0);
            output.resize(output.len() + (hole.min(1.0) * SAMPLE_RATE as f64) as usize, 0);
            self.waiting = Some(timed);
            return Ok(true);
        }
        if timed.is_first && self.has_sound {
            self.codec = Codec::new(&self.packets.parameters)?;
        }
        let mut samples = Vec::new();
        let Some(format) = self.codec.decode(&timed.packet, &mut samples) else {
            self.note_damage();
            self.bad_packets += 1;
            return if self.bad_packets > MAX_BAD_PACKETS { Err(self.damaged()) } else { Ok(true) };
        };
        (self.bad_packets, self.has_sound) = (0, true);
        self.clock += format.duration(samples.len()).as_secs_f64();
        if let Some((_, mut earlier)) = self.resampler.take_if(|(earlier, _)| *earlier != format) {
            output.extend(earlier.finish());
        }
        let new = || (format, Resampler::new(format, SAMPLE_RATE as u32));
        output.extend(self.resampler.get_or_insert_with(new).1.push(&samples));
        Ok(true)
    }

    fn note_damage(&mut self) {
        self.damage.get_or_insert(Duration::from_secs_f64(self.clock));
    }

    fn damaged(&self) -> RecordingError {
        RecordingError::Damaged(format!("its sound can't be decoded at {:.1} s", self.clock))
    }
}
