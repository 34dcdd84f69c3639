//! A matrix of weights, in the form that this processor multiplies fastest.

use std::sync::Arc;

use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{Device, Module, Tensor};

#[cfg(target_arch = "x86_64")]
use super::avx2::Packed;
use crate::backend::Token;
use crate::error::Error;

pub(super) enum Matrix {
    #[cfg(target_arch = "x86_64")]
    Packed(Packed),
    Candle {
        weights: QMatMul,
        columns: usize,
    },
}

impl Matrix {
    pub(super) fn new(tensor: QTensor) -> Result<Self, Error> {
        #[cfg(target_arch = "x86_64")]
        if tensor.dtype() == candle_core::quantized::GgmlDType::Q8_0
            && let (rows, columns) = tensor.shape().dims2()?
            && let Some(packed) = Packed::new(&tensor.data()?, rows, columns)
        {
            return Ok(Self::Packed(packed));
        }
        Self::portable(tensor)
    }

    fn portable(tensor: QTensor) -> Result<Self, Error> {
        Ok(Self::Candle {
            columns: tensor.shape().dims2()?.1,
            weights: QMatMul::QTensor(Arc::new(tensor)),
        })
    }

    /// The rows of these tokens, one after another.
    pub(super) fn rows(&self, tokens: &[Token]) -> Result<Vec<f32>, Error> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Packed(packed) => {
                Ok(tokens.iter().flat_map(|&token| packed.row(token as usize)).collect())
            }
            Self::Candle { weights, .. } => Ok(weights
                .embedding(&Tensor::new(tokens, &Device::Cpu)?)?
                .flatten_all()?
                .to_vec1()?),
        }
    }

    /// The product with each token's input, one token after another.
    pub(super) fn multiply(&self, inputs: &[f32]) -> Result<Vec<f32>, Error> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Packed(packed) => Ok(packed.multiply(inputs)),
            Self::Candle { weights, columns } => {
                let inputs = Tensor::from_slice(inputs, ((), *columns), &Device::Cpu)?;
                Ok(weights.forward(&inputs)?.flatten_all()?.to_vec1()?)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use candle_core::quantized::GgmlDType;

    use super::*;

    #[test]
    fn the_fast_form_agrees_with_candle_and_with_itself() {
        let mut random = fastrand::Rng::with_seed(1);
        for (rows, columns, tokens) in [(1, 32, 1), (13, 96, 7), (300, 160, 9)] {
            let mut numbers = |count| (0..count).map(|_| random.f32() - 0.5).collect::<Vec<_>>();
            let weights =
                Tensor::from_vec(numbers(rows * columns), (rows, columns), &Device::Cpu).unwrap();
            let mut inputs = numbers(tokens * columns);
            inputs[columns * (tokens / 2)..][..16 * tokens.min(2)].fill(0.0);
            let [fast, portable] = [Matrix::new, Matrix::portable]
                .map(|form| form(QTensor::quantize(&weights, GgmlDType::Q8_0).unwrap()).unwrap());

            let picked = [rows as Token - 1, 0];
            assert_eq!(fast.rows(&picked).unwrap(), portable.rows(&picked).unwrap());
            let (together, expected) =
                (fast.multiply(&inputs).unwrap(), portable.multiply(&inputs).unwrap());
            assert_eq!(together.len(), expected.len());
            assert!(
                together
                    .iter()
                    .zip(expected)
                    .all(|(actual, expected)| (actual - expected).abs() < 5e-3)
            );
            if cfg!(target_arch = "x86_64") {
                let apart: Vec<_> = inputs
                    .chunks(columns)
                    .flat_map(|input| fast.multiply(input).unwrap())
                    .collect();
                assert_eq!(apart, together);
            }
        }
    }
}
