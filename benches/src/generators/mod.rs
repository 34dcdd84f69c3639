//! The generator beside cargo-typify and quicktype, each as a command that writes a module.

mod project;
mod tool;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use self::project::{Profile, Project};
use self::tool::{Installed, ROOT, Tool};
use crate::measure::{interleave, median, timed};
use crate::report::{Table, Target, figure, time};

/// Compile time and decoding speed are measured on this many cases, of those where all are exact.
const COMMON_CASES: usize = 30;

#[derive(Deserialize)]
struct Case {
    schema: Value,
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    data: Value,
    valid: bool,
}

/// How far one tool got with the cases.
struct Tally {
    project: Project,
    seconds: Vec<f64>,
    /// The modules that it wrote, by the number of their case.
    modules: BTreeMap<usize, String>,
    compiled: usize,
    right_verdicts: usize,
    exact: Vec<usize>,
}

pub(crate) fn run(cases: Option<&Path>) -> Result<Vec<Table>> {
    let mut tables = vec![growth(&Tool::Nearside.install()?)?];
    if let Some(file) = cases {
        let cases: Vec<Case> = serde_json::from_slice(&fs_err::read(file)?)
            .with_context(|| file.display().to_string())?;
        tables.push(beside_peers(&cases)?);
    }
    Ok(tables)
}

fn beside_peers(cases: &[Case]) -> Result<Table> {
    let tools = [Tool::Nearside, Tool::Typify, Tool::Quicktype];
    let tallies =
        tools.iter().map(|tool| tally(&tool.install()?, cases)).collect::<Result<Vec<_>>>()?;
    let common = (0..cases.len()).filter(|at| tallies.iter().all(|it| it.exact.contains(at)));
    let common: Vec<_> = common.take(COMMON_CASES).collect();
    let valid = |at: &usize| {
        cases[*at].tests.iter().filter(|it| it.valid).map(|it| (*at, &it.data)).collect::<Vec<_>>()
    };
    let documents: Vec<_> = common.iter().flat_map(valid).collect();

    let mut compiling = Vec::new();
    for Tally { project, modules, .. } in &tallies {
        let modules = common.iter().map(|at| (*at, modules[at].clone())).collect();
        // The first build is that of the dependencies.
        project.build(BTreeMap::new(), Profile::Release)?;
        compiling.push(timed(|| project.build(modules, Profile::Release))?.0);
    }
    let mut turns = [0, 1, 2].map(|at| {
        let (project, documents) = (&tallies[at].project, &documents);
        move || project.bytes_per_second(documents)
    });
    let speeds =
        interleave(7, turns.each_mut().map(|turn| turn as &mut dyn FnMut() -> _))?.map(median);

    let title = format!(
        "Generators on {} schemas; compiling and decoding on {} where all are exact",
        cases.len(),
        common.len()
    );
    let mut table = Table::new(
        title,
        &[
            "Generator",
            "Generate",
            "Compile",
            "Every verdict right",
            "And round trip",
            "Generating, median",
            "Compiling",
            "Decoding",
        ],
    );
    for (at, (tool, tally)) in tools.iter().zip(tallies).enumerate() {
        let counts = [tally.modules.len(), tally.compiled, tally.right_verdicts, tally.exact.len()]
            .map(|it| it.to_string());
        let times = [
            time(median(tally.seconds)),
            time(compiling[at]),
            format!("{} MB/s", figure(speeds[at] / 1e6)),
        ];
        table.row(tool.name(), [&counts[..], &times].concat());
    }
    Ok(table)
}

fn tally(tool: &Installed, cases: &[Case]) -> Result<Tally> {
    eprintln!("running {}", tool.tool.name());
    let (mut seconds, mut modules) = (Vec::new(), BTreeMap::new());
    for (at, case) in cases.iter().enumerate() {
        // typify makes no type of a root that has no title, and the runner has to know the name.
        let mut schema = case.schema.clone();
        schema.as_object_mut().map(|it| it.insert("title".to_owned(), ROOT.into()));
        if let (elapsed, Some(module)) = timed(|| tool.generate(&schema))? {
            seconds.push(elapsed);
            modules.insert(at, module);
        }
    }
    let project = Project::new(tool.tool);
    let compiled = project.build(modules.clone(), Profile::Debug)?;
    let (mut right_verdicts, mut exact) = (0, Vec::new());
    for at in compiled.iter().copied() {
        let tests = &cases[at].tests;
        let Ok(answers) = project.reencode(at, tests.iter().map(|it| &it.data)) else { continue };
        if tests.iter().zip(&answers).all(|(test, answer)| answer.is_some() == test.valid) {
            right_verdicts += 1;
            exact.extend(
                tests
                    .iter()
                    .zip(&answers)
                    .all(|(test, it)| it.as_ref().is_none_or(|it| is_same(it, &test.data)))
                    .then_some(at),
            );
        }
    }
    Ok(Tally { project, seconds, modules, compiled: compiled.len(), right_verdicts, exact })
}

/// Whatever the order of members, and however a number is spelled.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => one.as_f64() == other.as_f64(),
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, a)| other.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => one == other,
    }
}

fn growth(tool: &Installed) -> Result<Table> {
    const SIZES: [usize; 2] = [200, 2_000];
    let mut turns = SIZES.map(synthetic).map(|schema| {
        move || timed(|| tool.generate(&schema)?.context("the schema was refused")).map(|it| it.0)
    });
    let [small, large] =
        interleave(5, turns.each_mut().map(|turn| turn as &mut dyn FnMut() -> _))?.map(median);
    let mut table = Table::new("Generating a larger schema", &["Definitions", "Time", "Ratio"]);
    table.row(SIZES[0].to_string(), [time(small), String::new()]);
    table.row(SIZES[1].to_string(), [time(large), Target::AtMost(12.0).judge(large / small)]);
    Ok(table)
}

/// Definitions that refer to each other in cycles, each with an enum, a checked string and a tagged union.
fn synthetic(size: usize) -> Value {
    let to = |at: usize| json!({ "$ref": format!("#/$defs/part{}", at % size) });
    let variant = |tag: &str, at| json!({ "type": "object", "required": ["kind"], "properties": { "kind": { "const": tag }, tag: to(at) } });
    let definitions = (0..size).map(|at| {
        let properties = json!({
            "id": { "type": "string", "maxLength": 40 },
            "state": { "enum": ["new", "done"] },
            "size": { "type": ["integer", "string"] },
            "next": to(at + 1),
            "others": { "type": "array", "items": to(at * 7) },
            "source": { "oneOf": [variant("near", at + 2), variant("far", at * 3)] },
        });
        (
            format!("part{at}"),
            json!({ "type": "object", "required": ["id"], "properties": properties }),
        )
    });
    json!({ "type": "array", "items": to(0), "$defs": definitions.collect::<serde_json::Map<_, _>>() })
}
