//! Runs cases in the JSON Schema Test Suite's format through generated, compiled types.

mod build;
mod expand;

use std::collections::BTreeMap;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use self::build::{Answer, Project};
use crate::codegen::Generated;
use crate::ir::{Content, Shape};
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
        /// The keywords that are left to the jsonschema crate.
        library: Vec<String>,
        /// How many members are loose JSON although their schema has a shape.
        loose_members: usize,
    },
    /// The generator refused the schema, for this reason.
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

/// The outcome of each group. They are built in the target folder of `workspace`, with its lock file.
pub fn run_groups(groups: &[Group], workspace: Option<&Path>) -> Result<Vec<Outcome>> {
    let (mut accepted, mut outcomes) = (BTreeMap::new(), BTreeMap::new());
    for (index, group) in groups.iter().enumerate() {
        match generate(group) {
            Ok(generated) => drop(accepted.insert(index, generated)),
            Err(outcome) => drop(outcomes.insert(index, outcome)),
        }
    }
    let project = Project::open(workspace, "suite")?;
    for (index, program) in project.build(&accepted)? {
        let (generated, tests) = (&accepted[&index], &groups[index].tests);
        let answers = program.and_then(|it| {
            build::ask(&it, index, tests.iter().map(|test| &test.data)).map_err(|it| it.to_string())
        });
        let is_ordered = keeps_order(generated);
        let mistake = match answers {
            Ok(answers) => tests
                .iter()
                .zip(answers)
                .find_map(|(test, answer)| mistake(test, answer, is_ordered)),
            Err(reason) => Some(reason),
        };
        let library =
            generated.library_checks().into_iter().map(|it| format!("#{}", it.pointer)).collect();
        let exact = Outcome::Exact { library, loose_members: generated.program.loose_members() };
        outcomes.insert(index, mistake.map_or(exact, Outcome::Wrong));
    }
    Ok(outcomes.into_values().collect())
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

fn generate(Group { schema, options, .. }: &Group) -> Result<Generated, Outcome> {
    let source = Source { file: "root.schema.json".to_owned(), text: schema.to_string() };
    match catch_unwind(AssertUnwindSafe(|| Generated::new(vec![source], options))) {
        Ok(Ok(generated)) => Ok(generated),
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
        Answer::Invalid(reason) => valid.then(|| format!("refuses {data}: {reason}")),
        Answer::Fault(fault) => Some(format!("{fault}, on {data}")),
    }
}
