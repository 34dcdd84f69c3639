//! The layers that BERT's relatives and Whisper are made of, as the first transformer had them:
//! LayerNorm, biases, and keys and values for every head.
//!
//! ```text
//! x = after(x + output(attention(q, k, v)))        q, k, v from before(x)
//! x = after(x + down(activation(gate) · up))       gate, up from before(x)
//! ```
//!
//! BERT has only the norms `after`, and the others only those `before`. ModernBERT alone has `up`.

mod load;
mod pages;
mod stack;

use nearside_kernels::{Activation, Weights, activate, gate, layer_norm};

pub(crate) use self::load::Loader;
pub(crate) use self::pages::Pages;
pub(crate) use self::stack::{Block, Stack, TILE_ROWS};
use crate::linear::{Linear, add};

pub(crate) struct LayerNorm {
    weight: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl LayerNorm {
    pub(crate) fn apply(&self, weights: &Weights, rows: &mut [f32]) {
        layer_norm(weights.processor(), rows, [&self.weight, &self.bias], self.epsilon);
    }
}

/// Where the norm of one half of a layer is.
pub(crate) enum Residual {
    Bare,
    NormBefore(LayerNorm),
    NormAfter(LayerNorm),
}

impl Residual {
    /// What the half works on.
    pub(crate) fn enter(&self, weights: &Weights, hidden: &[f32]) -> Vec<f32> {
        let mut rows = hidden.to_vec();
        if let Self::NormBefore(norm) = self {
            norm.apply(weights, &mut rows);
        }
        rows
    }

    fn leave(&self, weights: &Weights, hidden: &mut [f32], terms: &[f32]) {
        add(hidden, terms);
        if let Self::NormAfter(norm) = self {
            norm.apply(weights, hidden);
        }
    }
}

pub(crate) struct Attention {
    pub(crate) residual: Residual,
    /// For the queries, the keys and the values.
    pub(crate) inputs: [Linear; 3],
    pub(crate) output: Linear,
}

impl Attention {
    /// Makes the queries, the keys and the values.
    pub(crate) fn project(&self, weights: &Weights, hidden: &[f32], outputs: &mut [Vec<f32>; 3]) {
        let rows = self.residual.enter(weights, hidden);
        let input = self.inputs[0].input(weights, &rows);
        for (linear, output) in self.inputs.iter().zip(outputs) {
            linear.apply(weights, &input, output);
        }
    }

    /// Adds what the queries have attended to.
    pub(crate) fn finish(&self, weights: &Weights, attended: &[f32], hidden: &mut [f32]) {
        self.residual.leave(weights, hidden, &self.output.of(weights, attended));
    }
}

pub(crate) struct FeedForward {
    pub(crate) residual: Residual,
    pub(crate) activation: Activation,
    pub(crate) gate: Linear,
    pub(crate) up: Option<Linear>,
    pub(crate) down: Linear,
}

impl FeedForward {
    pub(crate) fn apply(&self, weights: &Weights, hidden: &mut [f32]) {
        let (rows, processor) = (self.residual.enter(weights, hidden), weights.processor());
        let (input, mut gates) = (self.gate.input(weights, &rows), Vec::new());
        self.gate.apply(weights, &input, &mut gates);
        if let Some(up) = &self.up {
            let mut ups = Vec::new();
            up.apply(weights, &input, &mut ups);
            gate(processor, self.activation, &mut gates, &ups);
        } else {
            activate(processor, self.activation, &mut gates);
        }
        self.residual.leave(weights, hidden, &self.down.of(weights, &gates));
    }
}

/// The activation that `config.json` names. GELU's two forms differ by less than 0.0005, which is
/// far less than rounding to 8 bits does.
pub(crate) fn activation(name: &str) -> Result<Activation, String> {
    match name {
        "gelu" | "gelu_new" | "gelu_pytorch_tanh" => Ok(Activation::Gelu),
        "silu" | "swish" => Ok(Activation::Silu),
        _ => Err(format!("the activation {name:?} is not supported")),
    }
}

/// Refuses sizes that no model has, by their names in `config.json`.
pub(crate) fn check_sizes(
    sizes: &[(&str, usize)],
    width: usize,
    heads: usize,
) -> Result<(), String> {
    const MOST: usize = 1 << 24;
    match sizes.iter().find(|(_, size)| !(1..=MOST).contains(size)) {
        Some((name, _)) => Err(format!("{name} must be from 1 to {MOST}")),
        None if width.is_multiple_of(2 * heads) => Ok(()),
        None => Err(format!("a width of {width} can't be divided among {heads} heads")),
    }
}
