//! `nearside serve` in front of a scripted server.

use std::process::Command;

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use http_body_util::BodyExt;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::http::{Connection, KEY, question};
use crate::measure::{interleave, median, model_threads, timed};
use crate::program::{Program, build_nearside};
use crate::report::{Table, Target, figure, memory, time};
use crate::stream::PROMPT;
use crate::upstream::{MODEL, Reply, Server};

/// The lengths of the answers. Each is also the name of the model that gives it.
const CHUNKS: [usize; 2] = [1, 20];
const ENDLESS: &str = "endless";

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let (upstream, program) = (Server::start()?, build_nearside()?);
    let replies = CHUNKS.map(|chunks| (chunks.to_string(), Reply::Chunks(chunks))).into_iter();
    let config = replies.chain([(ENDLESS.to_owned(), Reply::EndlessChunks)]).map(|(id, reply)| {
        let url = reply.base_url(upstream.port);
        format!("[providers.{id}]\nkind = 'openai'\nbase_url = '{url}'\nmodel = '{MODEL}'\n")
    });
    let config: String = config.collect();
    let start = || runtime.block_on(Program::nearside(&program, &config));
    Ok(vec![
        latency(runtime, &start()?, &upstream)?,
        endurance(runtime, &start()?)?,
        throughput(runtime, &start()?, &upstream)?,
    ])
}

/// Makes `each` requests on each of some connections, and returns how long every one took.
async fn load(
    port: u16,
    base: &str,
    chunks: usize,
    connections: usize,
    each: usize,
) -> Result<Vec<f64>> {
    let (body, expected) =
        (question(&chunks.to_string(), PROMPT, 100), Reply::Chunks(chunks).text());
    let client = async || {
        let (mut connection, mut times) = (Connection::open(port).await?, Vec::new());
        for _ in 0..each {
            let answer = connection.ask(base, body.clone()).await?;
            ensure!(Some(&answer.text) == expected.as_ref(), "the answer is {answer:?}");
            times.push(answer.end);
        }
        Ok(times)
    };
    Ok(try_join_all((0..connections).map(|_| client())).await?.concat())
}

/// On one of the runtime's threads, beside its connections, so that no request changes threads.
fn on_runtime<T: Send + 'static>(
    runtime: &Runtime,
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    runtime.block_on(runtime.spawn(work))?
}

fn latency(runtime: &Runtime, nearside: &Program, upstream: &Server) -> Result<Table> {
    let columns = &["Chunks", "Direct", "Through Nearside", "Added", "As a share of 0.3 ms"];
    let mut table = Table::new("Median time of a streamed request, one at a time", columns);
    for chunks in CHUNKS {
        let turn = |port, base: String| {
            on_runtime(runtime, async move { load(port, &base, chunks, 1, 200).await })
        };
        let [direct, through] = interleave(
            25,
            [&mut || turn(upstream.port, format!("/{chunks}")), &mut || {
                turn(nearside.port, "/v1".to_owned())
            }],
        )?
        .map(|turns| median(turns.concat()));
        let added = through - direct;
        table.row(
            chunks.to_string(),
            [time(direct), time(through), time(added), Target::AtMost(1.0).judge(added / 3e-4)],
        );
    }
    Ok(table)
}

fn throughput(runtime: &Runtime, nearside: &Program, upstream: &Server) -> Result<Table> {
    const CONNECTIONS: usize = 64;
    let litellm = runtime.block_on(litellm(upstream))?;
    let columns = &["Chunks", "Nearside", "LiteLLM's proxy", "Ratio"];
    let mut table =
        Table::new(format!("Streamed requests per second, on {CONNECTIONS} connections"), columns);
    for chunks in CHUNKS {
        let turn = |port, each| {
            let (seconds, times) =
                timed(|| on_runtime(runtime, load(port, "/v1", chunks, CONNECTIONS, each)))?;
            Ok(times.len() as f64 / seconds)
        };
        let [ours, theirs] =
            interleave(3, [&mut || turn(nearside.port, 150), &mut || turn(litellm.port, 5)])?
                .map(median);
        table.row(
            chunks.to_string(),
            [figure(ours), figure(theirs), Target::AtLeast(20.0).judge(ours / theirs)],
        );
    }
    Ok(table)
}

/// With a worker for each core, as its guide for production advises.
async fn litellm(upstream: &Server) -> Result<Program> {
    let program = crate::python::install("litellm-proxy")?.with_file_name("litellm");
    let models = CHUNKS.map(|chunks| {
        let url = Reply::Chunks(chunks).base_url(upstream.port);
        let parameters =
            json!({ "model": format!("openai/{MODEL}"), "api_base": url, "api_key": "none" });
        json!({ "model_name": chunks.to_string(), "litellm_params": parameters })
    });
    Program::start("/health/liveliness", |port, folder| {
        let (mut command, path) = (Command::new(program), folder.join("config.yaml"));
        fs_err::write(&path, json!({ "model_list": models }).to_string())?;
        command.args([
            "--host",
            "127.0.0.1",
            "--port",
            &port.to_string(),
            "--num_workers",
            &model_threads().to_string(),
        ]);
        command
            .arg("--config")
            .arg(path)
            .env("LITELLM_MODE", "PRODUCTION")
            .env("LITELLM_LOG", "ERROR");
        command.env("LITELLM_MASTER_KEY", &*KEY);
        // Without these it fetches files from the internet.
        for bundled in [
            "ANTHROPIC_BETA_HEADERS",
            "AUTOROUTER_PRESETS",
            "BLOG_POSTS",
            "MODEL_COST_MAP",
            "POLICY_TEMPLATES",
        ] {
            command.env(format!("LITELLM_LOCAL_{bundled}"), "True");
        }
        Ok(command)
    })
    .await
}

fn endurance(runtime: &Runtime, nearside: &Program) -> Result<Table> {
    const CONNECTIONS: usize = 256;
    let mut resident = Vec::new();
    for _ in 0..10 {
        runtime.block_on(try_join_all((0..CONNECTIONS).map(|_| fickle_client(nearside.port))))?;
        resident.push(nearside.memory("VmRSS:")?);
    }
    let columns =
        &["Requests", "After a tenth", "After half", "After all", "Growth in the second half"];
    let mut table = Table::new(
        format!("Resident memory with {CONNECTIONS} connections, a tenth hanging up"),
        columns,
    );
    let growth = Target::AtMost(1.1).judge(resident[9] as f64 / resident[4] as f64);
    table.row(
        (CONNECTIONS * 400).to_string(),
        [memory(resident[0]), memory(resident[4]), memory(resident[9]), growth],
    );
    Ok(table)
}

/// Makes 40 requests. Every tenth gets an answer that would never end, and hangs up on it.
async fn fickle_client(port: u16) -> Result<()> {
    for _ in 0..4 {
        let mut connection = Connection::open(port).await?;
        for _ in 0..9 {
            connection.ask("/v1", question(&CHUNKS[1].to_string(), PROMPT, 100)).await?;
        }
        connection.begin("/v1", question(ENDLESS, PROMPT, 100)).await?.frame().await;
    }
    Ok(())
}
