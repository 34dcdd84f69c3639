//! A model behind `nearside serve`, llama-server and Ollama: the same file, threads and requests.

mod drafts;
mod embedding;
mod extraction;
mod hybrids;
mod machine;
mod runtimes;
mod servers;
mod sources;
mod transcription;

use std::cell::Cell;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use nearside::local_text::{LocalText, Model};
use tokio::runtime::Runtime;

pub(crate) use self::drafts::run as drafts;
pub(crate) use self::embedding::run as embedding;
pub(crate) use self::extraction::run as extraction;
pub(crate) use self::hybrids::run as hybrids;
pub(crate) use self::runtimes::run as runtimes;
use self::servers::{Contestant, MODEL, Servers, Slots};
pub(crate) use self::transcription::run as transcription;
use crate::documents::sentences;
use crate::http::{Connection, Streamed, question};
use crate::measure::{median, settle};
use crate::models::Models;
use crate::program::Program;
use crate::report::{Table, Target, figure, memory, time};

/// Nearside comes first in every array of three.
const CONTESTANTS: [Contestant; 3] =
    [Contestant::Nearside, Contestant::LlamaCpp, Contestant::Ollama];
const COLUMNS: &[&str] = &["Work", "Nearside", "llama.cpp", "Ollama", "Against the better"];
const ANSWER_TOKENS: usize = 48;
const CALLERS: usize = 4;

/// A model to compare the servers on.
pub(crate) struct Subject {
    repository: &'static str,
    /// Its chat template, for Ollama, which does not use the one in the file.
    template: &'static str,
    /// How often the quick work is done. A prompt of 4,096 tokens takes minutes, and is read once.
    rounds: usize,
}

pub(crate) const DEFAULT_MODEL: Subject = Subject {
    repository: "ibm-granite/granite-4.0-350m",
    template: "<|start_of_role|>system<|end_of_role|>You are a helpful assistant. Please ensure responses \
        are professional, accurate, and safe.<|end_of_text|>\n<|start_of_role|>user<|end_of_role|>\
        {{ .Prompt }}<|end_of_text|>\n<|start_of_role|>assistant<|end_of_role|>",
    rounds: 3,
};

pub(crate) const LARGE_MODEL: Subject = Subject {
    repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    template: "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face\
        <|im_end|>\n<|im_start|>user\n{{ .Prompt }}<|im_end|>\n<|im_start|>assistant\n",
    rounds: 1,
};

pub(crate) fn run(runtime: &Runtime, subject: &Subject) -> Result<Vec<Table>> {
    let (servers, model) = (Servers::build()?, Model::hub(subject.repository));
    let name = subject.repository.rsplit('/').take(1).collect::<String>();
    let provider = LocalText::builder(MODEL).model(model).store(Models::new(&name).store());
    let q8 = runtime.block_on(provider.auto_download(true).build().gguf_path())?;
    let q4 = servers.quantize(&q8, &name)?;
    let machine = machine::describe()?;
    for (kind, gguf, targets) in [("Q8_0", q8, [1.5, 1.25]), ("Q4_K_M", q4, [1.5, 1.1])] {
        let mut table = Table::new(format!("{name} at {kind}, on {machine}"), COLUMNS);
        let contest = Contest { servers: &servers, gguf: &gguf, subject, asked: Cell::new(0) };
        runtime.block_on(contest.fill(&mut table, targets))?;
        // It takes minutes, so it is not kept waiting for the next.
        table.print()?;
    }
    Ok(Vec::new())
}

struct Contest<'a> {
    servers: &'a Servers,
    gguf: &'a Path,
    subject: &'a Subject,
    /// Numbers the prompts, so that no server can reuse more of one than its template.
    asked: Cell<usize>,
}

