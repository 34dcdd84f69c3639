//! typify's types for `schemas/` read what the contract allows.

use std::fs;
use std::process::Command;

use nearside_codegen::{Options, Output, Style, generate};
use serde_json::Value;

use super::{CASES, sources};

/// Prints each line of its input that the type named at the start of the line does not read.
const MAIN: &str = r#"
fn main() {
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let (schema, json) = line.split_once(' ').unwrap();
        let outcome = match schema {
            ARMS
            _ => unreachable!(),
        };
        outcome.unwrap_or_else(|error| println!("{line}: {error}"));
    }
}
"#;

/// serde takes `7.0` for no integer, and typify's widest signed one has 64 bits.
fn has_plain_numbers(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) | Value::String(_) => true,
        Value::Number(it) => it.is_i64() || it.as_f64().is_some_and(|it| it.fract() != 0.0),
        Value::Array(items) => items.iter().all(has_plain_numbers),
        Value::Object(members) => members.values().all(has_plain_numbers),
    }
}

#[test]
fn typifys_types_read_every_valid_example() {
    let root = xtask::workspace_root();
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), Into::into);
    let folder = target.join("tmp/typified");
    let mut options = Options::default();
    options.style = Style::Typify;
    let code = generate(root.join("schemas"), &Output::Crate(folder.clone()), &options).unwrap();
    code.write().unwrap();

    let arms = sources().into_iter().map(|source| {
        let schema: Value = source.text.parse().unwrap();
        let name = schema["title"].as_str().unwrap();
        format!("{:?} => serde_json::from_str::<typified::{name}>(json).map(drop),", source.name())
    });
    fs::write(folder.join("src/main.rs"), MAIN.replace("ARMS", &String::from_iter(arms))).unwrap();
    let manifest = fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    if !manifest.contains("[workspace]") {
        fs::write(folder.join("Cargo.toml"), manifest + "\n[workspace]\n").unwrap();
    }
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();

    let generated = super::generate();
    let mut lines = String::new();
    for cases in &*CASES {
        let valid =
            cases.documents.iter().filter(|(it, is_valid)| *is_valid && has_plain_numbers(it));
        for document in generated.samples(&cases.schema).iter().chain(valid.map(|(it, _)| it)) {
            lines += &format!("{} {document}\n", cases.schema);
        }
    }
    fs::write(folder.join("documents.txt"), lines).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["--config", "profile.dev.debug=false", "run", "--quiet"])
        .env("CARGO_TARGET_DIR", &target)
        .current_dir(&folder)
        .stdin(fs::File::open(folder.join("documents.txt")).unwrap())
        .output()
        .unwrap();
    let [refused, errors] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success() && !errors.contains("warning"), "{errors}");
    assert_eq!(refused.lines().take(10).collect::<Vec<_>>(), [""; 0]);
}
