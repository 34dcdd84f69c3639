//! What came of one document.

use nearside_contracts::{ExecutionProvenance, ExtractOutput, FieldEvidence};

use super::input::{Input, InputError};

/// An input, and what was found in it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// The input, whose text the spans refer to.
    pub input: Input,
    /// The values and their evidence.
    pub outcome: Result<ExtractOutput, RecordError>,
    /// What the document's text lacks, and what the run warned of.
    pub warnings: Vec<String>,
    /// Who was asked, and where the work was done.
    pub provenance: Option<ExecutionProvenance>,
}

/// Why a [`Record`] has no values.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RecordError {
    /// The document could not be read.
    #[error(transparent)]
    Input(#[from] InputError),
    /// Its run failed.
    #[error(transparent)]
    Run(#[from] nearside_engine::Error),
}

impl Record {
    /// The fields that a person should check.
    pub fn doubtful(&self) -> impl Iterator<Item = &FieldEvidence> {
        self.outcome.iter().flat_map(|found| &found.fields).filter(|field| field.doubtful)
    }
}
