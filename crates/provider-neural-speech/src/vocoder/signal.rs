//! A span of a signal with several channels.

use std::ops::Range;

/// Time steps. They may lie before the utterance's start or after its end.
pub(super) type Span = Range<isize>;

/// The values of every channel at one time step, then at the next, and so on.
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
        let [start, end] =
            [0, length].map(|time| self.offset(time.max(self.start)).min(self.values.len()));
        self.values[..start].fill(0.0);
        self.values[end..].fill(0.0);
    }

    fn offset(&self, time: isize) -> usize {
        usize::try_from(time - self.start).expect("the signal covers the span") * self.channels
    }
}
