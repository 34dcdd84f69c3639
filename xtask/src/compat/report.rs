//! What a comparison found, and how it is shown.

use std::fmt;

use serde_json::Value;

use crate::Place;

/// The effect of a change on documents that were valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// The same documents are valid.
    None,
    /// Every document that was valid still is, unless it used a name that has now been given a meaning.
    Additive,
    /// Neither proved safe nor shown to break.
    Undecided,
    /// A document that was valid no longer is.
    Breaking,
}

/// A document that one version accepts and the other refuses.
#[derive(Debug)]
pub struct Example {
    /// The keyword that refuses it.
    pub place: Place,
    /// The value that is refused, as a JSON pointer into the document.
    pub pointer: String,
    /// Why it is refused.
    pub reason: String,
    /// The whole document.
    pub document: Value,
}

/// How one schema file changed, itself or through a reference.
#[derive(Debug)]
pub struct Change {
    /// Its path below the folder.
    pub file: String,
    /// The verdict.
    pub class: Class,
    /// What was added or removed, or why there is no verdict.
    pub notes: Vec<String>,
    /// Documents that were valid and no longer are.
    pub lost: Vec<Example>,
    /// Documents that are now valid, and that readers of the old version refuse.
    pub unreadable: Vec<Example>,
}

/// The comparison of two versions of a folder.
#[derive(Debug)]
pub struct Report {
    /// One for each file that changed.
    pub changes: Vec<Change>,
    /// Each item of the generated Rust API that is gone or different.
    pub api: Vec<String>,
}

impl Report {
    /// The most serious class of any change.
    pub fn class(&self) -> Class {
        self.changes.iter().map(|change| change.class).max().unwrap_or(Class::None)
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

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let at =
            if self.pointer.is_empty() { String::new() } else { format!("at {}: ", self.pointer) };
        write!(f, "{}\n    {at}{}\n    document: {}", self.place, self.reason, self.document)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Change { file, class, notes, lost, unreadable } in &self.changes {
            writeln!(f, "{file}: {class}")?;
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
        writeln!(f, "overall: {}", self.class())
    }
}
