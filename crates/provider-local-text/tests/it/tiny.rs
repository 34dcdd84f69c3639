//! A model of random weights in a folder, small enough to make for each test.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::PathBuf;

use candle_core::{DType, Device, Tensor};
use nearside_provider_local_text::{LocalText, LocalTextBuilder, Model, Store};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const TEMPLATE: &str =
    "{{ bos_token }}{% for m in messages %}\n{{ m.content + eos_token }}{% endfor %}\n";
const TOKENS: usize = 99;

pub(crate) struct Tiny(TempDir);

impl Tiny {
    pub(crate) fn new() -> Self {
        let tiny = Self(TempDir::new().unwrap());
        fs::create_dir(tiny.path("")).unwrap();
        let config = json!({
            "model_type": "llama", "vocab_size": TOKENS, "hidden_size": 48, "intermediate_size": 80, "num_hidden_layers": 2,
            "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 72, "max_position_embeddings": 256,
        });
        tiny.write("config.json", config.to_string());
        tiny.write("tokenizer.json", tokenizer().to_string());
        let tokens = json!({"chat_template": TEMPLATE, "bos_token": "<s>", "eos_token": {"content": "</s>"}});
        tiny.write("tokenizer_config.json", tokens.to_string());
        tiny.save("model.safetensors", weights());
        tiny
    }

    /// With some other fields in `config.json`.
    pub(crate) fn configured(fields: Value) -> Self {
        let tiny = Self::new();
        tiny.set("config.json", fields);
        tiny
    }

    pub(crate) fn with_file(name: &str, bytes: &[u8]) -> Self {
        let tiny = Self::new();
        tiny.write(name, bytes);
        tiny
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("tiny").join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Sets some fields of a JSON file.
    pub(crate) fn set(&self, name: &str, fields: Value) {
        let mut document: BTreeMap<String, Value> =
            serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap();
        document.extend(fields.as_object().unwrap().clone());
        self.write(name, json!(document).to_string());
    }

    pub(crate) fn save(&self, name: &str, tensors: impl IntoIterator<Item = (String, Tensor)>) {
        candle_core::safetensors::save(&HashMap::from_iter(tensors), self.path(name)).unwrap();
    }

    pub(crate) fn store(&self) -> Store {
        Store::at(self.0.path().join("cache"))
    }

    pub(crate) fn provider(&self) -> LocalTextBuilder {
        LocalText::builder("tiny")
            .model(Model::folder(self.path("")))
            .store(self.store())
            .backend(crate::harness::BACKEND)
    }
}

/// Multiples of 1/64, which every supported type holds exactly.
pub(crate) fn weights() -> BTreeMap<String, Tensor> {
    let mut shapes = vec![
        ("model.embed_tokens".to_owned(), vec![TOKENS, 48]),
        ("model.norm".to_owned(), vec![48]),
        ("lm_head".to_owned(), vec![TOKENS, 48]),
    ];
    for layer in 0..2 {
        let parts: [(&str, &[usize]); 9] = [
            ("input_layernorm", &[48]),
            ("post_attention_layernorm", &[48]),
            ("self_attn.q_proj", &[288, 48]),
            ("self_attn.k_proj", &[144, 48]),
            ("self_attn.v_proj", &[144, 48]),
            ("self_attn.o_proj", &[48, 288]),
            ("mlp.gate_proj", &[80, 48]),
            ("mlp.up_proj", &[80, 48]),
            ("mlp.down_proj", &[48, 80]),
        ];
        shapes.extend(
            parts.map(|(name, shape)| (format!("model.layers.{layer}.{name}"), shape.to_vec())),
        );
    }
    let mut random = fastrand::Rng::with_seed(1);
    let tensor = |(name, shape): (String, Vec<usize>)| {
        let centre = if shape.len() == 1 { 1.0 } else { 0.0 };
        let values = (0..shape.iter().product())
            .map(|_| centre + f32::from(random.i8(-24..=24)) / 64.0)
            .collect();
        let tensor = Tensor::from_vec(values, shape, &Device::Cpu).unwrap();
        (format!("{name}.weight"), tensor.to_dtype(DType::BF16).unwrap())
    };
    shapes.into_iter().map(tensor).collect()
}

/// One token for each printable ASCII character, in the manner of SentencePiece.
fn tokenizer() -> Value {
    let spellings = ["<unk>", "<s>", "</s>", "<0x0A>", "▁"]
        .map(String::from)
        .into_iter()
        .chain(('!'..='~').map(String::from));
    let vocab: BTreeMap<String, usize> = spellings.zip(0..).collect();
    let added = ["<unk>", "<s>", "</s>"].map(|content| {
        json!({"id": vocab[content], "content": content, "special": true, "single_word": false, "lstrip": false, "rstrip": false, "normalized": false})
    });
    json!({
        "added_tokens": added,
        "truncation": {"max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": false},
        "decoder": {"type": "Sequence", "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Strip", "content": " ", "start": 1, "stop": 0},
        ]},
        "model": {"type": "BPE", "vocab": vocab, "merges": [], "unk_token": "<unk>", "byte_fallback": true},
    })
}
