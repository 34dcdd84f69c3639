//! A matrix with a bias, which every kind of layer is made of.

use nearside_kernels::{Input, Matrix, Weights};
use rayon::prelude::*;

pub(crate) struct Linear {
    pub(crate) matrix: Matrix,
    pub(crate) bias: Option<Vec<f32>>,
}

impl Linear {
    pub(crate) fn apply(&self, weights: &Weights, input: &Input<'_>, output: &mut Vec<f32>) {
        weights.multiply(&self.matrix, input, output);
        if let Some(bias) = &self.bias {
            output.chunks_exact_mut(bias.len()).for_each(|row| add(row, bias));
        }
    }

    /// Applies several to one input, side by side.
    pub(crate) fn all<const N: usize>(
        all: &[Self; N],
        weights: &Weights,
        input: &Input<'_>,
    ) -> [Vec<f32>; N] {
        let mut outputs = [const { Vec::new() }; N];
        outputs.par_iter_mut().zip(all).for_each(|(output, it)| it.apply(weights, input, output));
        outputs
    }

    /// For rows that no other matrix is applied to.
    pub(crate) fn of(&self, weights: &Weights, rows: &[f32]) -> Vec<f32> {
        let mut output = Vec::new();
        self.apply(weights, &self.input(weights, rows), &mut output);
        output
    }

    pub(crate) fn input<'a>(&self, weights: &Weights, rows: &'a [f32]) -> Input<'a> {
        Input::new(weights.processor(), rows, self.matrix.columns())
    }
}

pub(crate) fn add(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
