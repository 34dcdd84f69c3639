//! What a comparison found.

use std::collections::BTreeMap;
use std::fmt;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

use super::sentence::Sentence;
use crate::Location;

/// What has to keep working. The requests of an OpenAPI document are always judged backward, and its
/// responses forward.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Direction {
    /// The new schemas take every old document, as a server must with requests, or a program with its files.
    #[default]
    Backward,
    /// The old schemas take every new document, as old clients must with responses.
    Forward,
    /// Both.
    Full,
}

/// The effect of a change in the direction that was asked about, from the least serious to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Class {
    /// The same documents are valid.
    None,
    /// They differ, but nothing breaks that has not been accepted.
    Additive,
    /// Neither proved safe nor shown to break, or not compared.
    Undecided,
    /// There is a document that breaks, or something that programs use is gone.
    Breaking,
}

/// A document that one version accepts and the other refuses.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Example {
    /// The keyword that refuses it.
    #[serde(rename = "place")]
    pub location: Location,
    /// The member that the keyword misses or does not allow, if that is the cause.
    pub member: Option<String>,
    /// If the keyword itself has not changed: the schema that now applies it, and to which pointer.
    pub via: Option<String>,
    /// The value that is refused, as a JSON pointer into the document.
    pub pointer: String,
    /// Why it is refused.
    pub reason: String,
    /// The whole document.
    pub document: Value,
    /// The schema that it is a document of, if the [`Change::schema`] is in only one version.
    pub document_of: Option<String>,
    /// Whether the policy lets it pass.
    pub accepted: bool,
}

impl Example {
    /// What a policy lists to let it pass: the location, and the `member` and `via` if there are any.
    pub fn id(&self) -> String {
        let member = self.member.iter().map(|member| format!(" {member}"));
        let via = self.via.iter().map(|via| format!(" via {via}"));
        [self.location.to_string()].into_iter().chain(member).chain(via).collect()
    }

    /// The reason, after the pointer if there is one.
    pub(super) fn refusal(&self) -> String {
        let at = (!self.pointer.is_empty()).then(|| format!("at {}: ", self.pointer));
        at.unwrap_or_default() + &self.reason
    }

    pub(super) fn evidence(&self) -> Sentence {
        let document = abridged(&self.document);
        match &self.document_of {
            Some(schema) => Sentence::new("document of {}: {}", &[schema, &document]),
            None => Sentence::new("document: {}", &[&document]),
        }
    }
}

/// How one file, named definition or operation changed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The file's path below the folder, with `#` and a pointer for a definition, or with the method
    /// and path of an operation.
    pub schema: String,
    /// The verdict. That of a file covers its definitions, and what it refers to.
    pub class: Class,
    /// What was added or removed, a changed `format` or `default`, or why there is no verdict.
    pub notes: Vec<String>,
    /// Documents that were valid and no longer are.
    pub lost: Vec<Example>,
    /// Documents that are now valid, and that readers of the old version refuse.
    pub unreadable: Vec<Example>,
    /// The definitions of other files that gave it its class.
    #[serde(skip)]
    pub(super) through: Vec<String>,
    #[serde(skip)]
    pub(super) is_file: bool,
    /// Whether it is a file whose text differs.
    #[serde(skip)]
    pub(super) is_edited: bool,
}

/// How much a finding matters, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// It fails the check.
    Breaking,
    /// It fails the check, since it is not known to be safe.
    Undecided,
    /// It would fail the check, but the policy lets it pass.
    Accepted,
    /// It changes no verdict, but programs may act on it.
    Note,
}

/// A line of a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Position {
    /// The file's path.
    pub file: String,
    /// Counted from 1.
    pub line: usize,
}

/// One thing for a reviewer to look at.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub level: Level,
    /// The [`Change::schema`] that it belongs to.
    pub schema: String,
    /// What a policy lists to let it pass. A note has none.
    pub id: Option<String>,
    /// What happened, in words.
    #[serde(serialize_with = "as_text")]
    pub(super) message: Sentence,
    /// In the new version, unless the whole file is gone.
    pub position: Option<Position>,
    /// In the old version, for what is gone.
    pub base_position: Option<Position>,
    /// The requests and responses that it affects.
    pub operations: Vec<String>,
    /// For an example: the words before its id, and why the document is refused.
    #[serde(skip)]
    pub(super) refusal: Option<(&'static str, String)>,
    #[serde(skip)]
    pub(super) details: Vec<Sentence>,
}

