//! Answers that mostly copy their prompt, and others, from `nearside serve` with drafts and without.

use anyhow::{Result, ensure};
use tokio::runtime::Runtime;

use super::machine;
use super::servers::MODEL;
use crate::http::{Connection, question};
use crate::measure::{median, settle};
use crate::program::{Program, build_nearside};
use crate::report::{Table, Target, figure};

const ROUNDS: usize = 7;
const MAX_TOKENS: usize = 160;
const STORY: &str = "Write a long story about a lighthouse.";
const ADVICE: &str = "Give ten tips for a first trip abroad.";
const PARAGRAPH: &str = "Correct the spelling. Answer with the corrected text alone.\n\n\
    The ferry to the outer islands leaves the harbor twice a day in summer, and only once in winter. Pasengers should \
    arrive twenty minutes early, since the crew has to load the mail, the groceries and any bicycles before the ramp \
    is raised. The crossing takes about an hour and a half, but in rough wether it can take much longer. There is a \
    small cafe on the upper deck, which sells soup, sandwiches and hot drinks. Dogs are welcome outside, but they \
    must be kept on a lead. Tickets can be bought on board or at the ofice beside the fish market.";
const CODE: &str = "Rename the function to `summarize`, and answer with the whole code.\n\n```python\n\
def report(orders, currency=\"EUR\"):\n    totals = {}\n    for order in orders:\n        if order.status == \"cancelled\":\n            \
continue\n        amount = sum(line.price * line.quantity for line in order.lines)\n        \
totals[order.customer] = totals.get(order.customer, 0) + amount\n    rows = sorted(totals.items(), key=lambda item: -item[1])\n    \
for customer, amount in rows:\n        print(f\"{customer:<30} {amount:>10.2f} {currency}\")\n    return rows\n```";

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let command = build_nearside()?;
    let start = |drafts: bool| {
        let config = format!("[providers.{MODEL}]\nkind = 'local-text'\ndrafts = {drafts}\n");
        runtime.block_on(Program::nearside(&command, &config))
    };
    let (drafting, plain) = (start(true)?, start(false)?);
    let title = format!("Tokens per second with the default model, on {}", machine::describe()?);
    let mut table = Table::new(title, &["Answer", "With drafts", "Without", "Ratio"]);
    for (name, prompt, target) in [
        ("A corrected paragraph", PARAGRAPH, 2.0),
        ("An edited function", CODE, 2.0),
        ("A story", STORY, 0.97),
        ("A list of tips", ADVICE, 0.97),
    ] {
        let mut rounds = Vec::new();
        for _ in 0..ROUNDS {
            let (text, with) = runtime.block_on(ask(&drafting, prompt))?;
            let (same, without) = runtime.block_on(ask(&plain, prompt))?;
            ensure!(text == same, "drafts have changed the answer to: {prompt}");
            rounds.push([with, without]);
        }
        let [with, without] = [0, 1].map(|index| median(rounds.iter().map(|it| it[index])));
        let ratio = median(rounds.iter().map(|[with, without]| with / without));
        table.row(name, [figure(with), figure(without), Target::AtLeast(target).judge(ratio)]);
    }
    Ok(vec![table])
}

/// The answer, and its tokens per second.
async fn ask(server: &Program, prompt: &str) -> Result<(String, f64)> {
    settle();
    let asked = question(MODEL, prompt, MAX_TOKENS);
    let answer = Connection::open(server.port).await?.ask("/v1", asked).await?;
    let written = answer.usage.completion_tokens;
    ensure!(written > MAX_TOKENS / 2, "the answer is too short to time: {answer:?}");
    Ok((answer.text, (written - 1) as f64 / (answer.last - answer.first)))
}
