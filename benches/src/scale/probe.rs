//! Work that is measured in a fresh process, so that all the memory in it is that work's.

use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nearside::contracts::{MAX_DOCUMENT_BYTES, TaskRequest, decode};
use nearside::{Config, Engine, Limits};
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use super::process::Holdings;
use crate::measure::{median, timed};
use crate::stream::{Client, PROMPT, load};
use crate::upstream::{CROWD, MODEL, Reply};
use crate::{documents, speech};

#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) enum Probe {
    /// Decodes a chat so many times, and holds all the copies.
    Document {
        messages: usize,
        copies: usize,
    },
    Speech {
        chars: usize,
    },
    Reply {
        port: u16,
        chunks: usize,
    },
    Refusal {
        port: u16,
        excess: Excess,
    },
    /// Ten stages of 10,000 runs.
    Runs {
        port: u16,
    },
    /// Ten stages, in each of which a whole crowd of streams is open at once, ten times over.
    Crowds {
        port: u16,
    },
    /// Reads a configuration, builds an engine and runs one request.
    FirstRun {
        port: u16,
    },
}

/// Input that is past a limit.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) enum Excess {
    Document,
    Nesting,
    Speech,
    Line,
    Reply,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Findings {
    /// The median time of a stage.
    pub(super) seconds: f64,
    pub(super) before: Holdings,
    pub(super) after_first: Holdings,
    pub(super) after_last: Holdings,
}

impl Findings {
    /// How far memory rose above what was resident before the work.
    pub(super) fn growth(&self) -> u64 {
        self.after_last.peak_bytes.saturating_sub(self.before.resident_bytes)
    }

    /// Does `stage` so many times, and looks at the process after the first and the last.
    fn of<T>(stages: usize, mut stage: impl FnMut() -> Result<T>) -> Result<Self> {
        let before = Holdings::now()?;
        let mut times = vec![timed(&mut stage)?.0];
        let after_first = Holdings::now()?;
        for _ in 1..stages {
            times.push(timed(&mut stage)?.0);
        }
        Ok(Self { seconds: median(times), before, after_first, after_last: Holdings::now()? })
    }
}

/// The child's side of [`Probe::run`].
pub(crate) fn answer(probe: &str) -> Result<()> {
    let findings = serde_json::from_str::<Probe>(probe)?.work(&Runtime::new()?)?;
    println!("{}", serde_json::to_string(&findings)?);
    Ok(())
}

impl Probe {
    pub(super) fn run(self) -> Result<Findings> {
        let probe = serde_json::to_string(&self)?;
        let mut command = Command::new(std::env::current_exe()?);
        let output = command.args(["probe", &probe]).stderr(Stdio::inherit()).output()?;
        ensure!(output.status.success(), "the probe {probe} ended with {}", output.status);
        Ok(serde_json::from_slice(&output.stdout)?)
    }

    fn work(self, runtime: &Runtime) -> Result<Findings> {
        match self {
            Self::Document { messages, copies } => {
                let json = documents::chat(messages);
                let read = |_| Ok(decode::<TaskRequest>(&json)?);
                Findings::of(21, || (0..copies).map(read).collect::<Result<Vec<_>>>())
            }
            Self::Speech { chars } => {
                let engine = speech::engine(runtime, speech::DEFAULT_VOICE)?;
                let text = documents::prose(chars);
                Findings::of(1, || Ok(runtime.block_on(engine.generate_speech(&text, "en"))?))
            }
            Self::Reply { port, chunks } => {
                let reply = Reply::Chunks(chunks);
                let engine = Engine::connect(&reply.base_url(port))?;
                Findings::of(21, || runtime.block_on(load(&engine, reply, 1, 1)))
            }
            Self::Refusal { port, excess } => excess.refused(runtime, port),
            Self::Runs { port } => {
                let engine = Engine::connect(&Reply::Chunks(4).base_url(port))?;
                Findings::of(10, || runtime.block_on(runs(&engine, 50, 200)))
            }
            Self::Crowds { port } => {
                let engine = Engine::connect(&Reply::Crowded.base_url(port))?;
                Findings::of(10, || {
                    runtime.block_on(load(&engine, Reply::Crowded, CROWD, 10))?;
                    // Connections that are not kept close on tasks of their own.
                    std::thread::sleep(Duration::from_millis(200));
                    Ok(())
                })
            }
            Self::FirstRun { port } => Findings::of(1, || {
                let url = Reply::Chunks(4).base_url(port);
                let file = format!(
                    "builtin = false\n[providers.server]\nkind = 'openai'\n\
                     base_url = '{url}'\nmodel = '{MODEL}'"
                );
                runtime.block_on(runs(&Config::parse(&file)?.build()?, 1, 1))
            }),
        }
    }
}

/// Has each of `at_once` futures make `each` runs of four chunks.
async fn runs(engine: &Engine, at_once: usize, each: usize) -> Result<()> {
    let expected = &Reply::Chunks(4).text();
    let series = (0..at_once).map(|_| async {
        for _ in 0..each {
            let answer = Some(engine.generate_text(PROMPT).await?);
            ensure!(answer == *expected, "a wrong answer came: {answer:?}");
        }
        Ok(())
    });
    futures_util::future::try_join_all(series).await.map(drop)
}

impl Excess {
    fn refused(self, runtime: &Runtime, port: u16) -> Result<Findings> {
        let decoding = |json: String| {
            Findings::of(1, || names_its_limit(decode::<TaskRequest>(&json).map_err(Into::into)))
        };
        let streaming = |reply: Reply| {
            let engine = Engine::connect(&reply.base_url(port))?;
            Findings::of(1, || names_its_limit(runtime.block_on(engine.answer())))
        };
        match self {
            Self::Document => {
                decoding(" ".repeat(MAX_DOCUMENT_BYTES) + &documents::small_request())
            }
            Self::Nesting => {
                let [open, close] = ["[", "]"].map(|bracket| bracket.repeat(1_000_000));
                decoding(format!(r#"{{"deep":{open}{close}}}"#))
            }
            Self::Speech => {
                let engine = Engine::builder().build()?;
                let text = documents::prose(10 * Limits::default().speech_chars as usize);
                let speak = || Ok(runtime.block_on(engine.generate_speech(&text, "en"))?);
                Findings::of(1, || names_its_limit(speak()))
            }
            Self::Line => streaming(Reply::EndlessLine),
            Self::Reply => streaming(Reply::EndlessChunks),
        }
    }
}

fn names_its_limit<T>(result: Result<T>) -> Result<()> {
    let message = result.err().context("input past a limit was accepted")?.to_string();
    ensure!(message.contains("limit"), "the refusal names no limit: {message}");
    Ok(())
}
