//! A bare loop over llama-cpp-2, with llama.cpp's own batch sizes and greedy sampler.

use std::num::NonZeroU32;

use anyhow::Result;
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::sampling::LlamaSampler;

use super::BareLoop;
use super::chat::{Answer, Files, Stopwatch};
use crate::measure::model_threads;

/// llama.cpp can be started once in a process, and Nearside's side has done that.
static STARTED: LlamaBackend = LlamaBackend {};

pub(super) struct Bare {
    model: &'static LlamaModel,
    context: LlamaContext<'static>,
}

impl BareLoop for Bare {
    fn load(files: &Files) -> Result<Self> {
        let (path, threads) = (&files.gguf, model_threads() as i32);
        let model = LlamaModel::load_from_file(&STARTED, path, &LlamaModelParams::default())?;
        let parameters = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(4096))
            .with_n_threads(threads)
            .with_n_threads_batch(threads);
        let model = &*Box::leak(Box::new(model));
        Ok(Self { model, context: model.new_context(&STARTED, parameters)? })
    }

    fn answer(&mut self, prompt: &str, tokens: usize) -> Result<Answer> {
        self.context.clear_kv_cache();
        let (vocabulary, mut sampler) = (self.model.vocab(), LlamaSampler::greedy());
        let mut stopwatch = Stopwatch::start();
        let prompt = vocabulary.tokenize(prompt.as_bytes(), false, true);
        let mut batch = LlamaBatch::new(prompt.len(), 1);
        batch.add_sequence(&prompt, 0, false)?;
        for position in (prompt.len() as i32..).take(tokens) {
            self.context.decode(&mut batch)?;
            let token = sampler.sample(&self.context, batch.n_tokens() - 1);
            stopwatch.push(&String::from_utf8_lossy(&vocabulary.token_to_piece(token, true, None)));
            batch.clear();
            batch.add(token, position, &[0], true)?;
        }
        stopwatch.stop(prompt.len(), tokens)
    }
}
