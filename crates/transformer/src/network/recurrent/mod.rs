//! The layers that keep a state of a fixed size, in place of every token's keys and values. Each
//! kind is one module, and all begin with a short convolution.

mod convolution;
mod delta_net;
mod mamba;
mod short_conv;
mod state;

use nearside_kernels::Input;

use self::delta_net::DeltaNet;
use self::mamba::Mamba;
use self::short_conv::ShortConv;
use super::batch::Batch;
use super::load::Loader;
use crate::Error;
use crate::family::RecurrentKind;
use crate::linear::Linear;

pub(super) enum Recurrent {
    ShortConv(Box<ShortConv>),
    Mamba(Box<Mamba>),
    DeltaNet(Box<DeltaNet>),
}

impl Recurrent {
    /// Also returns the projection of its result.
    pub(super) fn load(loader: &mut Loader<'_>) -> Result<(Self, Linear), Error> {
        let (sizes, hidden) = (loader.model.recurrence(), loader.model.hidden);
        let (own, output) = match sizes.kind {
            RecurrentKind::ShortConv => {
                (Self::ShortConv(ShortConv::load(loader)?.into()), "shortconv.out_proj")
            }
            RecurrentKind::Mamba => (Self::Mamba(Mamba::load(loader)?.into()), "ssm_out"),
            RecurrentKind::DeltaNet => (Self::DeltaNet(DeltaNet::load(loader)?.into()), "ssm_out"),
        };
        Ok((own, loader.linear(output, [hidden, sizes.values()])?))
    }

    /// Takes each sequence's state through its tokens, and returns a row for each of them.
    pub(super) fn apply(
        &self,
        batch: &mut Batch<'_, '_>,
        layer: usize,
        input: &Input<'_>,
    ) -> Vec<f32> {
        match self {
            Self::ShortConv(it) => it.apply(batch, layer, input),
            Self::Mamba(it) => it.apply(batch, layer, input),
            Self::DeltaNet(it) => it.apply(batch, layer, input),
        }
    }
}
