//! Answers that mostly copy their prompt, beside one that does not, from `nearside serve`.

use anyhow::{Result, ensure};
use tokio::runtime::Runtime;

use super::machine;
use super::servers::MODEL;
use crate::http::{Connection, question};
use crate::measure::{median, settle};
use crate::program::{Program, build_nearside};
use crate::report::{Table, Target, figure};

const ROUNDS: usize = 3;
const MAX_TOKENS: usize = 160;
const STORY: &str = "Write a long story about a lighthouse.";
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
    let config = format!("[providers.{MODEL}]\nkind = 'local-text'\n");
    let server = runtime.block_on(Program::nearside(&build_nearside()?, &config))?;
    let mut rates = [vec![], vec![], vec![]];
    for _ in 0..ROUNDS {
        for (rates, prompt) in rates.iter_mut().zip([STORY, PARAGRAPH, CODE]) {
            settle();
            let asked = question(MODEL, prompt, MAX_TOKENS);
            let answer = runtime
                .block_on(async { Connection::open(server.port).await?.ask("/v1", asked).await })?;
            ensure!(
                answer.usage.completion_tokens > MAX_TOKENS / 2,
                "the answer is too short to time: {answer:?}"
            );
            rates.push((answer.usage.completion_tokens - 1) as f64 / (answer.last - answer.first));
        }
    }
    let [story, paragraph, code] = rates.map(median);
    let title = format!("Decoding with the default model, on {}", machine::describe()?);
    let mut table = Table::new(title, &["Answer", "Tokens per second", "Against the story"]);
    table.row("A story", [figure(story), String::new()]);
    for (name, rate) in [("A corrected paragraph", paragraph), ("An edited function", code)] {
        table.row(name, [figure(rate), Target::AtLeast(2.0).judge(rate / story)]);
    }
    Ok(vec![table])
}
