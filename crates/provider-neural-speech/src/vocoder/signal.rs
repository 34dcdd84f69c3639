//! A stretch of a signal with several channels.

use std::ops::Range;

/// Moments in time. They may lie before the utterance's start or after its end.
pub(super) type Span = Range<isize>;

/// The values of every channel at one moment, then at the next, and so on.
pub(super) struct Signal {
    pub(super) start: isize,
    pub(super) channels: usize,
    pub(super) values: Vec<f32>,
}

impl Signal {
    pub(super) fn zeros(span: &Span, channels: usize) -> Self {
        Self { start: span.start, channels, values: vec![0.0; span.len() * channels] }
    }

    pub(super) fn at(&self, span: &Span) -> &[f32] {
        &self.values[self.offset(span.start)..self.offset(span.end)]
    }

    pub(super) fn map(&self, span: &Span, change: impl Fn(f32) -> f32) -> Self {
        let values = self.at(span).iter().map(|&x| change(x)).collect();
        Self { start: span.start, channels: self.channels, values }
    }

    pub(super) fn add(&self, span: &Span, other: &Self) -> Self {
        let values = self.at(span).iter().zip(other.at(span)).map(|(a, b)| a + b).collect();
        Self { start: span.start, channels: self.channels, values }
    }

    /// Zeroes what lies outside an utterance of this length, as a convolution's padding would be.
    pub(super) fn silence_outside(&mut self, length: isize) {
        let (start, end) = (self.offset(0), self.offset(length));
        self.values[..start].fill(0.0);
        self.values[end..].fill(0.0);
    }

    fn offset(&self, moment: isize) -> usize {
        ((moment - self.start).max(0) as usize * self.channels).min(self.values.len())
    }
}
