//! A convolution or a transposed one, over any span of a signal.

use nearside_kernels::{Conv1d, Processor};

use super::signal::{Signal, Span};

/// The dimensions of a convolution that is centred on the time step it computes.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    /// An odd number.
    pub(super) taps: usize,
    pub(super) dilation: usize,
    /// How many time steps it makes of one.
    pub(super) upsampling: usize,
}

pub(super) struct Conv {
    pub(super) shape: Shape,
    kernel: Conv1d,
}

impl Conv {
    /// `weight` takes the tap, the input channel, the phase of the upsampling, and the output channel.
    pub(super) fn new(
        shape: Shape,
        bias: &[f32],
        weight: impl Fn(usize, usize, usize, usize) -> f32,
    ) -> Self {
        // Upsampling is a convolution to more channels, which are then read as further time steps.
        let Shape { inputs, outputs, taps, dilation, upsampling } = shape;
        let weight = |tap, input, at| weight(tap, input, at / outputs, at % outputs);
        Self {
            shape,
            kernel: Conv1d::new(inputs, taps, dilation, &bias.repeat(upsampling), weight),
        }
    }

    /// The part of the input that `output` depends on.
    pub(super) fn input_span(&self, output: &Span) -> Span {
        let Span { start, end } = self.tiles(output);
        let reach = (self.shape.taps / 2 * self.shape.dilation) as isize;
        start - reach..end + reach
    }

    /// At least `span` of the output.
    pub(super) fn run(&self, input: &Signal, span: &Span) -> Signal {
        let (tiles, factor) = (self.tiles(span), self.shape.upsampling as isize);
        let covered = tiles.start * factor..tiles.end * factor;
        let mut output = Signal::zeros(&covered, self.shape.outputs);
        let input = input.at(&self.input_span(span));
        self.kernel.apply(Processor::best(), input, &mut output.values);
        output
    }

    /// The input's time steps that `output` lies at, rounded up to whole tiles.
    fn tiles(&self, output: &Span) -> Span {
        let factor = self.shape.upsampling as isize;
        let span = output.start.div_euclid(factor)..(output.end + factor - 1).div_euclid(factor);
        span.start..span.start + span.len().next_multiple_of(Conv1d::TILE) as isize
    }
}
