//! The generator's answer to a schema that it can't make exact.

use std::fmt;

/// Where a schema stands: a file of the folder, and a JSON pointer into it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// The path below the folder, with forward slashes.
    pub file: String,
    /// Empty for the root of the file.
    pub pointer: String,
}

impl Place {
    /// The root of `file`.
    pub fn root(file: &str) -> Self {
        Self { file: file.to_owned(), pointer: String::new() }
    }

    /// The member or item `segment` of what stands here.
    pub fn join(&self, segment: impl fmt::Display) -> Self {
        let segment = segment.to_string().replace('~', "~0").replace('/', "~1");
        Self { file: self.file.clone(), pointer: format!("{}/{segment}", self.pointer) }
    }

    /// Refuses `keyword` of the schema that stands here.
    pub fn refuse(&self, keyword: impl fmt::Display, reason: impl fmt::Display) -> Refusal {
        Refusal { place: self.clone(), keyword: keyword.to_string(), reason: reason.to_string() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.file, self.pointer)
    }
}

/// A keyword that the generator will neither ignore nor get wrong.
#[derive(Debug, thiserror::Error)]
#[error("{}: `{keyword}` {reason}", place.join(keyword))]
pub struct Refusal {
    /// The schema that holds the keyword.
    pub place: Place,
    /// The keyword, as the file spells it.
    pub keyword: String,
    /// Continues a sentence that starts with the keyword.
    pub reason: String,
}