impl Contest<'_> {
    async fn fill(&self, table: &mut Table, [prefill, decode]: [f64; 2]) -> Result<()> {
        self.servers.import(self.gguf, self.subject.template).await?;
        let rounds = self.subject.rounds;
        let one = Slots { count: 1, tokens: 4608 };
        let cold = take_turns(3, async |index| {
            let started = Instant::now();
            let server = self.servers.start(CONTESTANTS[index], self.gguf, one).await?;
            self.ask(&server, 0, 1).await.map(|_| started.elapsed().as_secs_f64())
        });
        let cold = cold.await?.map(median);

        let servers = self.start(one).await?;
        let (bare, sample) =
            (self.ask(&servers[0], 0, 1).await?, self.ask(&servers[0], 8, 1).await?);
        let (bare, sample) = (bare.usage.prompt_tokens, sample.usage.prompt_tokens);
        let (mut decode_rows, bytes) = (Vec::new(), fs_err::metadata(self.gguf)?.len() as f64);
        let mut bandwidth = 0.0;
        for (tokens, rounds, answer) in
            [(512, rounds, 1), (bare, rounds + 2, ANSWER_TOKENS), (4096, 1, ANSWER_TOKENS)]
        {
            let sentences = (tokens - bare) * 8 / (sample - bare);
            let answers = take_turns(rounds, async |index| {
                self.ask(&servers[index], sentences, answer).await
            })
            .await?;
            let rates = |rate: fn(&Streamed) -> f64| {
                answers.each_ref().map(|all| median(all.iter().map(rate)))
            };
            let length = answers[0][0].usage.prompt_tokens;
            if tokens == bare {
                // On a shared machine it changes from minute to minute.
                bandwidth = machine::bandwidth()?;
            } else {
                let rates = rates(|it| it.usage.prompt_tokens as f64 / it.first);
                higher(table, format!("Prefill of {length} tokens, per second"), rates, prefill);
            }
            if answer > 1 {
                decode_rows.push((
                    length,
                    rates(|it| (it.usage.completion_tokens - 1) as f64 / (it.last - it.first)),
                ));
            }
        }
        for &(length, rates) in &decode_rows {
            higher(table, format!("Decoding after {length} tokens, per second"), rates, decode);
        }
        let shares =
            decode_rows[0].1.map(|rate| format!("{:.0}%", 100.0 * rate * bytes / bandwidth));
        let label = format!("Decoding at the start, as a share of {}/s", memory(bandwidth as u64));
        let verdict = Target::AtLeast(0.9).judge(decode_rows[0].1[0] * bytes / bandwidth);
        table.row(label, [&shares[..], &[verdict]].concat());
        let mut peaks = [0.0; 3];
        for (peak, server) in peaks.iter_mut().zip(servers) {
            *peak = server.memory("VmHWM:")? as f64;
        }

        self.together(table).await?;
        lower(table, "From starting the process to the first token", cold, 0.8, time);
        lower(table, "Peak resident memory", peaks, 1.0, |bytes| memory(bytes as u64));
        Ok(())
    }

    /// All tokens of the answers, over the time from sending the requests to the last of them.
    async fn together(&self, table: &mut Table) -> Result<()> {
        let servers = self.start(Slots { count: CALLERS, tokens: 512 }).await?;
        let rate = async |server, callers| {
            let started = Instant::now();
            let answers =
                try_join_all((0..callers).map(|_| self.ask(server, 0, ANSWER_TOKENS))).await?;
            let tokens: usize = answers.iter().map(|it| it.usage.completion_tokens).sum();
            anyhow::Ok(tokens as f64 / started.elapsed().as_secs_f64())
        };
        let mut alone = Vec::new();
        let rates = take_turns(self.subject.rounds, async |index| {
            if index == 0 {
                alone.push(rate(&servers[0], 1).await?);
            }
            rate(&servers[index], CALLERS).await
        });
        let rates = rates.await?.map(median);
        higher(table, format!("{CALLERS} requests at once, tokens per second"), rates, 1.1);
        let alone = median(alone);
        let cells = [
            figure(alone),
            String::new(),
            String::new(),
            Target::AtLeast(2.0).judge(rates[0] / alone),
        ];
        table.row(format!("One such request, and {CALLERS} against it"), cells);
        Ok(())
    }

    /// Starts all three, and has each load the model.
    async fn start(&self, slots: Slots) -> Result<Vec<Program>> {
        let mut servers = Vec::new();
        for contestant in CONTESTANTS {
            let server = self.servers.start(contestant, self.gguf, slots).await?;
            self.ask(&server, 0, 2).await?;
            servers.push(server);
        }
        Ok(servers)
    }

    /// Asks for a story, after so many sentences of another.
    async fn ask(&self, server: &Program, count: usize, max_tokens: usize) -> Result<Streamed> {
        let number = 100 + self.asked.replace(self.asked.get() + 1) * 37 % 900;
        let prompt =
            format!("{number}. {}\nWrite a long story about a lighthouse.", sentences(0, count));
        let answer = Connection::open(server.port)
            .await?
            .ask("/v1", question(MODEL, &prompt, max_tokens))
            .await?;
        ensure!(
            4 * answer.usage.completion_tokens >= max_tokens,
            "the answer is too short to time: {answer:?}"
        );
        Ok(answer)
    }
}

/// Each round starts with the next contestant.
async fn take_turns<T>(
    rounds: usize,
    mut turn: impl AsyncFnMut(usize) -> Result<T>,
) -> Result<[Vec<T>; 3]> {
    let mut samples = [(); 3].map(|()| Vec::new());
    for index in (0..rounds).flat_map(|round| (0..3).map(move |place| (round + place) % 3)) {
        settle();
        samples[index].push(turn(index).await?);
    }
    Ok(samples)
}

fn higher(table: &mut Table, label: String, values: [f64; 3], target: f64) {
    let verdict = Target::AtLeast(target).judge(values[0] / values[1].max(values[2]));
    table.row(label, [&values.map(figure)[..], &[verdict]].concat());
}

fn lower(
    table: &mut Table,
    label: &str,
    values: [f64; 3],
    target: f64,
    show: impl Fn(f64) -> String,
) {
    let verdict = Target::AtMost(target).judge(values[0] / values[1].min(values[2]));
    table.row(label, [&values.map(show)[..], &[verdict]].concat());
}
