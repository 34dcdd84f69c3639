//! The next turn of a long chat, with and without the state that the last turn left.

use anyhow::{Result, ensure};
use nearside::contracts::ChatRole;
use nearside::local_text::{Backend, Model};
use tokio::runtime::Runtime;

use super::chat::{Chat, Local};
use crate::documents::sentences;
use crate::measure::{interleave, median};
use crate::report::{Table, Target, time};

const ANSWER_TOKENS: usize = 24;

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let columns = &["Backend", "Prompt tokens", "Next turn", "Cold", "Sooner"];
    let mut table = Table::new("Time to the first token of a chat's next turn", columns);
    let llama_cpp = cfg!(feature = "llama-cpp").then_some(("llama.cpp", Backend::LlamaCpp));
    for (name, backend) in [("built-in", Backend::Candle)].into_iter().chain(llama_cpp) {
        let local = Local::load(runtime, Model::default(), backend)?;
        let last_turn = history();
        let next_turn = last_turn
            .clone()
            .then(ChatRole::Assistant, &local.answer(&last_turn, ANSWER_TOKENS)?.text)
            .then(ChatRole::User, "Thank you. And what did the two children find on the wall?");

        let mut warm = || {
            local.answer(&last_turn, ANSWER_TOKENS)?;
            local.answer(&next_turn, ANSWER_TOKENS)
        };
        let mut cold = || {
            local.forget()?;
            local.answer(&next_turn, ANSWER_TOKENS)
        };
        let answers = interleave(3, [&mut warm, &mut cold])?;
        let first = &answers[0][0];
        for answer in answers.iter().flatten() {
            ensure!(answer.says_the_same(first), "the answers differ: {first:?} and {answer:?}");
        }
        let [warm, cold] =
            answers.each_ref().map(|answers| median(answers.iter().map(|it| it.first_token)));
        let verdict = Target::AtLeast(5.0).judge(cold / warm);
        table.row(name, [first.prompt_tokens.to_string(), time(warm), time(cold), verdict]);
    }
    Ok(vec![table])
}

/// A chat of nearly 1,000 tokens, which ends with a question.
fn history() -> Chat {
    let exchange = |chat: Chat, index: usize| {
        chat.then(ChatRole::User, "Please go on with the story.")
            .then(ChatRole::Assistant, &sentences(index * 4, 4))
    };
    (0..11)
        .fold(Chat::new("You tell stories."), exchange)
        .then(ChatRole::User, "What did the woman at the rail wear?")
}
