//! Takes layers straight from safetensors files, and quantizes them on the way. These models are
//! small enough for that to take a moment, so nothing converted is kept.

use std::path::{Path, PathBuf};

use nearside_kernels::{Format, Matrix, Processor, Weights};

use super::LayerNorm;
use crate::checkpoint::weights::Weights as Tensors;
use crate::linear::Linear;
use crate::{Error, Quantization};

/// A tensor is cut into at most this many matrices, each of which is padded.
const MAX_PARTS: usize = 3;
/// For the matrices that are computed, and not read.
const SPARE_BYTES: usize = 4 << 20;

pub(crate) struct Loader<'a> {
    pub(crate) tensors: Tensors<'a>,
    pub(crate) quantization: Quantization,
    epsilon: f32,
    weights: Weights,
}

impl<'a> Loader<'a> {
    /// `epsilon` is that of the norms.
    pub(crate) fn new(
        folder: &'a Path,
        shards: &'a [PathBuf],
        quantization: Quantization,
        epsilon: f32,
    ) -> Result<Self, Error> {
        let tensors = Tensors::open(folder, shards)?;
        let room = |shape: &[usize]| match shape {
            [rows, columns @ ..] if !columns.is_empty() => {
                let bytes = |rows| Matrix::bytes(Format::F32, rows, columns.iter().product());
                bytes(*rows).saturating_add(bytes(1).saturating_mul(MAX_PARTS))
            }
            _ => 0,
        };
        let bytes = tensors.shapes().map(room).fold(SPARE_BYTES, usize::saturating_add);
        let weights = Weights::new(Processor::best(), bytes).map_err(|error| {
            Error::in_file(folder, format!("the weights do not fit in memory: {error}"))
        })?;
        Ok(Self { tensors, quantization, epsilon, weights })
    }

    pub(crate) fn finish(self) -> Weights {
        self.weights
    }

    pub(crate) fn linear(&mut self, name: &str, shape: [usize; 2]) -> Result<Linear, Error> {
        self.stacked(name, shape).map(|[linear]| linear)
    }

    /// Cuts one tensor, and its bias if it has one, into matrices of this shape.
    pub(crate) fn stacked<const N: usize>(
        &mut self,
        name: &str,
        [rows, columns]: [usize; 2],
    ) -> Result<[Linear; N], Error> {
        let tensor = self.tensors.read(&format!("{name}.weight"), &[N * rows, columns])?;
        let bias = self.bias(name, N * rows)?;
        Ok(std::array::from_fn(|part| Linear {
            matrix: self.matrix([rows, columns], self.quantization, |row, numbers| {
                tensor.widen((part * rows + row) * columns, numbers);
            }),
            bias: bias.as_ref().map(|bias| bias[part * rows..][..rows].to_vec()),
        }))
    }

    /// A convolution, as a matrix whose input is the channels of its first tap, then of the next.
    pub(crate) fn convolution(
        &mut self,
        name: &str,
        shape @ [outputs, inputs, taps]: [usize; 3],
    ) -> Result<Linear, Error> {
        let all = self.numbers(&format!("{name}.weight"), &shape)?;
        let matrix = self.matrix([outputs, taps * inputs], self.quantization, |row, numbers| {
            for (at, number) in numbers.iter_mut().enumerate() {
                *number = all[(row * inputs + at % inputs) * taps + at / inputs];
            }
        });
        Ok(Linear { matrix, bias: self.bias(name, outputs)? })
    }

    /// Adds a matrix whose rows `fill` writes.
    pub(crate) fn matrix(
        &mut self,
        shape @ [_, columns]: [usize; 2],
        quantization: Quantization,
        fill: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Matrix {
        let encoding = quantization.of_matrix(shape);
        let row_bytes = encoding.format().bytes(columns);
        let encode = |offset: usize, bytes: &mut [u8]| {
            let mut numbers = vec![0.0; columns];
            bytes.fill(0);
            for (row, bytes) in (offset / row_bytes..).zip(bytes.chunks_exact_mut(row_bytes)) {
                fill(row, &mut numbers);
                encoding.encode(&numbers, bytes);
            }
            Ok(())
        };
        self.weights.add(encoding.format(), shape, encode).expect("encoding does not fail")
    }

    pub(crate) fn norm(&self, name: &str, size: usize) -> Result<LayerNorm, Error> {
        // The first BERT models were saved with TensorFlow's names.
        let (weight, bias) = if self.tensors.has(&format!("{name}.gamma")) {
            let named = |part| self.numbers(&format!("{name}.{part}"), &[size]);
            (named("gamma")?, Some(named("beta")?))
        } else {
            (self.numbers(&format!("{name}.weight"), &[size])?, self.bias(name, size)?)
        };
        Ok(LayerNorm { weight, bias: bias.unwrap_or(vec![0.0; size]), epsilon: self.epsilon })
    }

    pub(crate) fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        let tensor = self.tensors.read(name, shape)?;
        let mut numbers = vec![0.0; shape.iter().product()];
        tensor.widen(0, &mut numbers);
        Ok(numbers)
    }

    fn bias(&self, name: &str, size: usize) -> Result<Option<Vec<f32>>, Error> {
        let name = format!("{name}.bias");
        self.tensors.has(&name).then(|| self.numbers(&name, &[size])).transpose()
    }
}
