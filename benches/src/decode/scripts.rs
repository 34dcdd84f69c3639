//! Decoding with our contract's TypeScript and Python. Each peer's script times both sides in one process.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::documents;
use crate::python::{Worker, succeed};
use crate::report::{Table, Target, ratio, time};

#[derive(Serialize)]
struct Order {
    code: PathBuf,
    name: &'static str,
    schema: PathBuf,
    json: String,
    broken: String,
}

/// Seconds per call.
#[derive(Deserialize)]
struct Times {
    ours: f64,
    peer: f64,
}

#[derive(Deserialize)]
struct NodeTimes {
    #[serde(flatten)]
    times: Times,
    /// `from`, after `JSON.parse`.
    parsed: f64,
}

fn benches() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Each with its label. `code` is a folder below `generated/`.
fn orders(code: &str) -> Result<Vec<(String, Order)>> {
    const REQUEST: (&str, &str) = ("TaskRequest", "task-request");
    const CAPABILITIES: (&str, &str) =
        ("ProviderDynamicCapabilities", "provider-dynamic-capabilities");
    let documents = [
        ("Small request", REQUEST, documents::small_request()),
        ("20-message chat", REQUEST, documents::chat(20)),
        ("Speech request", REQUEST, documents::speech_request()),
        ("200 voices", CAPABILITIES, documents::capabilities(200).to_string()),
    ];
    let orders = documents.into_iter().map(|(label, (name, schema), json)| {
        let order = Order {
            code: benches().with_file_name("generated").join(code),
            name,
            schema: benches().with_file_name("schemas").join(format!("{schema}.schema.json")),
            broken: documents::emptied(serde_json::from_str(&json)?).to_string(),
            json,
        };
        Ok((format!("{label}, {} bytes", order.json.len()), order))
    });
    orders.collect()
}

pub(crate) fn beside_ajv() -> Result<Vec<Table>> {
    const COLUMNS: &[&str] = &[
        "Document",
        "`JSON.parse` and Ajv",
        "`parse`",
        "Speed",
        "`JSON.parse` and `from`",
        "Speed",
    ];
    let (scripts, folder) = (benches().join("typescript"), benches().join("target/ajv"));
    fs_err::create_dir_all(&folder)?;
    fs_err::copy(scripts.join("package.json"), folder.join("package.json"))?;
    succeed(Command::new("npm").args(["install", "--silent", "--no-audit"]).current_dir(&folder))?;
    let mut worker =
        Worker::of(Command::new("node").arg(scripts.join("ajv_peer.mjs")).current_dir(&folder))?;

    let mut table = Table::new("Decode and validate in TypeScript", COLUMNS);
    for (label, order) in orders("typescript")? {
        let NodeTimes { times: Times { ours, peer }, parsed } = worker.ask(&order)?;
        let speed = Target::AtLeast(1.0).judge(peer / ours);
        table.row(label, [time(peer), time(ours), speed, time(parsed), ratio(peer / parsed)]);
    }
    Ok(vec![table])
}

pub(crate) fn beside_pydantic() -> Result<Vec<Table>> {
    const COLUMNS: &[&str] = &["Document", "Pydantic", "`from_json`", "Speed"];
    let (mut worker, mut table) =
        (Worker::start("pydantic")?, Table::new("Decode and validate in Python", COLUMNS));
    for (label, order) in orders("python/nearside_contracts")? {
        let Times { ours, peer } = worker.ask(&order)?;
        table.row(label, [time(peer), time(ours), Target::AtLeast(0.5).judge(peer / ours)]);
    }
    Ok(vec![table])
}
