//! Sound into the log-mel spectrogram that Whisper was trained on.
//!
//! The Fourier transform is a matrix product here. On our kernels that takes a few hundredths of the
//! encoder's time, which an FFT library would not win back by what it adds to the build.

use std::f64::consts::TAU;

use nearside_kernels::Weights;
use rayon::prelude::*;

use crate::Quantization;
use crate::block::{Loader, TILE_ROWS};
use crate::linear::Linear;

/// The samples in a second.
pub const SAMPLE_RATE: usize = 16_000;
/// The samples that the model hears at a time.
pub const WINDOW_SAMPLES: usize = 30 * SAMPLE_RATE;
/// The encoder's positions. Each stands for two spectra, and for one step of the timestamps.
pub(super) const FRAMES: usize = SPECTRA / 2;
pub(super) const FRAME_SAMPLES: usize = 2 * HOP;

const HOP: usize = 160;
const SPECTRA: usize = WINDOW_SAMPLES / HOP;
const LENGTH: usize = 400;
const FREQUENCIES: usize = LENGTH / 2 + 1;
/// The logarithm of the least power, and the most by which one may lie below the window's highest.
const SILENCE: f32 = -10.0;
const RANGE: f32 = 8.0;

/// How many of a window's frames have sound.
pub(super) fn frames(samples: usize) -> usize {
    samples.div_ceil(FRAME_SAMPLES).clamp(1, FRAMES)
}

pub(super) struct Mel {
    /// For each frequency a cosine and a sine, under a Hann window.
    fourier: Linear,
    filters: Linear,
    pub(super) bins: usize,
}

impl Mel {
    pub(super) fn new(loader: &mut Loader<'_>, bins: usize) -> Self {
        let fourier =
            loader.matrix([2 * FREQUENCIES, LENGTH], Quantization::F32, |row, numbers| {
                for (at, number) in numbers.iter_mut().enumerate() {
                    let turn = TAU * at as f64 / LENGTH as f64;
                    let (sin, cos) = (turn * (row / 2) as f64).sin_cos();
                    *number =
                        ((1.0 - turn.cos()) / 2.0 * if row % 2 == 0 { cos } else { sin }) as f32;
                }
            });
        // Triangles of equal area, whose corners are evenly spaced on the mel scale.
        let corner = |index: usize| hertz(index as f64 / (bins + 1) as f64);
        let filters = loader.matrix([bins, FREQUENCIES], Quantization::F32, |row, numbers| {
            let [low, peak, high] = [row, row + 1, row + 2].map(corner);
            for (at, number) in numbers.iter_mut().enumerate() {
                let frequency = (at * SAMPLE_RATE) as f64 / LENGTH as f64;
                let height =
                    ((frequency - low) / (peak - low)).min((high - frequency) / (high - peak));
                *number = (height.max(0.0) * 2.0 / (high - low)) as f32;
            }
        });
        let [fourier, filters] = [fourier, filters].map(|matrix| Linear { matrix, bias: None });
        Self { fourier, filters, bins }
    }

    /// A row for each of a whole window's spectra. What follows the samples is silence.
    pub(super) fn spectrogram(&self, weights: &Weights, samples: &[f32]) -> Vec<f32> {
        assert!(samples.len() <= WINDOW_SAMPLES, "the samples fit a window");
        // A spectrum is centred on its hop, and the window is mirrored at both ends.
        let sample = |shifted: usize| {
            let at = shifted.abs_diff(LENGTH / 2);
            samples.get(at.min(2 * (WINDOW_SAMPLES - 1) - at)).copied().unwrap_or(0.0)
        };
        let sounding = SPECTRA.min((samples.len() + LENGTH / 2).div_ceil(HOP));
        let mut rows = vec![SILENCE; SPECTRA * self.bins];
        let tiles = rows[..sounding * self.bins].par_chunks_mut(TILE_ROWS * self.bins);
        tiles.enumerate().for_each(|(tile, rows)| {
            let starts = (tile * TILE_ROWS..).take(rows.len() / self.bins).map(|row| row * HOP);
            let slices =
                Vec::from_iter(starts.flat_map(|start| (start..start + LENGTH).map(sample)));
            let waves = self.fourier.of(weights, &slices);
            let powers =
                Vec::from_iter(waves.as_chunks().0.iter().map(|[cos, sin]| cos * cos + sin * sin));
            for (number, power) in rows.iter_mut().zip(self.filters.of(weights, &powers)) {
                *number = power.log10().max(SILENCE);
            }
        });
        let floor = rows.iter().copied().fold(SILENCE, f32::max) - RANGE;
        rows.iter_mut().for_each(|number| *number = (number.max(floor) + 4.0) / 4.0);
        rows
    }
}

/// The frequency at a share of the way up Slaney's mel scale, to half the sample rate. The scale is
/// linear up to 15 mel, which is 1 kHz, and above that every 27 mel are a factor of 6.4.
fn hertz(share: f64) -> f64 {
    let mel = share * (15.0 + 27.0 * (SAMPLE_RATE as f64 / 2000.0).log(6.4));
    1000.0 * if mel < 15.0 { mel / 15.0 } else { 6.4_f64.powf((mel - 15.0) / 27.0) }
}