impl Finding {
    /// What happened, in words.
    pub fn message(&self) -> String {
        self.message.to_string()
    }
}

fn as_text<S: serde::Serializer>(message: &Sentence, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(message)
}

/// A kind of change that breaks nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Novelty {
    Operation,
    Schema,
    Definition,
    Parameter,
    Response,
    MediaType,
    Field,
    Variant,
    Value,
    /// It takes more documents, where only old documents count.
    Wider,
    /// It takes fewer, where only old readers count.
    Narrower,
}

impl Novelty {
    /// Singular and plural.
    pub(super) fn nouns(self) -> [&'static str; 2] {
        match self {
            Self::Operation => ["operation", "operations"],
            Self::Schema | Self::Wider | Self::Narrower => ["schema", "schemas"],
            Self::Definition => ["definition", "definitions"],
            Self::Parameter => ["parameter or header", "parameters or headers"],
            Self::Response => ["response", "responses"],
            Self::MediaType => ["media type", "media types"],
            Self::Field => ["field", "fields"],
            Self::Variant => ["variant", "variants"],
            Self::Value => ["enum value", "enum values"],
        }
    }
}

/// The comparison of two versions.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The most serious class of any change.
    pub class: Class,
    /// What the classes are about.
    pub direction: Direction,
    /// Each file that changed, followed by those of its definitions that did.
    pub changes: Vec<Change>,
    /// Each item of the generated Rust API that is gone or different.
    pub api: Vec<String>,
    /// The accepted breaks that are none.
    pub unused: Vec<String>,
    /// The breaks, then the other findings in the order of their [`Level`].
    pub findings: Vec<Finding>,
    /// For each kind of addition: what has gained some, and their names.
    #[serde(skip)]
    pub(super) additions: BTreeMap<Novelty, IndexMap<String, IndexSet<String>>>,
}

impl Report {
    /// Turns the name of each position's file into a path, for the old version and for the new.
    pub(crate) fn locate(&mut self, old: impl Fn(&str) -> String, new: impl Fn(&str) -> String) {
        for Finding { position, base_position, .. } in &mut self.findings {
            position.iter_mut().for_each(|it| it.file = new(&it.file));
            base_position.iter_mut().for_each(|it| it.file = old(&it.file));
        }
    }
}

pub(super) fn name(location: &Location) -> String {
    if location.pointer.is_empty() { location.file.clone() } else { location.to_string() }
}

/// The name of a schema without the way to it: a definition's key, or an operation's method and path.
pub(super) fn short_name(schema: &str) -> String {
    let key = ["#/$defs/", "#/definitions/", "#/components/schemas/"].iter().find_map(|store| {
        Some(
            schema
                .split_once(store)?
                .1
                .trim_end_matches("/discriminator")
                .replace("~1", "/")
                .replace("~0", "~"),
        )
    });
    let is_method = |word: &str| word.len() > 2 && word.bytes().all(|c| c.is_ascii_uppercase());
    let mut rests = schema.match_indices(' ').map(|(at, _)| &schema[at + 1..]);
    let operation = rests.find(|it| it.split_once(' ').is_some_and(|(word, _)| is_method(word)));
    key.unwrap_or_else(|| operation.unwrap_or(schema).to_owned())
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => "none",
            Self::Additive => "additive",
            Self::Undecided => "undecided",
            Self::Breaking => "breaking",
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Breaking => "breaking",
            Self::Undecided => "undecided",
            Self::Accepted => "accepted",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let accepted = if self.accepted { " (accepted)" } else { "" };
        write!(f, "{}{accepted}\n    {}\n    {}", self.id(), self.refusal(), self.evidence())
    }
}

/// A document as text. It may have been made long to pass a bound, and is then cut.
pub(super) fn abridged(document: &Value) -> String {
    const MAX_SHOWN: usize = 400;
    let mut text = document.to_string();
    if let Some((end, _)) = text.char_indices().nth(MAX_SHOWN) {
        text.replace_range(end.., "…");
    }
    text
}
