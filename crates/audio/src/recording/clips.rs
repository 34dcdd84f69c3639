//! Cuts a recording into clips, in pauses. No two clips overlap, so no word can come twice, and only
//! the next one is in memory.

use std::time::Duration;

use earshot::Detector;

use super::clip::{Clip, FRAME, MARGIN};
use super::error::{RecordingError, unless_panicked};
use super::samples::Samples;
use super::time::{SAMPLE_RATE, duration};

/// A cut is looked for in this many frames before a clip is full, which is about 8 s.
const CUT_FRAMES: usize = 500;

/// The stretches of a recording in which somebody may speak.
pub struct Clips {
    samples: Samples,
    detector: Box<Detector>,
    /// What has been decoded, and not yet given out or passed over.
    ahead: Clip,
    longest: usize,
    has_ended: bool,
}

impl Clips {
    pub(super) fn new(samples: Samples, longest: Duration) -> Self {
        let longest =
            ((longest.as_secs_f64() * SAMPLE_RATE as f64) as usize / FRAME).max(4 * MARGIN);
        Self {
            samples,
            detector: Detector::default_boxed(),
            ahead: Clip::default(),
            longest,
            has_ended: false,
        }
    }

    /// How much of the recording is behind it.
    pub fn position(&self) -> Duration {
        duration(self.ahead.start)
    }

    /// Whether all of the recording is.
    pub fn is_done(&self) -> bool {
        self.has_ended && self.ahead.samples.is_empty()
    }

    /// A warning, if sound has been lost to damage so far.
    pub fn damage(&self) -> Option<String> {
        let at = self.samples.damage?.as_secs_f64();
        Some(format!(
            "The recording is damaged, first at {at:.1} s, and words may be missing there."
        ))
    }

    /// Goes on by at most one clip's length, so that a caller can stop within hours of silence.
    /// `None` if that had no voice.
    pub fn advance(&mut self) -> Result<Option<Clip>, RecordingError> {
        self.fill()?;
        let onset = self.ahead.voice().map_or(self.ahead.scores.len(), |voice| voice.start);
        if onset > MARGIN {
            self.ahead.take(onset - MARGIN);
            if self.ahead.voice().is_none() && !self.has_ended {
                return Ok(None);
            }
            self.fill()?;
        }
        let cut = if self.ahead.samples.len() <= self.longest * FRAME {
            self.longest
        } else {
            self.ahead.quietest(self.longest - CUT_FRAMES.min(self.longest / 2)..self.longest)
        };
        Ok(self.ahead.take(cut).trimmed())
    }

    /// Decodes until there is more than a clip holds, or to the end.
    fn fill(&mut self) -> Result<(), RecordingError> {
        let Clip { samples, scores, .. } = &mut self.ahead;
        while !self.has_ended && samples.len() <= (self.longest + MARGIN) * FRAME {
            self.has_ended = !unless_panicked(|| self.samples.read(samples))?;
        }
        let unscored = samples[scores.len() * FRAME..].chunks_exact(FRAME);
        scores.extend(unscored.map(|frame| self.detector.predict_i16(frame)));
        Ok(())
    }
}
