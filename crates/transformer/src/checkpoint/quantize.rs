//! Rounding weights to GGUF's block types, whose layouts `nearside-kernels` describes.
//!
//! A block's weights become `scale · level − minimum`. For the K types, the grid that spans a group's
//! extremes is seldom the best, so a few are tried, and each is refitted by least squares to the levels
//! that it gives. Large weights count for more in that, as they do in the model's output. The groups'
//! factors are then rounded in their turn, and the levels are chosen again for what came of them.

use std::array;

use half::f16;
use nearside_kernels::Format;

/// The types that a checkpoint can be converted to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    F32,
    Q8_0,
    Q4_1,
    Q4K,
    Q6K,
}

impl Encoding {
    pub(crate) fn format(self) -> Format {
        match self {
            Self::F32 => Format::F32,
            Self::Q8_0 => Format::Q8_0,
            Self::Q4_1 => Format::Q4_1,
            Self::Q4K => Format::Q4K,
            Self::Q6K => Format::Q6K,
        }
    }

    /// `numbers` has whole blocks, and `bytes` has zeros where they go.
    pub(crate) fn encode(self, numbers: &[f32], bytes: &mut [u8]) {
        fn blocks<const N: usize, const B: usize>(
            numbers: &[f32],
            bytes: &mut [u8],
            encode: impl Fn(&[f32; N], &mut [u8; B]),
        ) {
            let pairs = numbers.as_chunks().0.iter().zip(bytes.as_chunks_mut().0);
            pairs.for_each(|(numbers, bytes)| encode(numbers, bytes));
        }
        match self {
            Self::F32 => blocks(numbers, bytes, |[number], bytes| *bytes = number.to_le_bytes()),
            Self::Q8_0 => blocks(numbers, bytes, q8_0),
            Self::Q4_1 => blocks(numbers, bytes, q4_1),
            Self::Q4K => blocks(numbers, bytes, q4_k),
            Self::Q6K => blocks(numbers, bytes, q6_k),
        }
    }
}

