//! A matrix of weights, in the form that this processor multiplies fastest.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod float;

use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor, ggml_file};
use candle_core::{Device, Module, Tensor};

use self::float::Floats;
use crate::gguf::Stored;
use crate::{Error, Token};

/// A way of storing a matrix, with the arithmetic that goes with it.
trait Kernel: Send + Sync {
    /// These rows, one after another.
    fn rows(&self, rows: &[Token]) -> Result<Vec<f32>, Error>;

    /// The product with each token's input, one token after another.
    fn multiply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error>;
}

pub(crate) struct Matrix(Box<dyn Kernel>);

impl Matrix {
    /// `bytes` has whole rows, as GGUF stores them.
    pub(crate) fn new(
        kind: GgmlDType,
        bytes: &[u8],
        rows: usize,
        columns: usize,
    ) -> Result<Self, Error> {
        #[cfg(target_arch = "x86_64")]
        if let Some(packed) = avx2::pack(kind, bytes, rows, columns) {
            return Ok(Self(packed));
        }
        Ok(Self(match Floats::new(kind, bytes, columns) {
            Some(floats) => Box::new(floats),
            None => Box::new(Portable::new(kind, bytes, rows, columns)?),
        }))
    }

    pub(crate) fn rows(&self, tokens: &[Token]) -> Result<Vec<f32>, Error> {
        self.0.rows(tokens)
    }

    pub(crate) fn multiply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        self.0.multiply(inputs)
    }
}

/// The numbers of a vector.
pub(crate) fn dequantize(stored: &Stored, size: usize) -> Result<Vec<f32>, Error> {
    Matrix::new(stored.kind, &stored.bytes, 1, size)?.rows(&[0])
}

/// candle's kernels, for the processors and types that have none of ours.
struct Portable {
    weights: QMatMul,
    columns: usize,
}

impl Portable {
    fn new(kind: GgmlDType, bytes: &[u8], rows: usize, columns: usize) -> Result<Self, Error> {
        let tensor: QTensor =
            ggml_file::qtensor_from_ggml(kind, bytes, vec![rows, columns], &Device::Cpu)
                .map_err(Error::failed)?;
        Ok(Self { weights: QMatMul::QTensor(Arc::new(tensor)), columns })
    }
}

impl Kernel for Portable {
    fn rows(&self, rows: &[Token]) -> Result<Vec<f32>, Error> {
        let picked =
            || self.weights.embedding(&Tensor::new(rows, &Device::Cpu)?)?.flatten_all()?.to_vec1();
        picked().map_err(Error::failed)
    }

    fn multiply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        let product = || {
            let inputs = Tensor::from_slice(inputs, ((), self.columns), &Device::Cpu)?;
            self.weights.forward(&inputs)?.flatten_all()?.to_vec1()
        };
        product().map_err(Error::failed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The plain product of the weights as candle decodes them is the reference.
    #[test]
    fn every_kernel_agrees_with_plain_arithmetic_and_with_itself() {
        use GgmlDType::{BF16, F16, F32, Q2K, Q3K, Q4_0, Q4_1, Q4K, Q5_0, Q5_1, Q5K, Q6K, Q8_0};
        let mut random = fastrand::Rng::with_seed(1);
        for kind in [F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1, Q2K, Q3K, Q4K, Q5K, Q6K] {
            for (rows, blocks, tokens) in [(1, 1, 1), (13, 3, 7), (300, 5, 9)] {
                let columns = blocks * kind.block_size().max(7);
                let mut numbers =
                    |count| (0..count).map(|_| random.f32() - 0.4).collect::<Vec<_>>();
                let weights =
                    Tensor::from_vec(numbers(rows * columns), (rows, columns), &Device::Cpu);
                let stored = QTensor::quantize(&weights.unwrap(), kind).unwrap();
                let exact: Vec<Vec<f32>> =
                    stored.dequantize(&Device::Cpu).unwrap().to_vec2().unwrap();
                let matrix = Matrix::new(kind, &stored.data().unwrap(), rows, columns).unwrap();
                let close = |actual: &[f32], expected: &[f32], within: f32| {
                    assert_eq!(actual.len(), expected.len(), "{kind:?}");
                    for (actual, expected) in actual.iter().zip(expected) {
                        assert!(
                            (actual - expected).abs() <= within,
                            "{kind:?}: {actual} for {expected}"
                        );
                    }
                };
                let picked = matrix.rows(&[rows as Token - 1, 0]).unwrap();
                close(&picked, &[&exact[rows - 1][..], &exact[0]].concat(), 1e-6);

                let mut inputs = numbers(tokens * columns);
                inputs[columns * (tokens / 2)..][..columns.min(16 * tokens.min(2))].fill(0.0);
                let dot =
                    |input: &[f32], row: &[f32]| input.iter().zip(row).map(|(x, w)| x * w).sum();
                let expected = inputs
                    .chunks(columns)
                    .flat_map(|input| exact.iter().map(move |row| dot(input, row)));
                let together = matrix.multiply(&inputs).unwrap();
                // Quantized kernels round their inputs to 8 bits.
                let rounding = if kind.block_size() == 1 { 1e-5 } else { 2.5e-3 };
                close(
                    &together,
                    &expected.collect::<Vec<f32>>(),
                    rounding * (columns as f32).sqrt(),
                );
                if cfg!(target_arch = "x86_64") {
                    let apart =
                        inputs.chunks(columns).flat_map(|input| matrix.multiply(input).unwrap());
                    assert_eq!(apart.collect::<Vec<_>>(), together, "{kind:?}");
                }
            }
        }
    }
}
