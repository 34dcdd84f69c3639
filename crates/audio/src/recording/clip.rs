//! A stretch of a recording, and where in it a voice is heard.

use std::io::Cursor;
use std::ops::Range;
use std::time::Duration;

use super::time::{SAMPLE_RATE, duration};

/// The detector scores this many samples at a time, which is 16 ms.
pub(super) const FRAME: usize = 256;
/// A frame with a higher score has a voice.
const VOICE: f32 = 0.5;
/// A voice for fewer frames in a row is a click.
const LEAST_RUN: usize = 6;
/// The frames that are kept before a voice and after it. Words begin and end softly.
pub(super) const MARGIN: usize = 64;
/// The frames by which a word may begin before a voice is heard.
const LEAD: usize = 20;
/// The frames on each side of a cut by which its quiet is judged.
const QUIET_REACH: usize = 10;

/// A stretch of a recording: mono, at [`SAMPLE_RATE`].
#[derive(Debug, Clone, Default)]
pub struct Clip {
    pub(super) start: usize,
    pub(super) samples: Vec<i16>,
    /// For each whole frame.
    pub(super) scores: Vec<f32>,
}

impl Clip {
    /// How many samples of the recording come before it.
    pub fn start(&self) -> usize {
        self.start
    }

    /// Its sound.
    pub fn samples(&self) -> &[i16] {
        &self.samples
    }

    /// For how long a voice is heard within some of its samples.
    pub fn voiced(&self, samples: Range<usize>) -> Duration {
        let frames = self.scores.iter().take(samples.end / FRAME).skip(samples.start / FRAME);
        duration(frames.filter(|&&score| score > VOICE).count() * FRAME)
    }

    /// Some of its samples, without those at their start that come well before any voice.
    pub fn without_lead(&self, samples: Range<usize>) -> Range<usize> {
        let scores = self.scores.iter().take(samples.end / FRAME).skip(samples.start / FRAME);
        let silent = scores.into_iter().position(|&score| score > VOICE).unwrap_or(0);
        samples.start + silent.saturating_sub(LEAD) * FRAME..samples.end
    }

    /// Cuts it in two at the quietest moment within some of its samples. A half with no voice is `None`.
    pub fn split(mut self, within: Range<usize>) -> [Option<Self>; 2] {
        let first = self.take(self.quietest(within.start / FRAME..within.end / FRAME));
        [first.trimmed(), self.trimmed()]
    }

    /// It as a WAV file.
    pub fn to_wav(&self) -> Vec<u8> {
        let sample_format = hound::SampleFormat::Int;
        let format = hound::WavSpec {
            channels: 1,
            sample_rate: SAMPLE_RATE as u32,
            bits_per_sample: 16,
            sample_format,
        };
        let mut file = Cursor::new(Vec::new());
        let written = hound::WavWriter::new(&mut file, format).and_then(|mut writer| {
            self.samples.iter().try_for_each(|&sample| writer.write_sample(sample))?;
            writer.finalize()
        });
        written.expect("the file is in memory");
        file.into_inner()
    }

    /// Takes its first frames away.
    pub(super) fn take(&mut self, frames: usize) -> Self {
        let samples = self.samples.len().min(frames * FRAME);
        let first = Self {
            start: self.start,
            samples: self.samples.drain(..samples).collect(),
            scores: self.scores.drain(..frames.min(self.scores.len())).collect(),
        };
        self.start += samples;
        first
    }

    /// From the first frame of a voice to the last.
    pub(super) fn voice(&self) -> Option<Range<usize>> {
        let mut runs = self.scores.windows(LEAST_RUN).map(|run| run.iter().all(|&it| it > VOICE));
        Some(runs.clone().position(|it| it)?..runs.rposition(|it| it)? + LEAST_RUN)
    }

    /// Without what lies well before its voice or after it.
    pub(super) fn trimmed(mut self) -> Option<Self> {
        let voice = self.voice()?;
        let mut kept = self.take(voice.end + MARGIN);
        kept.take(voice.start.saturating_sub(MARGIN));
        Some(kept)
    }

    /// The frame to cut before. The detector finds a pause, and where there is none, the least
    /// energy finds a gap between two words. Of equal pauses the last wins.
    pub(super) fn quietest(&self, frames: Range<usize>) -> usize {
        let first = frames.start.saturating_sub(QUIET_REACH);
        let sounds = self.samples.chunks_exact(FRAME).take(frames.end + QUIET_REACH).skip(first);
        let level = |frame: &[i16]| frame.iter().map(|&it| f32::from(it).abs()).sum::<f32>();
        let levels = Vec::from_iter(sounds.map(level));
        let usual = (levels.iter().sum::<f32>() / levels.len().max(1) as f32).max(1.0);
        let noise = Vec::from_iter(
            levels
                .iter()
                .zip(&self.scores[first.min(self.scores.len())..])
                .map(|(it, score)| it / usual + score),
        );
        let cost = |frame: usize| {
            let mean = |reach: usize| {
                let near = noise
                    .iter()
                    .take(frame - first + reach)
                    .skip((frame - first).saturating_sub(reach));
                near.clone().sum::<f32>() / near.len().max(1) as f32
            };
            let earliness = (frames.end - frame) as f32 / frames.len() as f32;
            mean(QUIET_REACH) + mean(2) + 0.25 * earliness
        };
        let costs = frames.clone().map(|frame| (frame, cost(frame)));
        costs.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(frames.start, |(frame, _)| frame)
    }
}
