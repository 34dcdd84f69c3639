//! Runs cases in the JSON Schema Test Suite's format through generated, compiled types.

mod answer;
mod expand;
mod rust;
mod scripts;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use self::answer::{Answer, Answers};
use self::rust::Project;
use self::scripts::{Job, Jobs};
use crate::codegen::Generated;
use crate::emit::script::Unit;
use crate::emit::{python, typescript};
use crate::ir::{Content, Shape};
use crate::language::Language;
use crate::refusal::Refusals;
use crate::schema::{Source, decode_text, normalise};
use crate::{Options, files};

/// A schema and the verdicts that it must give.
#[derive(Deserialize)]
pub struct Group {
    /// What the group is about.
    pub description: String,
    /// The schema.
    pub schema: Value,
    /// The documents.
    pub tests: Vec<Test>,
    /// How the schema is read.
    #[serde(skip)]
    pub options: Options,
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
    /// Every verdict and round trip is right.
    Exact {
        /// The keywords that are left to the jsonschema crate, or to the runtime's own interpreter.
        library: Vec<String>,
        /// How many members are loose JSON although their schema has a shape.
        loose_members: usize,
    },
    /// The generator refused the schema, or the language can't hold a document's integer, for this reason.
    Refused(String),
    /// A wrong verdict, a changed document, a panic, or code that does not build cleanly.
    Wrong(String),
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact { library, .. } if library.is_empty() => f.write_str("exact, typed"),
            Self::Exact { library, .. } => {
                write!(f, "exact, checked by the library: {}", library.join(", "))
            }
            Self::Refused(reason) => write!(f, "refused: {reason}"),
            Self::Wrong(reason) => write!(f, "WRONG: {reason}"),
        }
    }
}

/// The groups of a file, or of every `*.json` in and below a folder. Their descriptions name the file.
pub fn read_groups(path: &Path) -> Result<Vec<Group>> {
    if path.is_dir() {
        let names = files::list(path)?.into_iter().filter(|name| name.ends_with(".json"));
        let groups = names.map(|name| read_groups(&path.join(name))).collect::<Result<Vec<_>>>()?;
        ensure!(!groups.is_empty(), "{} holds no *.json file", path.display());
        return Ok(groups.into_iter().flatten().collect());
    }
    let text = decode_text(&fs_err::read(path)?).with_context(|| path.display().to_string())?;
    let mut groups: Vec<Group> = serde_json::from_str(&text).with_context(|| {
        format!("{} is not in the format of the JSON Schema Test Suite", path.display())
    })?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let options = conventions(&std::path::absolute(path)?);
    for group in &mut groups {
        group.description.insert_str(0, &format!("{file}: "));
        group.options = options.clone();
    }
    Ok(groups)
}

/// The Test Suite's cases lie in a folder that is named after their draft, and refer to the documents
/// of a `remotes` folder further up as if those were served.
fn conventions(file: &Path) -> Options {
    let named = |folder: &Path| folder.file_name()?.to_str()?.strip_prefix("draft")?.parse().ok();
    let remotes =
        file.ancestors().take(5).map(|folder| folder.join("remotes")).find(|it| it.is_dir());
    let maps = remotes.map(|folder| ("http://localhost:1234/".to_owned(), folder));
    Options {
        draft: file.ancestors().find_map(named),
        map: maps.into_iter().collect(),
        ..Options::default()
    }
}

/// The outcome of each group in Rust. They are built in the target folder of `workspace`, with its lock file.
pub fn run_groups(groups: &[Group], workspace: Option<&Path>) -> Result<Vec<Outcome>> {
    run_groups_in(Language::Rust, groups, workspace)
}

