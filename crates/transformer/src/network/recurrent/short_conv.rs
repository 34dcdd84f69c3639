//! LFM2's gated short convolution, `c · convolution(b · x)`. Its state is only the last few inputs.

use nearside_kernels::Input;

use super::convolution::Convolution;
use crate::Error;
use crate::linear::Linear;
use crate::network::batch::Batch;
use crate::network::load::Loader;

pub(in crate::network) struct ShortConv {
    /// For `b`, `c` and `x`.
    inputs: [Linear; 3],
    convolution: Convolution,
}

impl ShortConv {
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<Self, Error> {
        let hidden = loader.model.hidden;
        Ok(Self {
            inputs: loader.stacked("shortconv.in_proj", [hidden; 3], hidden)?,
            convolution: Convolution::load(loader, "shortconv.conv")?,
        })
    }

    pub(super) fn apply(
        &self,
        batch: &mut Batch<'_, '_>,
        layer: usize,
        input: &Input<'_>,
    ) -> Vec<f32> {
        let [b, c, mut x] = Linear::all(&self.inputs, batch.weights, input);
        x.iter_mut().zip(b).for_each(|(x, b)| *x *= b);
        self.convolution.apply(batch, layer, &mut x);
        x.iter_mut().zip(c).for_each(|(x, c)| *x *= c);
        x
    }
}
