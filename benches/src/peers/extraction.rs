//! Many documents under one schema: `extract` beside llama-server's schema-constrained chat.

use std::time::Instant;

use anyhow::{Result, ensure};
use fastrand::Rng;
use futures_util::{StreamExt, TryStreamExt, stream};
use nearside::local_text::{LocalText, Model};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::machine;
use super::servers::{Contestant, MODEL, Servers, Slots};
use crate::http::Connection;
use crate::measure::{median, settle};
use crate::models::Models;
use crate::program::Program;
use crate::report::{Table, Target, figure};

const ROUNDS: usize = 3;
const DOCUMENTS: usize = 16;
const SLOTS: Slots = Slots { count: 4, tokens: 2048 };
const NAMES: [&str; 6] =
    ["Ada Byron", "Ivo Petrak", "Mei Tanaka", "Sam Okoro", "Lena Voss", "Raj Mehta"];
const TOWNS: [&str; 6] = ["Leeds", "Graz", "Porto", "Tartu", "Cork", "Ghent"];
const GOODS: [&str; 6] =
    ["Garden hose", "Spade", "Work gloves", "Wall paint", "Hinge set", "Door mat"];

/// A text, and the number that its last field has to be.
type Document = (String, u32);
/// Makes documents of one kind.
type Kind = fn(&mut Rng) -> Document;

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let (servers, store) = (Servers::build()?, Models::new("granite-4.0-350m").store());
    let provider = LocalText::builder(MODEL).model(Model::default()).store(store);
    let gguf = runtime.block_on(provider.auto_download(true).build().gguf_path())?;
    let title = format!("Documents a second, on {}", machine::describe()?);
    let mut table = Table::new(title, &["Documents", "Nearside", "llama.cpp", "Ratio"]);
    runtime.block_on(async {
        let ours = servers.start(Contestant::Nearside, &gguf, SLOTS).await?;
        let theirs = servers.start(Contestant::LlamaCpp, &gguf, SLOTS).await?;
        let kinds: [(_, Kind, _); 2] = [
            (
                "Messages of one sentence",
                message,
                schema(&["recipient", "town", "phone"], "parcels"),
            ),
            (
                "Delivery notes of 20 lines",
                note,
                schema(&["supplier", "supplier_address", "date"], "total"),
            ),
        ];
        let mut random = Rng::with_seed(1);
        for (name, document, schema) in kinds {
            let mut rates = [Vec::new(), Vec::new()];
            // The first round gives each server the schema. No document is sent twice.
            for count in [SLOTS.count].into_iter().chain([DOCUMENTS; ROUNDS]) {
                let documents = Vec::from_iter((0..count).map(|_| document(&mut random)));
                for (index, server) in [&ours, &theirs].into_iter().enumerate() {
                    settle();
                    let rate = rate(server, index == 0, &schema, &documents).await?;
                    rates[index].extend((count == DOCUMENTS).then_some(rate));
                }
            }
            let [ours, theirs] = rates.map(median);
            table.row(
                name,
                [figure(ours), figure(theirs), Target::AtLeast(3.0).judge(ours / theirs)],
            );
        }
        Ok(vec![table])
    })
}

async fn rate(
    server: &Program,
    is_ours: bool,
    schema: &Value,
    documents: &[Document],
) -> Result<f64> {
    let ask = async |(text, number): &Document| {
        // llama-server does not show the model a response format, so its users do.
        let system =
            json!({"role": "system", "content": format!("Extract JSON of this schema:\n{schema}")});
        let user = json!({"role": "user", "content": text});
        let mut body = json!({
            "model": MODEL, "temperature": 0, "max_tokens": 256, "stream": true,
            "messages": if is_ours { json!([user]) } else { json!([system, user]) },
            "response_format": {"type": "json_schema", "json_schema": {"name": "data", "schema": schema}},
        });
        if is_ours {
            body["nearside"] = json!({"extract": true});
        }
        let answer =
            Connection::open(server.port).await?.ask("/v1", body.to_string().into()).await?;
        let data: serde_json::Map<String, Value> = serde_json::from_str(&answer.text)?;
        anyhow::Ok(data.values().any(|value| value.as_f64() == Some(f64::from(*number))))
    };
    let started = Instant::now();
    let right: Vec<_> =
        stream::iter(documents).map(ask).buffer_unordered(2 * SLOTS.count).try_collect().await?;
    let count = right.iter().filter(|&&is_right| is_right).count();
    ensure!(
        !is_ours || 2 * count > right.len(),
        "only {count} of {} answers are right",
        right.len()
    );
    Ok(right.len() as f64 / started.elapsed().as_secs_f64())
}

fn schema(strings: &[&str], number: &str) -> Value {
    let fields = strings.iter().map(|&key| (key, "string")).chain([(number, "number")]);
    let field = |(key, kind): (&str, &str)| {
        let description = format!("The {}, as the text has it.", key.replace('_', " "));
        (key.to_owned(), json!({"type": [kind, "null"], "description": description}))
    };
    let required = Vec::from_iter(fields.clone().map(|it| it.0));
    json!({"type": "object", "properties": Value::from_iter(fields.map(field)), "required": required})
}

fn message(random: &mut Rng) -> Document {
    let (name, town, count) = (pick(random, NAMES), pick(random, TOWNS), random.u32(2..900));
    (format!("{count} parcels are to go to {name} in {town} by the end of the week."), count)
}

fn note(random: &mut Rng) -> Document {
    let (name, town, street) = (pick(random, NAMES), pick(random, TOWNS), random.u32(1..200));
    let mut text = format!(
        "Delivery note {}\n{name} Supplies Ltd\n{street} Quay Road\n{town}\nDate {}/03/2024\nItem Qty Amount\n",
        random.u32(10_000..99_999),
        random.u32(13..29),
    );
    let mut total = 0;
    for _ in 0..12 {
        let amount = random.u32(3..90);
        text += &format!("{} {} {amount}.00\n", pick(random, GOODS), random.u32(1..9));
        total += amount;
    }
    (format!("{text}Total {total}.00\nPlease report any damage within seven days."), total)
}

fn pick(random: &mut Rng, all: [&'static str; 6]) -> &'static str {
    all[random.usize(..all.len())]
}
