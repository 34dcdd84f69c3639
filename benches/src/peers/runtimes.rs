//! SmolLM2-1.7B: `nearside serve` beside llama-server, and beside other runtimes in their processes.

use std::path::Path;

use anyhow::{Result, ensure};
use nearside::local_text::{LocalText, Model};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use super::machine;
use super::servers::{Contestant, MODEL, Servers, Slots};
use super::sources::folder;
use crate::documents::sentences;
use crate::http::{Connection, question};
use crate::measure::{median, model_threads, settle};
use crate::models::Models;
use crate::program::Program;
use crate::python::Worker;
use crate::report::{Table, Target, figure, memory};

const NAME: &str = "SmolLM2-1.7B-Instruct";
const ROUNDS: usize = 3;
const ANSWER_TOKENS: usize = 32;
/// About 250 tokens.
const SENTENCES: usize = 10;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Peer {
    OpenVino,
    Onnx,
}

#[derive(Serialize)]
struct Order<'a> {
    runtime: Peer,
    question: &'a str,
    count: usize,
    threads: usize,
    repository: &'a str,
    gguf: &'a Path,
    /// For a conversion of the peer's own.
    folder: &'a Path,
}

/// Tokens per second.
#[derive(Deserialize)]
struct Rates {
    prefill: f64,
    decoding: f64,
}

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let (servers, repository) = (Servers::build()?, &format!("HuggingFaceTB/{NAME}"));
    let provider = LocalText::builder(MODEL).model(Model::hub(repository));
    let provider = provider.store(Models::new(NAME).store()).auto_download(true).build();
    let (gguf, folder) = (&runtime.block_on(provider.gguf_path())?, &folder().join("onnx"));
    let start = |it| runtime.block_on(servers.start(it, gguf, Slots { count: 1, tokens: 2048 }));
    let (ours, llama_cpp) = (start(Contestant::Nearside)?, start(Contestant::LlamaCpp)?);
    let mut worker = Worker::start("runtimes")?;

    let (mut rounds, mut bandwidths) = (Vec::new(), Vec::new());
    for round in 0..=ROUNDS {
        let question = &long_question(round);
        let mut peer = |runtime| {
            let (count, threads) = (ANSWER_TOKENS, model_threads());
            settle();
            worker.ask(&Order { runtime, question, count, threads, repository, gguf, folder })
        };
        let (open_vino, onnx) = (peer(Peer::OpenVino)?, peer(Peer::Onnx)?);
        let theirs = runtime.block_on(ask(&llama_cpp, question))?;
        rounds.push([runtime.block_on(ask(&ours, question))?, theirs, open_vino, onnx]);
        bandwidths.push(machine::bandwidth()?);
    }
    // The first round loads the models.
    let medians = |rate: fn(&Rates) -> f64| {
        [0, 1, 2, 3].map(|index| median(rounds[1..].iter().map(|round| rate(&round[index]))))
    };
    let columns = &[
        "Work",
        "Nearside",
        "llama.cpp",
        "OpenVINO GenAI",
        "ONNX Runtime GenAI",
        "Against the best",
    ];
    let mut table = Table::new(format!("{NAME} at 8 bits, on {}", machine::describe()?), columns);
    let (prefill, decoding) = (medians(|it| it.prefill), medians(|it| it.decoding));
    for (work, rates, target) in [("Prefill", prefill, 1.5), ("Decoding", decoding, 1.25)] {
        let best = rates[1..].iter().copied().fold(0.0, f64::max);
        let verdict = Target::AtLeast(target).judge(rates[0] / best);
        table.row(
            format!("{work}, tokens per second"),
            [&rates.map(figure)[..], &[verdict]].concat(),
        );
    }
    add_share(&mut table, decoding[0], gguf, median(bandwidths))?;

    drop((ours, llama_cpp, worker));
    Ok(vec![table, at_four_bits(runtime, &servers, &servers.quantize(gguf, NAME)?)?])
}

/// Only the two servers read such a file.
fn at_four_bits(runtime: &Runtime, servers: &Servers, gguf: &Path) -> Result<Table> {
    let start = |it| runtime.block_on(servers.start(it, gguf, Slots { count: 1, tokens: 2048 }));
    let both = [start(Contestant::Nearside)?, start(Contestant::LlamaCpp)?];
    let (mut rounds, mut bandwidths) = (Vec::new(), Vec::new());
    for round in 0..=ROUNDS {
        let question = &long_question(round);
        let theirs = runtime.block_on(ask(&both[1], question))?;
        rounds.push([runtime.block_on(ask(&both[0], question))?, theirs]);
        bandwidths.push(machine::bandwidth()?);
    }
    let medians = |rate: fn(&Rates) -> f64| {
        [0, 1].map(|index| median(rounds[1..].iter().map(|round| rate(&round[index]))))
    };
    let mut table =
        Table::new(format!("{NAME} at Q4_K_M"), &["Work", "Nearside", "llama.cpp", "Ratio"]);
    let (prefill, decoding) = (medians(|it| it.prefill), medians(|it| it.decoding));
    for (work, [ours, theirs], target) in [("Prefill", prefill, 1.5), ("Decoding", decoding, 1.1)] {
        let verdict = Target::AtLeast(target).judge(ours / theirs);
        table.row(format!("{work}, tokens per second"), [figure(ours), figure(theirs), verdict]);
    }
    add_share(&mut table, decoding[0], gguf, median(bandwidths))?;
    Ok(table)
}

fn add_share(table: &mut Table, tokens_per_second: f64, gguf: &Path, bandwidth: f64) -> Result<()> {
    let read = tokens_per_second * fs_err::metadata(gguf)?.len() as f64;
    let share = Target::AtLeast(0.9).judge(read / bandwidth);
    table.row(format!("Decoding, as a share of {}/s", memory(bandwidth as u64)), [share]);
    Ok(())
}

/// Another in each round, so that no cache has it.
fn long_question(round: usize) -> String {
    format!("{round}. {}\nWrite a long story about a lighthouse.", sentences(round, SENTENCES))
}

async fn ask(server: &Program, text: &str) -> Result<Rates> {
    settle();
    let asked = question(MODEL, text, ANSWER_TOKENS);
    let answer = Connection::open(server.port).await?.ask("/v1", asked).await?;
    let (prompt, written) = (answer.usage.prompt_tokens, answer.usage.completion_tokens);
    ensure!(written > ANSWER_TOKENS / 4, "the answer is too short to time: {answer:?}");
    let decoding = (written - 1) as f64 / (answer.last - answer.first);
    Ok(Rates { prefill: prompt as f64 / answer.first, decoding })
}
