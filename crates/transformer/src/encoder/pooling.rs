//! What sentence-transformers does around the encoder: prompts before it, and pooling and
//! normalization after it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::Error;
use crate::checkpoint::files::{MODULES, POOLING, PROMPTS, read_json, read_optional};

/// What a model wants before a text. Most have none, and then these are empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompts {
    /// Before what is searched with.
    pub query: String,
    /// Before what is searched for.
    pub document: String,
    /// Before any other text.
    pub default: String,
}

#[derive(Default, Deserialize)]
struct PromptFields {
    prompts: Option<BTreeMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
}

impl Prompts {
    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let PromptFields { prompts, default_prompt_name } = read_optional(&folder.join(PROMPTS))?;
        let named = |name: &str| prompts.as_ref()?.get(name)?.clone().filter(|it| !it.is_empty());
        let default = default_prompt_name.as_deref().and_then(named).unwrap_or_default();
        let first =
            |names: &[&str]| names.iter().find_map(|name| named(name)).unwrap_or(default.clone());
        Ok(Self {
            query: first(&["query"]),
            document: first(&["document", "passage", "corpus"]),
            default,
        })
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Cls,
    Max,
    Mean,
    MeanSqrtLenTokens,
    Weightedmean,
    Lasttoken,
}

/// One vector of many.
pub(super) struct Pooling {
    /// Their results are joined.
    modes: Vec<Mode>,
    includes_prompt: bool,
    normalizes: bool,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    class: String,
    path: String,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a known mode of pooling, or a list of them")]
enum Modes {
    One(Mode),
    Several(Vec<Mode>),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PoolingFields {
    /// Newer files have this in place of the flags.
    pooling_mode: Option<Modes>,
    pooling_mode_cls_token: bool,
    pooling_mode_max_tokens: bool,
    pooling_mode_mean_tokens: bool,
    pooling_mode_mean_sqrt_len_tokens: bool,
    pooling_mode_weightedmean_tokens: bool,
    pooling_mode_lasttoken: bool,
    include_prompt: Option<bool>,
}

impl Pooling {
    /// What sentence-transformers does with a model that lists no modules.
    pub(super) fn mean() -> Self {
        Self { modes: vec![Mode::Mean], includes_prompt: true, normalizes: false }
    }

    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(MODULES);
        let modules: Vec<Module> = read_optional(&path)?;
        let steps =
            modules.iter().map(|it| (it.class.rsplit('.').next().unwrap_or(""), it.path.as_str()));
        let normalizes = match Vec::from_iter(steps)[..] {
            [] => return Ok(Self::mean()),
            [("Transformer", ""), ("Pooling", "1_Pooling")] => false,
            [("Transformer", ""), ("Pooling", "1_Pooling"), ("Normalize", _)] => true,
            ref steps => {
                let names = Vec::from_iter(steps.iter().map(|step| step.0)).join(", ");
                let cause = format!(
                    "the modules are {names}; only Transformer, Pooling and Normalize are supported"
                );
                return Err(Error::in_file(&path, cause));
            }
        };
        let path = folder.join(POOLING);
        let fields: PoolingFields = read_json(&path)?;
        let flags = [
            (Mode::Cls, fields.pooling_mode_cls_token),
            (Mode::Max, fields.pooling_mode_max_tokens),
            (Mode::Mean, fields.pooling_mode_mean_tokens),
            (Mode::MeanSqrtLenTokens, fields.pooling_mode_mean_sqrt_len_tokens),
            (Mode::Weightedmean, fields.pooling_mode_weightedmean_tokens),
            (Mode::Lasttoken, fields.pooling_mode_lasttoken),
        ];
        let modes = match fields.pooling_mode {
            Some(Modes::One(mode)) => vec![mode],
            Some(Modes::Several(modes)) => modes,
            None => flags.into_iter().filter_map(|(mode, is_on)| is_on.then_some(mode)).collect(),
        };
        if modes.is_empty() {
            return Err(Error::in_file(&path, "no mode of pooling is on"));
        }
        Ok(Self { modes, includes_prompt: fields.include_prompt != Some(false), normalizes })
    }

    /// `hidden` has rows of `width`, of which the first `prompt` are a prompt's.
    pub(super) fn apply(&self, hidden: &[f32], width: usize, prompt: usize) -> Vec<f32> {
        let skipped = if self.includes_prompt { 0 } else { prompt.min(hidden.len() / width - 1) };
        let rows = hidden[skipped * width..].chunks_exact(width);
        let count = rows.len() as f32;
        // The sum of the rows, each times the weight of its position.
        let sum = |weight: &dyn Fn(usize) -> f32| {
            let mut sums = vec![0.0; width];
            for (position, row) in (skipped..).zip(rows.clone()) {
                let weight = weight(position);
                sums.iter_mut().zip(row).for_each(|(sum, x)| *sum += weight * x);
            }
            sums
        };
        let pool = |mode: &Mode| match mode {
            Mode::Cls => hidden[skipped * width..][..width].to_vec(),
            Mode::Lasttoken => hidden[hidden.len() - width..].to_vec(),
            Mode::Max => (0..width)
                .map(|at| rows.clone().map(|row| row[at]).fold(f32::MIN, f32::max))
                .collect(),
            Mode::Mean => sum(&|_| count.recip()),
            Mode::MeanSqrtLenTokens => sum(&|_| count.sqrt().recip()),
            Mode::Weightedmean => {
                let total = count * (skipped as f32 + (count + 1.0) / 2.0);
                sum(&|position| (position + 1) as f32 / total)
            }
        };
        let mut vector: Vec<f32> = self.modes.iter().flat_map(pool).collect();
        if self.normalizes {
            let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt().max(1e-12);
            vector.iter_mut().for_each(|x| *x /= length);
        }
        vector
    }
}
