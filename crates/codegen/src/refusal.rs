//! The generator's answer to a schema that it can't make exact.

use std::fmt;

/// Where a schema is: a file of the folder, and a JSON pointer into it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Location {
    /// The path below the folder, with forward slashes.
    pub file: String,
    /// Empty for the root of the file.
    pub pointer: String,
}

impl Location {
    /// The root of `file`.
    pub(crate) fn root(file: &str) -> Self {
        Self { file: file.to_owned(), pointer: String::new() }
    }

    /// The member or item `segment` of what is here.
    pub(crate) fn join(&self, segment: impl fmt::Display) -> Self {
        let segment = segment.to_string().replace('~', "~0").replace('/', "~1");
        Self { file: self.file.clone(), pointer: format!("{}/{segment}", self.pointer) }
    }

    /// Whether it is `other`, or lies in what is there.
    pub(crate) fn is_within(&self, other: &Self) -> bool {
        let rest = self.pointer.strip_prefix(&other.pointer);
        self.file == other.file && rest.is_some_and(|it| it.is_empty() || it.starts_with('/'))
    }

    /// Refuses what is here, as a member of what holds it.
    pub(crate) fn refuse_itself(&self, reason: impl fmt::Display) -> Refusal {
        let (pointer, key) = self.pointer.rsplit_once('/').unwrap_or_default();
        let holder = Self { file: self.file.clone(), pointer: pointer.to_owned() };
        holder.refuse(key.replace("~1", "/").replace("~0", "~"), reason)
    }

    /// Refuses `keyword` of the schema that is here.
    pub(crate) fn refuse(&self, keyword: impl fmt::Display, reason: impl fmt::Display) -> Refusal {
        Refusal { location: self.clone(), keyword: keyword.to_string(), reason: reason.to_string() }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.file, self.pointer)
    }
}

/// A keyword that the generator will neither ignore nor get wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Refusal {
    /// The schema that holds the keyword.
    pub location: Location,
    /// The keyword, as the file spells it. It is empty if the whole file is meant.
    pub keyword: String,
    /// Continues a sentence that starts with the keyword.
    pub reason: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { location, keyword, reason } = self;
        if keyword.is_empty() {
            return write!(f, "{} {reason}", location.file);
        }
        write!(f, "{}: `{keyword}` {reason}", location.join(keyword))
    }
}

/// Every refusal, one to a line.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
pub(crate) struct Refusals(pub(crate) Vec<Refusal>);

impl From<Refusal> for Refusals {
    fn from(refusal: Refusal) -> Self {
        Self(vec![refusal])
    }
}

impl serde::Serialize for Location {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Why the generator stopped. Its message names the file and the cause.
#[derive(thiserror::Error)]
#[error("{0:#}")]
pub struct Error(pub(crate) anyhow::Error);

impl Error {
    /// The keywords that are at fault, if that is the cause.
    pub fn refusals(&self) -> &[Refusal] {
        self.0.downcast_ref::<Refusals>().map_or(&[], |refusals| &refusals.0)
    }
}

/// The message, because this is what a build script shows when its `main` fails.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
