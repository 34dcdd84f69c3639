//! A tiny checkpoint of each family, with what `transformers` computed from it.
//!
//! `python3 tests/families.py tests/reference` writes the reference.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use candle_core::{Device, Tensor};
use nearside_transformer::{Checkpoint, Quantization, Token};
use serde::Deserialize;
use serde_json::{Value, json};

pub(crate) const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) name: String,
    config: Value,
    shapes: BTreeMap<String, Vec<usize>>,
    tokenizer: String,
    pub(crate) text: String,
    pub(crate) tokens: Vec<Token>,
    /// A [`sample`] of the logits after each token.
    pub(crate) logits: Vec<f32>,
    /// A [`sample`] of the hidden states, where every token attends to every other. It is empty for a
    /// model that can't do that.
    pub(crate) encoded: Vec<f32>,
}

/// Each is saved in its folder, with its conversion to `F32`.
pub(crate) static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let cases = read(&Path::new(TESTS).join("reference"));
    cases.iter().for_each(Case::save);
    cases
});

pub(crate) fn read(folder: &Path) -> Vec<Case> {
    let lines = fs::read_to_string(folder.join("cases.jsonl")).unwrap();
    let cases = Vec::from_iter(lines.lines().map(|line| serde_json::from_str(line).unwrap()));
    assert_eq!(cases.len(), 25);
    cases
}

/// Every 16th number of every 8th row, counted from the last.
pub(crate) fn sample(rows: &[impl AsRef<[f32]>]) -> Vec<f32> {
    rows.iter().rev().step_by(8).flat_map(|row| row.as_ref().iter().step_by(16)).copied().collect()
}

impl Case {
    pub(crate) fn path(&self, file: &str) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("families").join(&self.name).join(file)
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint::read(&self.path("")).unwrap()
    }

    pub(crate) fn convert(&self, quantization: Quantization) -> PathBuf {
        let (source, target) = (self.path("model.safetensors"), format!("{quantization}.gguf"));
        self.checkpoint().convert(&[source], quantization, &self.path(&target), &|| false).unwrap();
        self.path(&target)
    }

    /// GGUF has no key for these windows and settings, and llama.cpp ignores them.
    pub(crate) fn survives_gguf(&self) -> bool {
        !self.name.ends_with("-sliding") && !self.name.ends_with("-mixed")
    }

    pub(crate) fn has_experts(&self) -> bool {
        self.shapes.keys().any(|name| name.contains("experts") || name.contains("sparse_moe"))
    }

    pub(crate) fn is_recurrent(&self) -> bool {
        self.shapes.keys().any(|name| name.contains("conv"))
    }

    fn save(&self) {
        fs::create_dir_all(self.path("")).unwrap();
        let settings = json!({"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>", "chat_template": "{{ messages }}"});
        fs::write(self.path("tokenizer_config.json"), settings.to_string()).unwrap();
        fs::write(self.path("config.json"), self.config.to_string()).unwrap();
        fs::copy(format!("{TESTS}/reference/{}", self.tokenizer), self.path("tokenizer.json"))
            .unwrap();
        let tensors = self.shapes.iter().map(|(name, shape)| (name, self.weight(name, shape)));
        candle_core::safetensors::save(
            &HashMap::from_iter(tensors),
            self.path("model.safetensors"),
        )
        .unwrap();
        self.convert(Quantization::F32);
    }

    fn centre(&self, name: &str) -> f64 {
        match self.config["model_type"].as_str().unwrap() {
            _ if name.ends_with("A_log") => -2.0,
            "gemma4_text" if name.contains("q_norm") => 0.0,
            "gemma3_text" | "qwen3_5_text" if !name.contains("linear_attn") => 0.0,
            _ => f64::from(name.contains("norm") || name.ends_with("layer_scalar")),
        }
    }

    /// The same numbers as `weight` in `families.py`.
    fn weight(&self, name: &str, shape: &[usize]) -> Tensor {
        let seed =
            name.bytes().fold(0_u32, |seed, byte| seed.wrapping_mul(0x0100_0193) ^ u32::from(byte));
        let spread =
            if let [.., _, columns] = *shape { (3.0 / columns as f64).sqrt() } else { 0.4 };
        let centre = self.centre(name);
        let numbers = (0..shape.iter().product::<usize>() as u32).map(|index| {
            let state =
                (0..3).fold(seed ^ index, |it, _| (it ^ it >> 15).wrapping_mul(0x2c1b_3c6d));
            (centre + spread * (f64::from(state) / 2_f64.powi(31) - 1.0)) as f32
        });
        Tensor::from_vec(numbers.collect(), shape, &Device::Cpu).unwrap()
    }
}
