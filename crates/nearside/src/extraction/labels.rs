//! Documents with their right answers.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jsonschema::{Draft, Validator};
use nearside_contracts::{ExtractExample, JsonObject};
use serde::Deserialize;
use serde_json::Value;

use super::input::Input;
use super::record::Record;
use super::score::{self, Judgement, Matching};
use super::shape::{Shape, child};
use super::tables;
use crate::files::{self, ReadError};

/// How many faulty lines are reported.
const MAX_FAULTS: usize = 20;

/// Documents with their right answers, to score a model on or to show it as examples.
#[derive(Clone, Debug)]
pub struct Labels(Vec<Label>);

/// A document with its right answer.
#[derive(Clone, Debug)]
pub struct Label {
    input: Input,
    answer: Value,
    shape: Arc<Shape>,
}

/// What is wrong with a file of labels, a line for each fault.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .faults.join("\n"))]
pub struct LabelError {
    faults: Vec<String>,
}

#[derive(Deserialize)]
struct Line {
    text: Option<String>,
    file: Option<PathBuf>,
    #[serde(alias = "json")]
    answer: Value,
    schema: Option<JsonObject>,
    #[serde(default)]
    id: Value,
}

/// A schema, ready to check labels.
struct Checker {
    schema: Arc<JsonObject>,
    validator: Validator,
    shape: Arc<Shape>,
}

impl Labels {
    /// Reads JSON Lines, and checks every answer against its schema.
    ///
    /// A line has an `answer`, and either a `text` or the path of a `file`, which starts from the folder of
    /// `name`. It may have an `id`, and a `schema` that takes the place of the one given here.
    pub fn read(
        reader: impl Read,
        name: impl AsRef<Path>,
        schema: Option<&JsonObject>,
    ) -> Result<Self, LabelError> {
        let (name, mut checkers) = (name.as_ref(), HashMap::new());
        let (mut labels, mut faults) = (Vec::new(), Vec::new());
        for (number, line) in files::numbered_lines(reader) {
            let is_last = matches!(line, Err(ReadError::Io(_)));
            let line = line.map_err(|error| error.to_string());
            match line.and_then(|line| label(&line, name, number, schema, &mut checkers)) {
                Ok(label) => labels.push(label),
                Err(fault) => faults.push(format!("{}:{number}: {fault}", name.display())),
            }
            if is_last || faults.len() == MAX_FAULTS {
                faults.push(format!("{}: the lines after that are unchecked", name.display()));
                break;
            }
        }
        if labels.is_empty() && faults.is_empty() {
            faults.push(format!("{}: the file has no labels", name.display()));
        }
        if faults.is_empty() { Ok(Self(labels)) } else { Err(LabelError { faults }) }
    }

    /// The labels, in the file's order. There is at least one.
    pub fn as_slice(&self) -> &[Label] {
        &self.0
    }

    /// The documents, each with its schema, for [`Extractor::records`](super::Extractor::records).
    pub fn inputs(&self) -> Vec<Input> {
        self.0.iter().map(|label| label.input.clone()).collect()
    }

    /// The labels as a request's worked examples.
    pub fn examples(&self) -> Vec<ExtractExample> {
        self.0.iter().map(|label| ExtractExample::new(label.text(), label.answer.clone())).collect()
    }
}

impl Label {
    /// The document's text.
    pub fn text(&self) -> &str {
        &self.input.document.as_ref().expect("a label's document has been read").text
    }

    /// The schema that its answer fits.
    pub fn schema(&self) -> &JsonObject {
        self.input.schema.as_ref().expect("a label has a schema")
    }

    /// The verdict on each field of what was found in this document.
    pub fn judge(&self, record: &Record, matching: Matching) -> Vec<Judgement> {
        score::judge(&self.shape, &self.answer, record.outcome.as_ref().ok(), matching)
    }
}

fn label(
    line: &str,
    name: &Path,
    number: usize,
    schema: Option<&JsonObject>,
    checkers: &mut HashMap<String, Checker>,
) -> Result<Label, String> {
    let line = tables::json_of(line)?;
    if line.get("answer").or(line.get("json")).is_none() {
        return Err(
            r#"the line has no `answer`; a label is {"text": "…", "answer": {…}}"#.to_owned()
        );
    }
    let line = Line::deserialize(line).map_err(|error| error.to_string())?;
    let schema =
        line.schema.as_ref().or(schema).ok_or("the line has no `schema`, and none is given")?;
    let key = serde_json::to_string(schema).expect("a schema is JSON");
    if !checkers.contains_key(&key) {
        checkers.insert(key.clone(), Checker::new(schema)?);
    }
    let checker = &checkers[&key];
    checker.check(&line.answer)?;
    let input = match (line.text, line.file) {
        (Some(text), _) => {
            Input { row: Some(number), ..Input::text(name.display().to_string(), text) }
        }
        (None, Some(file)) => Input::file(name.with_file_name("").join(file)),
        (None, None) => return Err("the line has neither a `text` nor a `file`".to_owned()),
    };
    if let Err(error) = &input.document {
        return Err(if input.row.is_some() {
            error.to_string()
        } else {
            format!("{}: {error}", input.source)
        });
    }
    let input =
        Input { id: tables::id_of(&line.id), schema: Some(Arc::clone(&checker.schema)), ..input };
    Ok(Label { input, answer: line.answer, shape: Arc::clone(&checker.shape) })
}

impl Checker {
    fn new(schema: &JsonObject) -> Result<Self, String> {
        let value = Value::Object(schema.clone());
        // An answer has a date as ISO 8601, so a label in another spelling could never be matched. Times
        // are not checked, since an answer has no offset where the text has none.
        let options = || {
            let options = jsonschema::options().offline().should_validate_formats(true);
            ["time", "date-time"]
                .into_iter()
                .fold(options, |it, format| it.with_format(format, |_| true))
        };
        let older = |draft| options().with_draft(draft).build(&value);
        let validator = options().build(&value);
        let validator = validator.or_else(|error| {
            older(Draft::Draft7).or_else(|_| older(Draft::Draft4)).map_err(|_| error)
        });
        let validator = validator.map_err(|error| format!("the schema is invalid: {error}"))?;
        Ok(Self { schema: Arc::new(schema.clone()), validator, shape: Arc::new(Shape::of(schema)) })
    }

    fn check(&self, answer: &Value) -> Result<(), String> {
        if let Some(pointer) = unknown_member(&self.shape, answer, "") {
            return Err(format!("the answer has `{pointer}`, which the schema does not"));
        }
        self.validator.validate(answer).map_err(|error| match error.instance_path().as_str() {
            "" => format!("the answer does not fit the schema: {error}"),
            pointer => format!("`{pointer}` of the answer does not fit the schema: {error}"),
        })
    }
}

/// Most schemas allow any member, but a model is asked only for those that they name. So a misspelt
/// one would count as missed.
fn unknown_member(shape: &Shape, value: &Value, pointer: &str) -> Option<String> {
    match (shape, value) {
        (Shape::Object(_), Value::Object(members)) => members.iter().find_map(|(name, value)| {
            let pointer = child(pointer, name);
            shape
                .member(name)
                .map_or(Some(pointer.clone()), |it| unknown_member(it, value, &pointer))
        }),
        (Shape::List(shape), Value::Array(items)) => items
            .iter()
            .enumerate()
            .find_map(|(index, it)| unknown_member(shape, it, &format!("{pointer}/{index}"))),
        _ => None,
    }
}
