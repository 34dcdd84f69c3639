//! What a runner says of a document. Each language has a runner that speaks in the same lines.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

/// For each group its answers, or what the compiler or the type checker had against it.
pub(super) type Answers = BTreeMap<usize, Result<Vec<Answer>, String>>;

/// What generated code made of a document.
pub(super) enum Answer {
    /// Decoded, and encoded again to this.
    Valid(Value),
    Invalid(String),
    /// Refused, because the language can't hold it.
    Unheld(String),
    Fault(String),
}

impl Answer {
    pub(super) fn parse(line: &str) -> Result<Self> {
        Ok(match line.split_once(' ') {
            Some(("valid", json)) => Self::Valid(serde_json::from_str(json)?),
            Some(("invalid", reason)) => Self::Invalid(reason.to_owned()),
            Some(("limit", reason)) => Self::Unheld(reason.to_owned()),
            _ => Self::Fault(line.to_owned()),
        })
    }
}
