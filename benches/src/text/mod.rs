//! Text from a model in the process.

mod candle;
mod chat;
#[cfg(feature = "llama-cpp")]
mod llama_cpp;
mod prefix;
mod schema;

use anyhow::{Result, ensure};
use nearside::contracts::ChatRole;
use nearside::local_text::{Backend, Model};
use tokio::runtime::Runtime;

use self::chat::{Answer, Chat, Files, Local};
pub(crate) use self::prefix::run as prefix;
pub(crate) use self::schema::run as schema;
use crate::documents::sentences;
use crate::measure::{interleave, median, settle};
use crate::report::{Table, Target, figure};

const ROUNDS: usize = 15;
const ANSWER_TOKENS: usize = 48;

/// The least that it takes to answer a chat on a runtime: always the likeliest token, on the
/// calling thread.
trait BareLoop: Sized {
    fn load(files: &Files) -> Result<Self>;

    /// Starts from nothing, and stops after exactly `tokens` tokens.
    fn answer(&mut self, prompt: &str, tokens: usize) -> Result<Answer>;
}

pub(crate) fn on_candle(runtime: &Runtime) -> Result<Vec<Table>> {
    compare::<candle::Bare>(runtime, Backend::Candle, "candle")
}

#[cfg(feature = "llama-cpp")]
pub(crate) fn on_llama_cpp(runtime: &Runtime) -> Result<Vec<Table>> {
    compare::<llama_cpp::Bare>(runtime, Backend::LlamaCpp, "llama.cpp")
}

#[cfg(not(feature = "llama-cpp"))]
pub(crate) fn on_llama_cpp(_: &Runtime) -> Result<Vec<Table>> {
    anyhow::bail!("this build lacks the llama-cpp feature")
}

fn compare<B: BareLoop>(runtime: &Runtime, backend: Backend, name: &str) -> Result<Vec<Table>> {
    let columns = &["Work", "Nearside", "Bare loop", "Ratio"];
    let mut table = Table::new(format!("Tokens per second on {name}"), columns);
    let chat = &dictation();
    for model in [Model::smollm2_360m(), Model::smollm2_135m()] {
        let local = Local::load(runtime, model, backend)?;
        let mut bare = B::load(&local.files)?;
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
