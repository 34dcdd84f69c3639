//! Which differences count as breaks.

use std::path::Path;

use serde::Deserialize;

use super::report::Direction;
use crate::Error;
use crate::schema::read_toml;

/// Which differences count as breaks.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Policy {
    /// What has to keep working.
    pub direction: Direction,
    /// The breaks that are let pass, each by its [`Finding::id`](super::Finding::id).
    pub accepted: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AcceptedFile {
    #[serde(default)]
    accept: Vec<String>,
}

/// Who writes the documents of a schema, which says in which direction a change breaks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    /// No operation tells.
    Direct,
    /// Clients send them to the API.
    Incoming,
    /// The API sends them to clients.
    Outgoing,
}

impl Policy {
    /// Adds the breaks that a TOML file lists under `accept`.
    ///
    /// # Errors
    ///
    /// If it can't be read, or has another key.
    pub fn read_accepted(&mut self, file: impl AsRef<Path>) -> Result<(), Error> {
        self.accepted.extend(read_toml::<AcceptedFile>(file.as_ref()).map_err(Error)?.accept);
        Ok(())
    }

    /// Whether it is a break to refuse an old document, and to write one that old readers refuse.
    pub(super) fn counts(&self, usage: Usage) -> [bool; 2] {
        match (self.direction, usage) {
            (Direction::Full, _) => [true, true],
            (_, Usage::Incoming) | (Direction::Backward, Usage::Direct) => [true, false],
            (_, Usage::Outgoing) | (Direction::Forward, Usage::Direct) => [false, true],
        }
    }
}
