//! Runs cases in the JSON Schema Test Suite's format through generated, compiled types.

mod build;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::catch_unwind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use self::build::{Answer, Project};
use crate::schema::{decode_text, normalise};
use crate::{Generated, Refusal, Source, files};

/// A schema and the verdicts that it must give.
#[derive(Deserialize)]
pub struct Group {
    /// What the group is about.
    pub description: String,
    /// The schema.
    pub schema: Value,
    /// The documents.
    pub tests: Vec<Test>,
}

/// A document and its verdict.
#[derive(Deserialize)]
pub struct Test {
    /// The document.
    pub data: Value,
    /// Whether the schema accepts it.
    pub valid: bool,
}

/// How a group fared.
#[derive(Debug, PartialEq)]
pub enum Outcome {
    /// Exact, by Rust types alone.
    Typed,
    /// Exact, with these keywords left to the jsonschema crate.
    Checked(String),
    /// The generator refused the schema, for this reason.
    Refused(String),
    /// A wrong verdict, a changed document, a panic, or code that does not build cleanly.
    Wrong(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Typed => f.write_str("exact, typed"),
            Self::Checked(places) => write!(f, "exact, checked by the library: {places}"),
            Self::Refused(reason) => write!(f, "refused: {reason}"),
            Self::Wrong(reason) => write!(f, "WRONG: {reason}"),
        }
    }
}

/// The groups of a file, or of every `*.json` in and below a folder. Their descriptions name the file.
pub fn read(path: &Path) -> Result<Vec<Group>> {
    if path.is_dir() {
        let names = files::list(path)?.into_iter().filter(|name| name.ends_with(".json"));
        let groups = names.map(|name| read(&path.join(name))).collect::<Result<Vec<_>>>()?;
        ensure!(!groups.is_empty(), "{} holds no *.json file", path.display());
        return Ok(groups.into_iter().flatten().collect());
    }
    let text = decode_text(&fs_err::read(path)?).with_context(|| path.display().to_string())?;
    let mut groups: Vec<Group> = serde_json::from_str(&text).with_context(|| {
        format!("{} is not in the format of the JSON Schema Test Suite", path.display())
    })?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    groups.iter_mut().for_each(|group| group.description.insert_str(0, &format!("{file}: ")));
    Ok(groups)
}

/// The outcome of each group. All of them are compiled together.
pub fn run(groups: &[Group]) -> Result<Vec<Outcome>> {
    let (mut accepted, mut outcomes) = (BTreeMap::new(), BTreeMap::new());
    for (index, group) in groups.iter().enumerate() {
        match generate(&group.schema) {
            Ok(generated) => drop(accepted.insert(index, generated)),
            Err(outcome) => drop(outcomes.insert(index, outcome)),
        }
    }
    let project = Project::open()?;
    let mut broken = BTreeMap::new();
    let program = project.build(&mut accepted, &mut broken)?;
    outcomes.extend(broken.into_iter().map(|(index, message)| (index, Outcome::Wrong(message))));
    for (index, generated) in accepted {
        let tests = &groups[index].tests;
        let mistake = match build::ask(&program, index, tests.iter().map(|test| &test.data)) {
            Ok(answers) => {
                tests.iter().zip(answers).find_map(|(test, answer)| mistake(test, answer))
            }
            Err(error) => Some(error.to_string()),
        };
        let places: Vec<_> =
            generated.library_checks().into_iter().map(|it| format!("#{}", it.pointer)).collect();
        let exact =
            if places.is_empty() { Outcome::Typed } else { Outcome::Checked(places.join(", ")) };
        outcomes.insert(index, mistake.map_or(exact, Outcome::Wrong));
    }
    Ok(outcomes.into_values().collect())
}

fn generate(schema: &Value) -> Result<Generated, Outcome> {
    let source = Source { file: "root.schema.json".to_owned(), text: schema.to_string() };
    match catch_unwind(|| Generated::new(vec![source])) {
        Ok(Ok(generated)) => Ok(generated),
        Ok(Err(error)) if error.is::<Refusal>() => Err(Outcome::Refused(error.to_string())),
        Ok(Err(error)) => Err(Outcome::Wrong(format!("{error:#}"))),
        Err(_) => Err(Outcome::Wrong("the generator panicked".to_owned())),
    }
}

fn mistake(Test { data, valid }: &Test, answer: Answer) -> Option<String> {
    match answer {
        Answer::Valid(_) if !valid => Some(format!("accepts {data}")),
        Answer::Valid(again) => {
            (normalise(&again) != normalise(data)).then(|| format!("turns {data} into {again}"))
        }
        Answer::Invalid(reason) => valid.then(|| format!("refuses {data}: {reason}")),
        Answer::Fault(fault) => Some(format!("{fault}, on {data}")),
    }
}