fn q8_0(numbers: &[f32; 32], bytes: &mut [u8; 34]) {
    let scale = extreme(numbers).abs() / 127.0;
    bytes[..2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
    let inverse = reciprocal(scale);
    for (byte, number) in bytes[2..].iter_mut().zip(numbers) {
        // Halves go away from zero, as in llama.cpp, so that both write the same file.
        let scaled = number * inverse;
        *byte = ((scaled + 0.5_f32.next_down().copysign(scaled)) as i8).cast_unsigned();
    }
}

fn q4_1(numbers: &[f32; 32], bytes: &mut [u8; 20]) {
    let Grid { scale, minimum } = fit_with_minimum(numbers);
    let grid = Grid {
        scale: store_half(scale, &mut bytes[..2]),
        minimum: -store_half(-minimum, &mut bytes[2..4]),
    };
    let levels = grid.levels(numbers, 15.0);
    for (at, byte) in bytes[4..].iter_mut().enumerate() {
        *byte = levels[at] as u8 | (levels[at + 16] as u8) << 4;
    }
}

fn q4_k(numbers: &[f32; 256], bytes: &mut [u8; 144]) {
    let groups = numbers.as_chunks::<32>().0;
    let grids: [Grid; 8] = array::from_fn(|group| fit_with_minimum(&groups[group]));
    let mut six_bits = |factors: [f32; 8], at: usize| {
        let unit = store_half(extreme(&factors) / 63.0, &mut bytes[at..at + 2]);
        (unit, Grid { scale: unit, minimum: 0.0 }.levels(&factors, 63.0).map(|it| it as u8))
    };
    let (scale_unit, scales) = six_bits(grids.map(|grid| grid.scale), 0);
    let (minimum_unit, minimums) = six_bits(grids.map(|grid| grid.minimum), 2);
    for at in 0..4 {
        bytes[4 + at] = scales[at] | scales[at + 4] >> 4 << 6;
        bytes[8 + at] = minimums[at] | minimums[at + 4] >> 4 << 6;
        bytes[12 + at] = scales[at + 4] & 15 | (minimums[at + 4] & 15) << 4;
    }
    for (group, numbers) in groups.iter().enumerate() {
        let grid = Grid {
            scale: scale_unit * f32::from(scales[group]),
            minimum: minimum_unit * f32::from(minimums[group]),
        };
        for (byte, level) in bytes[16 + group / 2 * 32..].iter_mut().zip(grid.levels(numbers, 15.0))
        {
            *byte |= (level as u8) << (group % 2 * 4);
        }
    }
}

fn q6_k(numbers: &[f32; 256], bytes: &mut [u8; 210]) {
    let groups = numbers.as_chunks::<16>().0;
    let scales: [f32; 16] = array::from_fn(|group| fit_centred(&groups[group]));
    let unit = store_half(extreme(&scales) / -128.0, &mut bytes[208..]);
    let scales = Grid::centred(unit, 128.0).levels(&scales, 255.0).map(|it| it - 128.0);
    for (group, (numbers, scale)) in groups.iter().zip(scales).enumerate() {
        bytes[192 + group] = (scale as i8).cast_unsigned();
        let (half, quarter, start) = (group / 8, group % 8 / 2, group % 2 * 16);
        for (at, level) in (start..).zip(Grid::centred(unit * scale, 32.0).levels(numbers, 63.0)) {
            bytes[half * 64 + quarter % 2 * 32 + at] |= (level as u8 & 15) << (quarter / 2 * 4);
            bytes[128 + half * 32 + at] |= level as u8 >> 4 << (quarter * 2);
        }
    }
}

#[derive(Clone, Copy)]
struct Grid {
    scale: f32,
    minimum: f32,
}

impl Grid {
    /// The grid whose level `middle` is zero.
    fn centred(scale: f32, middle: f32) -> Self {
        Self { scale, minimum: scale * middle }
    }

    /// The nearest level for each number, from 0 to `top`.
    fn levels<const N: usize>(self, numbers: &[f32; N], top: f32) -> [f32; N] {
        /// A float this large has no fraction, so adding it rounds.
        const WHOLE: f32 = (1 << 23) as f32;
        let inverse = reciprocal(self.scale);
        numbers.map(|number| ((number + self.minimum) * inverse).clamp(0.0, top) + WHOLE - WHOLE)
    }
}

/// A grid of 16 levels whose minimum is not negative, since Q4_K can't store one that is.
fn fit_with_minimum(numbers: &[f32; 32]) -> Grid {
    let (low, high) =
        numbers.iter().fold((0.0, f32::MIN), |(low, high), &it| (it.min(low), it.max(high)));
    let typical = (sum::<32>(|at| numbers[at] * numbers[at]) / 32.0).sqrt();
    let weights = numbers.map(|number| typical + number.abs());
    let (w, wx) = (sum::<32>(|at| weights[at]), sum::<32>(|at| weights[at] * numbers[at]));
    let mut best = (Grid { scale: (high - low) / 15.0, minimum: -low }, f32::MIN);
    for steps in [15.0, 14.2, 14.6, 15.4, 15.8, 14.0, 14.4, 14.8, 15.2, 15.6, 16.0] {
        let levels = Grid { scale: (high - low) / steps, minimum: -low }.levels(numbers, 15.0);
        let weighted: [f32; 32] = array::from_fn(|at| weights[at] * levels[at]);
        let (wl, wll) = (sum::<32>(|at| weighted[at]), sum::<32>(|at| weighted[at] * levels[at]));
        let wlx = sum::<32>(|at| weighted[at] * numbers[at]);
        let minimum = ((wl * wlx - wll * wx) * reciprocal(w * wll - wl * wl)).max(0.0);
        let scale = (wlx + minimum * wl) * reciprocal(wll);
        // At the optimum, the error is a constant less this.
        let explained = scale * wlx - minimum * wx;
        if explained > best.1 && scale > 0.0 {
            best = (Grid { scale, minimum }, explained);
        }
    }
    best.0
}

/// The scale of a grid from −32 to 31. Its sign gives the extreme number the longer side.
fn fit_centred(numbers: &[f32; 16]) -> f32 {
    let (extreme, mut best) = (extreme(numbers), (0.0, 0.0));
    for steps in [32.0, 31.1, 31.4, 31.7, 32.3, 32.6, 32.9] {
        let levels =
            Grid::centred(-extreme / steps, 32.0).levels(numbers, 63.0).map(|it| it - 32.0);
        let (lx, ll) =
            (sum::<16>(|at| levels[at] * numbers[at]), sum::<16>(|at| levels[at] * levels[at]));
        let scale = lx * reciprocal(ll);
        if scale * lx > best.1 {
            best = (scale, scale * lx);
        }
    }
    best.0
}

/// A sum in eight parts, which the compiler can keep in vector registers.
#[inline(always)]
fn sum<const N: usize>(term: impl Fn(usize) -> f32) -> f32 {
    let mut parts = [0.0; 8];
    for start in (0..N).step_by(8) {
        parts.iter_mut().enumerate().for_each(|(at, part)| *part += term(start + at));
    }
    (0..4).map(|at| parts[at] + parts[at + 4]).sum()
}

/// The number that is furthest from zero.
fn extreme(numbers: &[f32]) -> f32 {
    numbers
        .iter()
        .fold(0.0, |extreme: f32, &it| if it.abs() > extreme.abs() { it } else { extreme })
}

fn reciprocal(number: f32) -> f32 {
    if number.is_normal() { number.recip() } else { 0.0 }
}

/// Writes a number as `f16`, and returns what that makes of it.
fn store_half(number: f32, bytes: &mut [u8]) -> f32 {
    let half = f16::from_f32(number);
    bytes.copy_from_slice(&half.to_le_bytes());
    half.to_f32()
}

/// candle is an implementation of these types that shares nothing with ours.
#[cfg(test)]
mod tests {
    use candle_core::quantized::{GgmlDType, QTensor, ggml_file};
    use candle_core::{Device, Tensor};
    use nearside_kernels::{Matrix, Processor, Weights};

    use super::*;

    const SHAPE: [usize; 2] = [40, 512];

    /// Bell-shaped with outliers, as weights are, but for a few rows of odd cases.
    fn weights() -> Vec<f32> {
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = |at: usize| match at / SHAPE[1] {
            0 => 0.0,
            1 => 0.02,
            2 => -0.02,
            3 => random.f32() / 50.0,
            _ => {
                ((0..4).map(|_| random.f32()).sum::<f32>() - 2.0)
                    / if at.is_multiple_of(97) { 8.0 } else { 30.0 }
            }
        };
        (0..SHAPE[0] * SHAPE[1]).map(&mut draw).collect()
    }

    fn theirs(kind: GgmlDType) -> Vec<u8> {
        let tensor = Tensor::from_vec(weights(), &SHAPE, &Device::Cpu).unwrap();
        QTensor::quantize(&tensor, kind).unwrap().data().unwrap().into_owned()
    }

    fn decoded(kind: GgmlDType, bytes: &[u8]) -> Vec<f32> {
        let tensor =
            ggml_file::qtensor_from_ggml(kind, bytes, SHAPE.to_vec(), &Device::Cpu).unwrap();
        tensor.dequantize(&Device::Cpu).unwrap().flatten_all().unwrap().to_vec1().unwrap()
    }

    #[test]
    fn rounding_loses_no_more_than_candles() {
        let cases = [
            (Encoding::F32, GgmlDType::F32),
            (Encoding::Q8_0, GgmlDType::Q8_0),
            (Encoding::Q4_1, GgmlDType::Q4_1),
            (Encoding::Q4K, GgmlDType::Q4K),
            (Encoding::Q6K, GgmlDType::Q6K),
        ];
        for (encoding, kind) in cases {
            let mut ours = vec![0; encoding.format().bytes(weights().len())];
            encoding.encode(&weights(), &mut ours);
            let error = |bytes: &[u8]| -> f32 {
                decoded(kind, bytes).iter().zip(weights()).map(|(a, b)| (a - b).powi(2)).sum()
            };
            let (our_error, their_error) = (error(&ours), error(&theirs(kind)));
            println!("{encoding:?}: {our_error} against {their_error}");
            assert!(our_error <= their_error, "{encoding:?}");
            assert!(kind != GgmlDType::Q8_0 || ours == theirs(kind));
        }
    }

    #[test]
    fn the_kernels_read_each_type_as_candle_does() {
        use GgmlDType::{BF16, F16, F32, Q2K, Q3K, Q4_0, Q4_1, Q4K, Q5_0, Q5_1, Q5K, Q6K, Q8_0};
        let kinds = [F32, F16, Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2K, Q3K, Q4K, Q5K, Q6K, BF16];
        for ((format, _), kind) in Format::ALL.into_iter().zip(kinds) {
            let bytes = theirs(kind);
            let mut weights =
                Weights::new(Processor::best(), Matrix::bytes(format, SHAPE[0], SHAPE[1])).unwrap();
            let read = |at: usize, into: &mut [u8]| {
                into.copy_from_slice(&bytes[at..][..into.len()]);
                Ok(())
            };
            let (matrix, mut row) = (weights.add(format, SHAPE, read).unwrap(), [0.0; SHAPE[1]]);
            for (index, expected) in decoded(kind, &bytes).chunks(SHAPE[1]).enumerate() {
                weights.row(&matrix, index, &mut row);
                let is_close = row.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6);
                assert!(is_close, "{format:?}, row {index}");
            }
        }
    }
}
