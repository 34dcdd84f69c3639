//! Quantizes a checkpoint to a Q8_0 GGUF file, which candle and llama.cpp both load.

use std::io::{BufWriter, Write};

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{Device, Tensor};
use nearside_models::{Draft, Files};

use super::weights::Weights;
use super::{Config, Settings, Tokenizer, WEIGHTS, metadata};
use crate::error::Error;

/// Raise the version when the file's content changes.
pub(crate) const GGUF: &str = "model-q8_0-v1.gguf";

pub(crate) fn convert(files: &Files, draft: &Draft) -> Result<(), Error> {
    let settings = Settings::read(files)?;
    let config = &settings.config;
    let metadata = metadata::describe(&settings, &Tokenizer::read(files, &settings)?);

    let mut weights = Weights::open(files.dir(), files.shards(WEIGHTS))?;
    let mut tensors = Vec::new();
    for part in parts(config) {
        if draft.is_cancelled() {
            return Err(Error::failed("its conversion was cancelled"));
        }
        let mut tensor = weights.take(&format!("{}.weight", part.source), &part.shape)?;
        if part.rotated {
            tensor = interleave(&tensor, config.head_size())?;
        }
        tensors.push((format!("{}.weight", part.target), quantize(&tensor)?));
    }
    weights.finish()?;
    if let Some(divisors) = config.rope().divisors(config.head_size()) {
        tensors.push((
            "rope_freqs.weight".to_owned(),
            quantize(&Tensor::new(divisors, &Device::Cpu)?)?,
        ));
    }

    let metadata: Vec<_> = metadata.iter().map(|(key, value)| (*key, value)).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    let mut file = BufWriter::new(fs_err::File::create(draft.path())?);
    gguf_file::write(&mut file, &metadata, &tensors)?;
    Ok(file.flush()?)
}

/// A tensor, by its names in the two formats.
struct Part {
    source: String,
    target: String,
    shape: Vec<usize>,
    /// Whether rotary position embedding applies to its output.
    rotated: bool,
}

fn parts(config: &Config) -> impl Iterator<Item = Part> {
    let [tokens, hidden, inner] =
        [config.vocab_size, config.hidden_size, config.intermediate_size].map(|size| size as usize);
    let [queries, keys] =
        [config.heads(), config.key_value_heads()].map(|heads| heads * config.head_size());

    let mut outer = vec![
        ("model.embed_tokens", "token_embd", vec![tokens, hidden]),
        ("model.norm", "output_norm", vec![hidden]),
    ];
    if !config.tie_word_embeddings {
        outer.push(("lm_head", "output", vec![tokens, hidden]));
    }
    let outer = outer.into_iter().map(|(source, target, shape)| Part {
        source: source.to_owned(),
        target: target.to_owned(),
        shape,
        rotated: false,
    });

    let layer = move |index| {
        [
            ("input_layernorm", "attn_norm", vec![hidden]),
            ("self_attn.q_proj", "attn_q", vec![queries, hidden]),
            ("self_attn.k_proj", "attn_k", vec![keys, hidden]),
            ("self_attn.v_proj", "attn_v", vec![keys, hidden]),
            ("self_attn.o_proj", "attn_output", vec![hidden, queries]),
            ("post_attention_layernorm", "ffn_norm", vec![hidden]),
            ("mlp.gate_proj", "ffn_gate", vec![inner, hidden]),
            ("mlp.up_proj", "ffn_up", vec![inner, hidden]),
            ("mlp.down_proj", "ffn_down", vec![hidden, inner]),
        ]
        .map(|(source, target, shape)| Part {
            source: format!("model.layers.{index}.{source}"),
            target: format!("blk.{index}.{target}"),
            shape,
            rotated: matches!(target, "attn_q" | "attn_k"),
        })
    };
    outer.chain((0..config.num_hidden_layers).flat_map(layer))
}

/// `transformers` rotates a head's first half with its second. GGUF rotates neighbours.
fn interleave(matrix: &Tensor, head_size: usize) -> candle_core::Result<Tensor> {
    let (rows, columns) = matrix.dims2()?;
    matrix
        .reshape((rows / head_size, 2, head_size / 2, columns))?
        .transpose(1, 2)?
        .reshape((rows, columns))
}

/// Vectors, and matrices whose rows are not whole blocks, keep their precision.
fn quantize(tensor: &Tensor) -> candle_core::Result<QTensor> {
    let blocks = matches!(tensor.dims(), [_, columns] if columns.is_multiple_of(GgmlDType::Q8_0.block_size()));
    QTensor::quantize(tensor, if blocks { GgmlDType::Q8_0 } else { GgmlDType::F32 })
}
