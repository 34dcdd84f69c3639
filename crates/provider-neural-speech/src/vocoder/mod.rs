//! The last stage of a Piper voice, which turns frames into sound.
//!
//! It is most of a voice's work and nearly all of its memory. rten would run it over the whole
//! sentence, layer by layer, with a general convolution. Here it runs on short windows that stay in
//! the CPU's cache, one for each thread, and gives the same samples.

mod conv;
mod import;
mod signal;

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use rten_onnx::onnx::GraphProto;

use self::import::{Layer, Operation};
use self::signal::{Signal, Span};

/// The frames of one window: about a quarter of a second.
const WINDOW: usize = 24;

pub(crate) struct Vocoder {
    input: String,
    /// The first is the input, and the last the sound.
    layers: Vec<Layer>,
}

impl Vocoder {
    /// The vocoder of a voice, if it has the usual architecture.
    pub(crate) fn find(graph: &GraphProto) -> Option<Self> {
        nearside_kernels::warn_if_unoptimised();
        import::import(graph).map(|(input, layers)| Self { input, layers })
    }

    /// The name, in the voice's graph, of the frames that it starts from.
    pub(crate) fn input(&self) -> &str {
        &self.input
    }

    /// The sound of `frames`, which holds one channel after another. `None` once `stop` is set.
    pub(crate) fn run(&self, frames: &[f32], stop: &AtomicBool) -> Option<Vec<f32>> {
        let count = frames.len() / self.layers[0].channels;
        let window = |start: usize| {
            let span = start as isize..count.min(start + WINDOW) as isize;
            (!stop.load(Ordering::Relaxed)).then(|| self.window(frames, count, &span))
        };
        let windows: Option<Vec<_>> = rten::thread_pool()
            .run(|| (0..count).into_par_iter().step_by(WINDOW).map(window).collect());
        Some(windows?.concat())
    }

    fn window(&self, frames: &[f32], count: usize, window: &Span) -> Vec<f32> {
        let demands = self.demands(window);
        let mut results: Vec<Signal> = Vec::with_capacity(self.layers.len());
        for (index, (layer, Demand { span, .. })) in self.layers.iter().zip(&demands).enumerate() {
            let input = || &results[layer.input];
            let mut result = match &layer.operation {
                _ if span.is_empty() => Signal::zeros(span, layer.channels),
                Operation::Input => excerpt(frames, count, span),
                Operation::Conv(conv) => conv.run(input(), span),
                Operation::Add(other) => input().add(span, &results[*other]),
                Operation::Scale(factor) => input().map(span, |x| x * factor),
                Operation::LeakyRelu(slope) => {
                    input().map(span, |x| if x < 0.0 { x * slope } else { x })
                }
                Operation::Tanh => input().map(span, f32::tanh),
            };
            result.silence_outside((count * layer.rate) as isize);
            results.push(result);
            for (result, _) in results.iter_mut().zip(&demands).filter(|(_, n)| n.last_use == index)
            {
                result.values = Vec::new();
            }
        }
        let last = self.layers.len() - 1;
        results[last].at(&demands[last].span).to_vec()
    }

    /// Works back from the sound of `window` to the part of each layer's result that it depends on.
    fn demands(&self, window: &Span) -> Vec<Demand> {
        let mut demands = vec![Demand { span: 0..0, last_use: usize::MAX }; self.layers.len()];
        let last = self.layers.len() - 1;
        let rate = self.layers[last].rate as isize;
        demands[last].span = window.start * rate..window.end * rate;
        for (index, layer) in self.layers.iter().enumerate().rev() {
            let span = demands[index].span.clone();
            match &layer.operation {
                _ if span.is_empty() => {}
                Operation::Input => {}
                Operation::Conv(conv) => {
                    demands[layer.input].include(conv.input_span(&span), index)
                }
                Operation::Add(other) => {
                    demands[*other].include(span.clone(), index);
                    demands[layer.input].include(span, index);
                }
                Operation::Scale(_) | Operation::LeakyRelu(_) | Operation::Tanh => {
                    demands[layer.input].include(span, index);
                }
            }
        }
        demands
    }
}

/// What later layers want of a result.
#[derive(Clone)]
struct Demand {
    span: Span,
    last_use: usize,
}

impl Demand {
    /// Users have to be included from last to first.
    fn include(&mut self, span: Span, user: usize) {
        if self.span.is_empty() {
            *self = Self { span, last_use: user };
        } else {
            self.span = self.span.start.min(span.start)..self.span.end.max(span.end);
        }
    }
}

/// A span of `frames`, where each channel has `count` values in a row. Beyond them it is zero.
fn excerpt(frames: &[f32], count: usize, span: &Span) -> Signal {
    let values = span.clone().flat_map(|time| {
        let channels = frames.chunks_exact(count);
        channels.map(move |channel| channel.get(time as usize).copied().unwrap_or(0.0))
    });
    Signal { start: span.start, channels: frames.len() / count, values: values.collect() }
}
