//! Texts of mixed lengths: `/v1/embeddings` beside llama-server's, and beside fastembed in its process.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use super::machine;
use super::servers::MODEL;
use super::sources::{LLAMA_CPP, folder};
use crate::documents::sentences;
use crate::measure::{interleave, median, model_threads, settle};
use crate::program::{Program, build_nearside};
use crate::python::{self, Worker, succeed};
use crate::report::{Table, Target, figure};

/// The only one of the tested models that fastembed has.
const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";
const TEXTS: usize = 256;

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Order<'a> {
    Download { repository: &'a str },
    Fastembed { texts: &'a [String], batch: usize, threads: usize },
    Embed { texts: &'a [String], port: u16 },
}

#[derive(Deserialize)]
struct Embedded {
    seconds: f64,
    /// That of the first text, with a length of 1.
    vector: Vec<f64>,
}

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let (nearside, llama_cpp) = (build_nearside()?, LLAMA_CPP.build()?);
    let worker = std::cell::RefCell::new(Worker::start("encoders")?);
    let checkpoint: String =
        worker.borrow_mut().ask(&Order::Download { repository: REPOSITORY })?;
    let gguf = folder().join("minilm-q8_0.gguf");
    let mut convert = Command::new(python::interpreter()?);
    convert
        .arg(LLAMA_CPP.root().join("convert_hf_to_gguf.py"))
        .arg(&checkpoint)
        .args(["--outtype", "q8_0", "--outfile"])
        .arg(&gguf);
    succeed(convert.stderr(Stdio::null()))?;

    let config = format!("[providers.{MODEL}]\nkind = 'local-embed'\npath = '{checkpoint}'\n");
    let ours = runtime.block_on(Program::nearside(&nearside, &config))?;
    let theirs = runtime.block_on(Program::start("/health", |port, _| {
        let mut command = Command::new(llama_cpp.join("llama-server"));
        command.arg("--model").arg(&gguf).args(["--embeddings", "--host", "127.0.0.1"]);
        command.args(["--port", &port.to_string(), "--threads", &model_threads().to_string()]);
        Ok(command)
    }))?;

    // Most are a sentence or two, and some nearly fill the window of 256 tokens.
    let mut random = Rng::with_seed(1);
    let texts = Vec::from_iter(
        (0..TEXTS).map(|at| sentences(at, 1 + (random.f64().powi(2) * 9.0) as usize)),
    );
    let texts = texts.as_slice();
    let fastembed = |batch| Order::Fastembed { texts, batch, threads: model_threads() };
    // fastembed pads each batch to its longest text, so its default of 256 need not be its best.
    let orders = [
        Order::Embed { texts, port: ours.port },
        Order::Embed { texts, port: theirs.port },
        fastembed(256),
        fastembed(1),
    ];
    let mut turns = orders.each_ref().map(|order| {
        || {
            settle();
            worker.borrow_mut().ask::<Embedded>(order)
        }
    });
    let rounds: [Vec<Embedded>; 4] = interleave(5, turns.each_mut().map(|turn| turn as _))?;
    for peer in &rounds {
        let cosine: f64 = peer[0].vector.iter().zip(&rounds[0][0].vector).map(|(a, b)| a * b).sum();
        ensure!(cosine > 0.99, "two contestants' vectors have a cosine of only {cosine}");
    }
    let rates = rounds.map(|turns| median(turns.iter().map(|turn| TEXTS as f64 / turn.seconds)));
    let fastest = rates[1..].iter().copied().fold(0.0, f64::max);
    let columns = &[
        "Model",
        "Nearside",
        "llama.cpp",
        "fastembed",
        "fastembed, one at a time",
        "Against the fastest",
    ];
    let mut table = Table::new(format!("Texts a second, on {}", machine::describe()?), columns);
    table.row(
        REPOSITORY,
        [rates.map(figure).to_vec(), vec![Target::AtLeast(1.5).judge(rates[0] / fastest)]].concat(),
    );
    Ok(vec![table])
}
