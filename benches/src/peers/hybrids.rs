//! Hybrid models behind `nearside serve` and llama-server. Their weights are random, and their shapes real.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use nearside::local_text::{LocalText, Model};
use serde::Serialize;
use tokio::runtime::Runtime;

use super::machine;
use super::servers::{Contestant, MODEL, Servers, Slots};
use super::sources::folder;
use crate::documents::sentences;
use crate::http::{Connection, question};
use crate::measure::{median, settle};
use crate::models::Models;
use crate::python::Worker;
use crate::report::{Table, Target, figure};

const NAMES: [&str; 3] = ["Qwen3.5 0.8B", "LFM2 350M", "Granite 4.0 H 350M"];
const ROUNDS: usize = 3;
const ANSWER_TOKENS: usize = 48;
/// About 500 tokens.
const SENTENCES: usize = 20;

#[derive(Serialize)]
struct Order {
    name: &'static str,
    folder: PathBuf,
}

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let (servers, title) =
        (Servers::build()?, format!("Tokens per second at Q8_0, on {}", machine::describe()?));
    let mut table = Table::new(title, &["Work", "Nearside", "llama.cpp", "Ratio"]);
    for name in NAMES {
        let order = Order { name, folder: folder().join(name) };
        if !order.folder.join("tokenizer.json").exists() {
            Worker::start("hybrids")?.ask::<u64>(&order)?;
        }
        let provider = LocalText::builder(MODEL).model(Model::folder(order.folder));
        let gguf =
            runtime.block_on(provider.store(Models::new("hybrids").store()).build().gguf_path())?;
        let start =
            |it| runtime.block_on(servers.start(it, &gguf, Slots { count: 1, tokens: 2048 }));
        let both = [start(Contestant::Nearside)?, start(Contestant::LlamaCpp)?];
        let (mut prefill, mut decoding, mut length) = ([vec![], vec![]], [vec![], vec![]], 0);
        for (round, index) in (0..=ROUNDS).flat_map(|round| [(round, 0), (round, 1)]) {
            settle();
            let asked = question(
                MODEL,
                &format!("{round}. {}", sentences(round, SENTENCES)),
                ANSWER_TOKENS,
            );
            let answer = runtime.block_on(async {
                Connection::open(both[index].port).await?.ask("/v1", asked).await
            })?;
            ensure!(
                answer.usage.completion_tokens > ANSWER_TOKENS / 4,
                "the answer is too short to time: {answer:?}"
            );
            length = answer.usage.prompt_tokens;
            // The first round loads the model.
            if round > 0 {
                prefill[index].push(length as f64 / answer.first);
                decoding[index].push(
                    (answer.usage.completion_tokens - 1) as f64 / (answer.last - answer.first),
                );
            }
        }
        for (work, rates, target) in
            [("prefill of", prefill, 1.5), ("decoding after", decoding, 1.2)]
        {
            let [ours, theirs] = rates.map(median);
            let cells =
                [figure(ours), figure(theirs), Target::AtLeast(target).judge(ours / theirs)];
            table.row(format!("{name}, {work} {length} tokens"), cells);
        }
    }
    Ok(vec![table])
}
