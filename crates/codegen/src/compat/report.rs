//! What a comparison found, and how it is shown.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::Location;

/// A document may have been made long to pass a bound. As text, it is cut after this many characters.
const MAX_SHOWN: usize = 400;

/// What has to keep working.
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
    /// Neither proved safe nor shown to break.
    Undecided,
    /// There is a document that breaks, or the schema is gone.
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
}

/// How one file or named definition changed.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// The file's path below the folder, with `#` and a pointer for a definition.
    pub schema: String,
    /// The verdict. That of a file covers its definitions, and what it refers to.
    pub class: Class,
    /// What was added or removed, a changed `format` or `default`, or why there is no verdict.
    pub notes: Vec<String>,
    /// Documents that were valid and no longer are.
    pub lost: Vec<Example>,
    /// Documents that are now valid, and that readers of the old version refuse.
    pub unreadable: Vec<Example>,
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
}

pub(super) fn name(location: &Location) -> String {
    if location.pointer.is_empty() { location.file.clone() } else { location.to_string() }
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

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at =
            if self.pointer.is_empty() { String::new() } else { format!("at {}: ", self.pointer) };
        let mut document = self.document.to_string();
        if let Some((end, _)) = document.char_indices().nth(MAX_SHOWN) {
            document.replace_range(end.., "…");
        }
        let accepted = if self.accepted { " (accepted)" } else { "" };
        let of = self.document_of.as_ref().map(|it| format!(" of {it}")).unwrap_or_default();
        write!(f, "{}{accepted}\n    {at}{}\n    document{of}: {document}", self.id(), self.reason)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Change { schema, class, notes, lost, unreadable } in &self.changes {
            writeln!(f, "{schema}: {class}")?;
            notes.iter().try_for_each(|note| writeln!(f, "  {note}"))?;
            lost.iter()
                .try_for_each(|it| writeln!(f, "  was valid, and is now refused by {it}"))?;
            unreadable.iter().try_for_each(|it| {
                writeln!(f, "  old readers will refuse new documents, by {it}")
            })?;
        }
        if !self.api.is_empty() {
            writeln!(f, "Rust API:")?;
            self.api.iter().try_for_each(|change| writeln!(f, "  {change}"))?;
        }
        writeln!(f, "overall: {}", self.class)
    }
}
