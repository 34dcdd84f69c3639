//! The llama.cpp backend, beside a bare loop over llama-cpp-2 with llama.cpp's own batch sizes and greedy sampler.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::sampling::LlamaSampler;
use nearside::contracts::ChatRole;
use nearside::local_text::{Backend, Model};
use tokio::runtime::Runtime;

use super::chat::{Answer, Chat, Local, Stopwatch};
use crate::documents::sentences;
use crate::measure::{interleave, median, model_threads, settle};
use crate::report::{Table, Target, figure};

const ROUNDS: usize = 15;
const ANSWER_TOKENS: usize = 48;

/// llama.cpp can be started once in a process, and Nearside's side has done that.
static STARTED: LlamaBackend = LlamaBackend {};

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let columns = &["Work", "Nearside", "Bare loop", "Ratio"];
    let mut table = Table::new("Tokens per second on llama.cpp", columns);
    let chat = &dictation();
    for model in [Model::smollm2_360m(), Model::smollm2_135m()] {
        let local = Local::load(runtime, model, Backend::LlamaCpp)?;
        let mut bare = Bare::load(&local.gguf)?;
        let mut ours = || {
            local.forget()?;
            settle();
            local.answer(chat, ANSWER_TOKENS)
        };
        let mut theirs = || {
            settle();
            bare.answer(&chat.spelled_out(), ANSWER_TOKENS)
        };
        let answers = interleave(ROUNDS, [&mut ours, &mut theirs])?;
        let first = &answers[0][0];
        for answer in answers.iter().flatten() {
            ensure!(answer.says_the_same(first), "the answers differ: {first:?} and {answer:?}");
        }
        for (work, rate) in [
            (format!("prompt of {}", first.prompt_tokens), Answer::prompt_rate as fn(&_) -> _),
            (format!("answer of {}", first.answer_tokens), Answer::decode_rate),
        ] {
            let [ours, theirs] = answers.each_ref().map(|answers| median(answers.iter().map(rate)));
            let verdict = Target::AtLeast(0.95).judge(ours / theirs);
            table.row(format!("{}, {work}", local.name), [figure(ours), figure(theirs), verdict]);
        }
    }
    Ok(vec![table])
}

/// Copying leaves the model in no doubt about any token, so rounding can't set the two sides apart.
fn dictation() -> Chat {
    let passage = sentences(0, 4);
    let order = format!("Repeat this word for word: {passage}");
    Chat::new("You repeat what you are told.")
        .then(ChatRole::User, &order)
        .then(ChatRole::Assistant, &passage)
        .then(ChatRole::User, &order)
}

/// The least that it takes to answer a chat: always the likeliest token, on the calling thread.
struct Bare {
    model: &'static LlamaModel,
    context: LlamaContext<'static>,
}

impl Bare {
    fn load(path: &std::path::Path) -> Result<Self> {
        let threads = model_threads() as i32;
        let model = LlamaModel::load_from_file(&STARTED, path, &LlamaModelParams::default())?;
        let parameters = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(4096))
            .with_n_threads(threads)
            .with_n_threads_batch(threads);
        let model = &*Box::leak(Box::new(model));
        Ok(Self { model, context: model.new_context(&STARTED, parameters)? })
    }

    /// Starts from nothing, and stops after exactly `tokens` tokens.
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