/// The outcome of each group in any language. Only Rust needs `workspace`.
pub fn run_groups_in(
    language: Language,
    groups: &[Group],
    workspace: Option<&Path>,
) -> Result<Vec<Outcome>> {
    let (mut accepted, mut outcomes) = (BTreeMap::new(), BTreeMap::new());
    for (index, Group { schema, options, .. }) in groups.iter().enumerate() {
        let source = Source { file: "root.schema.json".to_owned(), text: schema.to_string() };
        match guarded(|| Generated::new(vec![source], options)) {
            Ok(generated) => drop(accepted.insert(index, generated)),
            Err(outcome) => drop(outcomes.insert(index, outcome)),
        }
    }
    let documents = |index: usize| groups[index].tests.iter().map(|test| &test.data);
    let mut jobs = |emit: fn(&Generated) -> Result<Unit>| {
        let mut jobs = Jobs::new();
        for (index, generated) in &accepted {
            match guarded(|| emit(generated)) {
                Ok(unit) => {
                    drop(jobs.insert(*index, Job { unit, documents: documents(*index).collect() }))
                }
                Err(outcome) => drop(outcomes.insert(*index, outcome)),
            }
        }
        jobs
    };
    let answers: Answers = match language {
        Language::TypeScript => scripts::typescript(&jobs(typescript::unit))?,
        Language::Python => scripts::python(&jobs(python::unit))?,
        Language::Rust => {
            let project = Project::open(workspace, "suite")?;
            let answers = project.build(&accepted)?.into_iter().map(|(index, program)| {
                let ask = |it: PathBuf| {
                    rust::ask(&it, index, documents(index)).map_err(|it| it.to_string())
                };
                (index, program.and_then(ask))
            });
            answers.collect()
        }
    };
    for (index, answers) in answers {
        let generated = &accepted[&index];
        let is_ordered = language == Language::Rust && keeps_order(generated);
        let judged =
            answers.map(|answers| judge(&groups[index].tests, answers, generated, is_ordered));
        outcomes.insert(index, judged.unwrap_or_else(Outcome::Wrong));
    }
    Ok(outcomes.into_values().collect())
}

fn judge(tests: &[Test], answers: Vec<Answer>, generated: &Generated, is_ordered: bool) -> Outcome {
    let mut unheld = None;
    for (test, answer) in tests.iter().zip(answers) {
        if matches!(answer, Answer::Unheld(_)) && test.valid && has_large_number(&test.data) {
            unheld = Some(Outcome::Refused(format!("can't hold {}", test.data)));
        } else if let Some(mistake) = mistake(test, answer, is_ordered) {
            return Outcome::Wrong(mistake);
        }
    }
    let library =
        generated.library_checks().into_iter().map(|it| format!("#{}", it.pointer)).collect();
    unheld.unwrap_or(Outcome::Exact { library, loose_members: generated.program.loose_members() })
}

/// From 2⁵³ on, a double stands for several integers.
fn has_large_number(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) | Value::String(_) => false,
        Value::Number(number) => number.as_f64().is_some_and(|it| it.abs() >= 2_f64.powi(53)),
        Value::Array(items) => items.iter().any(has_large_number),
        Value::Object(members) => members.values().any(has_large_number),
    }
}

/// An object that a schema spells out comes back in the schema's order.
fn keeps_order(generated: &Generated) -> bool {
    let has_parts = |value: &Value| value.is_object() || value.is_array();
    let spells_out = |shape: &Shape| match shape {
        Shape::Enum(constants) => constants.iter().any(|it| has_parts(&it.value)),
        Shape::Record(record) => record
            .members
            .iter()
            .any(|it| matches!(&it.content, Content::Constant(value) if has_parts(value))),
        Shape::Tuple(_) | Shape::Tagged(_) | Shape::Union(_) | Shape::Newtype(_) => false,
    };
    !generated.rust.sorted_maps
        && !generated.program.definitions.values().any(|it| spells_out(&it.shape))
}

/// Runs a stage of the generator. Whatever goes wrong is the outcome of one group.
fn guarded<T>(stage: impl FnOnce() -> Result<T>) -> Result<T, Outcome> {
    match catch_unwind(AssertUnwindSafe(stage)) {
        Ok(Ok(made)) => Ok(made),
        Ok(Err(error)) if error.is::<Refusals>() => {
            Err(Outcome::Refused(error.to_string().replace('\n', "; ")))
        }
        Ok(Err(error)) => Err(Outcome::Wrong(format!("{error:#}"))),
        Err(_) => Err(Outcome::Wrong("the generator panicked".to_owned())),
    }
}

fn mistake(Test { data, valid }: &Test, answer: Answer, is_ordered: bool) -> Option<String> {
    match answer {
        Answer::Valid(_) if !valid => Some(format!("accepts {data}")),
        Answer::Valid(again) => {
            let text = Value::to_string;
            let (before, after) = (normalise(data), normalise(&again));
            let is_same = before == after && (!is_ordered || text(&before) == text(&after));
            (!is_same).then(|| format!("turns {data} into {again}"))
        }
        Answer::Invalid(reason) | Answer::Unheld(reason) => {
            valid.then(|| format!("refuses {data}: {reason}"))
        }
        Answer::Fault(fault) => Some(format!("{fault}, on {data}")),
    }
}
