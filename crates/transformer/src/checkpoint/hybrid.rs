//! What `config.json` says of recurrent layers and of experts.

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::description::{Mixture, Recurrence};
use crate::family::{Family, Fusion, RecurrentKind, ends_period};

/// The fields of all families, as written. One that is left out has the default of `transformers`.
#[derive(Deserialize)]
pub(super) struct HybridFields {
    #[serde(rename = "conv_L_cache")]
    conv_taps: Option<u32>,
    conv_bias: Option<bool>,
    full_attn_idxs: Option<Vec<usize>>,

    mamba_n_heads: Option<u32>,
    mamba_n_groups: Option<u32>,
    mamba_d_state: Option<u32>,
    mamba_d_conv: Option<u32>,
    mamba_expand: Option<u32>,
    mamba_conv_bias: Option<bool>,
    mamba_proj_bias: Option<bool>,
    time_step_limit: Option<(f64, Bound)>,

    linear_conv_kernel_dim: Option<u32>,
    linear_key_head_dim: Option<u32>,
    linear_value_head_dim: Option<u32>,
    linear_num_key_heads: Option<u32>,
    linear_num_value_heads: Option<u32>,
    full_attention_interval: Option<usize>,

    num_experts: Option<u32>,
    num_local_experts: Option<u32>,
    num_experts_per_tok: Option<u32>,
    moe_intermediate_size: Option<u32>,
    norm_topk_prob: Option<bool>,
    decoder_sparse_step: Option<usize>,
    mlp_only_layers: Option<Vec<usize>>,
}

/// JSON has no infinity, so that is written as an object.
#[derive(Deserialize)]
#[serde(untagged)]
enum Bound {
    Finite(#[expect(dead_code, reason = "it is only refused")] f64),
    Infinite(IgnoredAny),
}

fn or(size: Option<u32>, default: u32) -> usize {
    size.unwrap_or(default) as usize
}

impl HybridFields {
    pub(super) fn limits_time_steps(&self) -> bool {
        self.time_step_limit
            .as_ref()
            .is_some_and(|it| it.0 > 0.0 || matches!(it.1, Bound::Finite(_)))
    }

    /// Whether the projections of a recurrent layer have biases, and whether its convolution has.
    pub(super) fn biases(&self, family: &Family) -> [bool; 2] {
        match family.recurrent {
            Some(RecurrentKind::ShortConv) => [self.conv_bias == Some(true); 2],
            Some(RecurrentKind::Mamba) => {
                [self.mamba_proj_bias == Some(true), self.mamba_conv_bias != Some(false)]
            }
            Some(RecurrentKind::DeltaNet) | None => [false; 2],
        }
    }

    /// For a file with no `layer_types`.
    pub(super) fn is_recurrent(&self, family: &Family, index: usize) -> bool {
        match family.recurrent {
            Some(RecurrentKind::ShortConv) => {
                self.full_attn_idxs.as_ref().is_some_and(|all| !all.contains(&index))
            }
            Some(RecurrentKind::Mamba) => true,
            Some(RecurrentKind::DeltaNet) => {
                !ends_period(index, self.full_attention_interval.unwrap_or(4))
            }
            None => false,
        }
    }

    pub(super) fn recurrence(&self, kind: RecurrentKind, hidden: usize) -> Recurrence {
        match kind {
            RecurrentKind::ShortConv => Recurrence::short_conv(or(self.conv_taps, 3), hidden),
            RecurrentKind::Mamba => {
                let heads = or(self.mamba_n_heads, 128);
                Recurrence {
                    kind,
                    taps: or(self.mamba_d_conv, 4),
                    heads,
                    groups: or(self.mamba_n_groups, 1),
                    key_size: or(self.mamba_d_state, 256),
                    value_size: or(self.mamba_expand, 2).saturating_mul(hidden) / heads.max(1),
                }
            }
            RecurrentKind::DeltaNet => Recurrence {
                kind,
                taps: or(self.linear_conv_kernel_dim, 4),
                heads: or(self.linear_num_value_heads, 32),
                groups: or(self.linear_num_key_heads, 16),
                key_size: or(self.linear_key_head_dim, 128),
                value_size: or(self.linear_value_head_dim, 128),
            },
        }
    }

    pub(super) fn names_experts(&self) -> bool {
        self.num_experts.or(self.num_local_experts).is_some_and(|count| count > 0)
    }

    /// `intermediate` is `intermediate_size`, which for Granite is that of an expert.
    pub(super) fn mixture(&self, family: &Family, intermediate: usize) -> Option<Mixture> {
        let count = self.num_experts.or(self.num_local_experts);
        let mixture = if family.fusion == Fusion::SharedMlp {
            let (experts, used) = (or(count, 8), or(self.num_experts_per_tok, 2));
            Mixture { experts, used, width: intermediate, normalizes: true }
        } else {
            Mixture {
                experts: or(count, 128),
                used: or(self.num_experts_per_tok, 8),
                width: or(self.moe_intermediate_size, 768),
                normalizes: self.norm_topk_prob == Some(true),
            }
        };
        Some(mixture).filter(|it| family.has_experts && it.experts > 0)
    }

    /// Whether a layer of a model with experts has none.
    pub(super) fn is_dense(&self, index: usize) -> bool {
        self.mlp_only_layers.iter().flatten().any(|&it| it == index)
            || !ends_period(index, self.decoder_sparse_step.unwrap_or(1))
    }
}
