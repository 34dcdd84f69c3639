//! Decoding and validating a document.

mod plain;
mod scripts;
mod validated;

use anyhow::{Result, ensure};
use nearside::contracts::{Contract, ProviderDynamicCapabilities, TaskRequest, decode};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::scripts::{beside_ajv, beside_pydantic};
use self::validated::{Validators, compiled};
use crate::documents;
use crate::measure::{call, per_call};
use crate::report::{Table, Target, ratio, time};

const COLUMNS: &[&str] = &[
    "Document",
    "Nearside",
    "jsonschema on a tree",
    "jsonschema on the text",
    "Speed against the faster",
    "Plain serde",
    "Speed against it",
    "serde_json on our types",
    "Speed against it",
];

pub(crate) fn run() -> Result<Vec<Table>> {
    let mut table = Table::new("Decode and validate", COLUMNS);
    let validators = Validators::new::<TaskRequest>(compiled::Request::is_valid)?;
    for (name, json) in [
        ("Small request", documents::small_request()),
        ("20-message chat", documents::chat(20)),
        ("Speech request", documents::speech_request()),
    ] {
        compare::<TaskRequest, plain::Request>(&mut table, name, &json, &validators)?;
    }
    type Capabilities = ProviderDynamicCapabilities;
    let validators = Validators::new::<Capabilities>(compiled::Capabilities::is_valid)?;
    let json = documents::capabilities(200).to_string();
    compare::<Capabilities, plain::Capabilities>(&mut table, "200 voices", &json, &validators)?;
    Ok(vec![table])
}

fn compare<Exact: Contract + DeserializeOwned, Plain: DeserializeOwned + Serialize>(
    table: &mut Table,
    name: &str,
    json: &str,
    validators: &Validators,
) -> Result<()> {
    let exact = |json: &str| decode::<Exact>(json);
    let tree = |json: &str| validators.through_tree::<Plain>(json);
    let text = |json: &str| validators.in_place::<Plain>(json);
    let plain = |json: &str| serde_json::from_str::<Plain>(json);

    let document: Value = serde_json::from_str(json)?;
    let read =
        [encode(exact(json)?)?, encode(tree(json)?)?, encode(text(json)?)?, encode(plain(json)?)?];
    ensure!(read.iter().all(|read| *read == document), "{name}: a decoder changed the document");
    let broken = documents::emptied(document).to_string();
    let refused = exact(&broken).is_err() && tree(&broken).is_err() && text(&broken).is_err();
    ensure!(refused && plain(&broken).is_ok(), "{name}: the validators disagree on a broken copy");

    let by_serde_json = |json: &str| serde_json::from_str::<Exact>(json);
    let [exact, tree, text, plain, by_serde_json] = per_call([
        &call(json, exact),
        &call(json, tree),
        &call(json, text),
        &call(json, plain),
        &call(json, by_serde_json),
    ])?;
    let cells = [
        time(exact),
        time(tree),
        time(text),
        Target::AtLeast(2.2).judge(tree.min(text) / exact),
        time(plain),
        Target::AtLeast(1.0).judge(plain / exact),
        time(by_serde_json),
        ratio(by_serde_json / exact),
    ];
    table.row(format!("{name}, {} bytes", json.len()), cells);
    Ok(())
}

/// The value as JSON, less the nulls that plain types write for absent fields.
fn encode(value: impl Serialize) -> Result<Value> {
    fn prune(value: &mut Value) {
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(prune);
        } else if let Some(items) = value.as_array_mut() {
            items.iter_mut().for_each(prune);
        }
    }
    let mut value = serde_json::to_value(value)?;
    prune(&mut value);
    Ok(value)
}
