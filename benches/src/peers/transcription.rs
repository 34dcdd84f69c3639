//! Recordings with known words: `/v1/audio/transcriptions` beside whisper.cpp's server, and beside
//! faster-whisper in its process. All have 8-bit weights and search greedily, with timestamps.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use super::machine;
use super::servers::MODEL;
use super::sources::{WHISPER_CPP, folder};
use crate::measure::{model_threads, settle};
use crate::program::{Program, build_nearside};
use crate::python::{Worker, succeed};
use crate::report::{Table, Target, figure};

const REPOSITORIES: [&str; 2] = ["openai/whisper-base", "openai/whisper-small"];
const DIGITS: [&str; 10] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"];

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Order<'a> {
    Download { repository: &'a str },
    Convert { checkpoint: &'a str, target: &'a Path },
    FasterWhisper { model: &'a Path, file: &'a Path, is_batched: bool, threads: usize },
    Transcribe { file: &'a Path, url: String },
}

#[derive(Deserialize)]
struct Transcribed {
    seconds: f64,
    text: String,
}

/// One contestant's totals.
#[derive(Clone, Copy, Default)]
struct Score {
    seconds: f64,
    errors: usize,
}

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let recordings = std::env::var_os("RECORDINGS")
        .context("RECORDINGS is not set; .ci/install/recordings.sh makes it")?;
    let files = fs_err::read_dir(Path::new(&recordings).join("speech"))?
        .flatten()
        .map(|entry| entry.path());
    let mut files =
        Vec::from_iter(files.filter(|path| path.extension().is_some_and(|it| it == "wav")));
    files.sort();
    let (nearside, worker) = (build_nearside()?, RefCell::new(Worker::start("encoders")?));
    let columns = &[
        "Model",
        "Nearside",
        "whisper.cpp",
        "faster-whisper",
        "faster-whisper, batched",
        "Against the best",
    ];
    let mut speed =
        Table::new(format!("Seconds of speech in a second, on {}", machine::describe()?), columns);
    let mut accuracy = Table::new("Word error rate, in percent", columns);
    for repository in REPOSITORIES {
        let (scores, words, sound) = measure(runtime, &nearside, &worker, repository, &files)?;
        let (rates, errors) = (
            scores.map(|it| sound / it.seconds),
            scores.map(|it| 100.0 * it.errors as f64 / words as f64),
        );
        let verdict =
            Target::AtLeast(1.25).judge(rates[0] / rates[1..].iter().copied().fold(0.0, f64::max));
        speed.row(repository, [rates.map(figure).to_vec(), vec![verdict]].concat());
        let more = errors[0] - errors[1..].iter().copied().fold(f64::MAX, f64::min);
        let verdict = format!("{more:+.1} (≤ +1: {})", if more <= 1.0 { "met" } else { "MISSED" });
        accuracy.row(repository, [errors.map(figure).to_vec(), vec![verdict]].concat());
    }
    Ok(vec![speed, accuracy])
}

/// Also returns how many words and seconds the recordings have.
fn measure(
    runtime: &Runtime,
    nearside: &Path,
    worker: &RefCell<Worker>,
    repository: &str,
    files: &[PathBuf],
) -> Result<([Score; 4], usize, f64)> {
    let checkpoint: String = worker.borrow_mut().ask(&Order::Download { repository })?;
    let model = &folder().join(repository.replace('/', "-"));
    let whisper_cpp = WHISPER_CPP.build()?;
    let quantized = model.join("ggml-q8_0.bin");
    if !quantized.exists() {
        let ggml: PathBuf =
            worker.borrow_mut().ask(&Order::Convert { checkpoint: &checkpoint, target: model })?;
        let mut quantize = Command::new(whisper_cpp.join("whisper-quantize"));
        succeed(
            quantize
                .args([&ggml, &quantized])
                .arg("q8_0")
                .stdout(Stdio::null())
                .stderr(Stdio::null()),
        )?;
    }
    let config = format!("[providers.{MODEL}]\nkind = 'local-transcribe'\npath = '{checkpoint}'\n");
    let ours = runtime.block_on(Program::nearside(nearside, &config))?;
    let theirs = runtime.block_on(Program::start("/health", |port, _| {
        let mut command = Command::new(whisper_cpp.join("whisper-server"));
        command.arg("--model").arg(&quantized).args([
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
        ]);
        command.args([
            "--threads",
            &model_threads().to_string(),
            "--language",
            "auto",
            "--best-of",
            "1",
        ]);
        Ok(command)
    }))?;

    let (mut scores, mut count, mut sound) = ([Score::default(); 4], 0, 0.0);
    // The first file comes twice, to load the models.
    for (round, file) in files.iter().take(1).chain(files).enumerate() {
        let server =
            |port, path| Order::Transcribe { file, url: format!("http://127.0.0.1:{port}{path}") };
        let faster =
            |is_batched| Order::FasterWhisper { model, file, is_batched, threads: model_threads() };
        let orders = [
            server(ours.port, "/v1/audio/transcriptions"),
            server(theirs.port, "/inference"),
            faster(false),
            faster(true),
        ];
        let expected = words(&fs_err::read_to_string(file.with_extension("txt"))?);
        if round == 1 {
            (scores, count, sound) = Default::default();
        }
        for (order, score) in orders.iter().zip(&mut scores) {
            settle();
            let Transcribed { seconds, text } = worker.borrow_mut().ask(order)?;
            score.seconds += seconds;
            score.errors += strsim::generic_levenshtein(&expected, &words(&text));
        }
        let wav = hound::WavReader::open(file)?;
        sound += f64::from(wav.duration()) / f64::from(wav.spec().sample_rate);
        count += expected.len();
    }
    Ok((scores, count, sound))
}

/// Without case and punctuation, and with digits as English words.
fn words(text: &str) -> Vec<String> {
    let spelled = |word: &str| {
        word.parse()
            .ok()
            .and_then(|digit: usize| DIGITS.get(digit))
            .map_or(word, |it| it)
            .to_owned()
    };
    text.to_lowercase()
        .split(|it: char| !it.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(spelled)
        .collect()
}
