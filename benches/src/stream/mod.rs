//! Streamed requests to a loopback server.

mod clients;

use anyhow::Result;
use nearside::Engine;
use serde::Serialize;
use tokio::runtime::Runtime;

use self::clients::{AsyncOpenAi, GenAi};
pub(crate) use self::clients::{Client, PROMPT, load};
use crate::measure::{interleave, median, timed};
use crate::python::Worker;
use crate::report::{Table, Target, figure, ratio};
use crate::upstream::{MODEL, Reply, Server};

/// One turn's work: `at_once` tasks that each make `each` requests for `chunks` chunks.
#[derive(Clone, Copy)]
struct Case {
    chunks: usize,
    at_once: usize,
    each: usize,
}

const CASES: [Case; 4] = [
    Case { chunks: 1, at_once: 1, each: 300 },
    Case { chunks: 1, at_once: 64, each: 20 },
    Case { chunks: 200, at_once: 1, each: 50 },
    Case { chunks: 200, at_once: 64, each: 2 },
];

impl Case {
    fn label(self) -> String {
        format!("{}, {} at a time", self.chunks, self.at_once)
    }

    fn reply(self) -> Reply {
        Reply::Chunks(self.chunks)
    }

    fn per_second(self, seconds: f64) -> f64 {
        (self.at_once * self.each) as f64 / seconds
    }

    fn contestant<C: Client>(
        self,
        runtime: &Runtime,
        server: &Server,
    ) -> Result<impl FnMut() -> Result<f64>> {
        let client = C::connect(&self.reply().base_url(server.port))?;
        let work = move || runtime.block_on(load(&client, self.reply(), self.at_once, self.each));
        Ok(move || Ok(self.per_second(timed(&work)?.0)))
    }
}

pub(crate) fn beside_clients(runtime: &Runtime) -> Result<Vec<Table>> {
    let server = Server::start()?;
    let columns = &["Chunks", "Nearside", "async-openai", "genai", "Against the faster"];
    let mut table = Table::new("Streamed requests per second", columns);
    for case in CASES {
        let [ours, async_openai, genai] = interleave(
            61,
            [
                &mut case.contestant::<Engine>(runtime, &server)?,
                &mut case.contestant::<AsyncOpenAi>(runtime, &server)?,
                &mut case.contestant::<GenAi>(runtime, &server)?,
            ],
        )?
        .map(median);
        let verdict = Target::AtLeast(0.95).judge(ours / async_openai.max(genai));
        table.row(case.label(), [figure(ours), figure(async_openai), figure(genai), verdict]);
    }
    Ok(vec![table])
}

pub(crate) fn beside_litellm(runtime: &Runtime) -> Result<Vec<Table>> {
    #[derive(Serialize)]
    struct Order {
        base_url: String,
        model: &'static str,
        prompt: &'static str,
        expected: Option<String>,
        at_once: usize,
        each: usize,
    }

    let server = Server::start()?;
    let mut worker = Worker::start("litellm")?;
    let columns = &["Chunks", "Nearside", "LiteLLM's router", "Ratio"];
    let mut table = Table::new("Streamed requests per second", columns);
    for case in CASES {
        // A turn of the usual length would take it minutes.
        let short = Case { each: case.each.div_ceil(10), ..case };
        let order = Order {
            base_url: case.reply().base_url(server.port),
            model: MODEL,
            prompt: PROMPT,
            expected: case.reply().text(),
            at_once: short.at_once,
            each: short.each,
        };
        let mut litellm = || Ok(short.per_second(worker.ask(&order)?));
        let [ours, theirs] =
            interleave(3, [&mut case.contestant::<Engine>(runtime, &server)?, &mut litellm])?
                .map(median);
        table.row(case.label(), [figure(ours), figure(theirs), ratio(ours / theirs)]);
    }
    Ok(vec![table])
}
