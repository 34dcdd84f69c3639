//! A bare loop over candle's own quantized Llama.

use anyhow::{Error, Result};
use candle_core::quantized::gguf_file::Content;
use candle_core::{Device, Tensor};
use candle_transformers::models::quantized_llama::ModelWeights;
use tokenizers::Tokenizer;

use super::BareLoop;
use super::chat::{Answer, Files, Stopwatch};

pub(super) struct Bare {
    model: ModelWeights,
    tokenizer: Tokenizer,
}

impl BareLoop for Bare {
    fn load(files: &Files) -> Result<Self> {
        let mut file = fs_err::File::open(&files.gguf)?;
        Ok(Self {
            model: ModelWeights::from_gguf(Content::read(&mut file)?, &mut file, &Device::Cpu)?,
            tokenizer: Tokenizer::from_file(&files.tokenizer).map_err(Error::msg)?,
        })
    }

    fn answer(&mut self, prompt: &str, tokens: usize) -> Result<Answer> {
        self.model.clear_kv_cache();
        let mut stopwatch = Stopwatch::start();
        let mut unread =
            self.tokenizer.encode(prompt, false).map_err(Error::msg)?.get_ids().to_vec();
        let (prompt_tokens, mut position) = (unread.len(), 0);
        for _ in 0..tokens {
            let input = Tensor::new(unread.as_slice(), &Device::Cpu)?.unsqueeze(0)?;
            let logits = self.model.forward(&input, position)?.squeeze(0)?;
            position += unread.len();
            unread = vec![logits.argmax(0)?.to_scalar()?];
            stopwatch.push(&self.tokenizer.decode(&unread, false).map_err(Error::msg)?);
        }
        stopwatch.stop(prompt_tokens, tokens)
    }
}
