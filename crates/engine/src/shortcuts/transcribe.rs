//! The words in a sound file.

use std::fs::File;
use std::path::Path;

use nearside_contracts::{TaskOutput, TranscriptOutput, ValidationIssue};

use super::Options;
use crate::engine::Engine;
use crate::error::Error;
use crate::media::Media;
use crate::strings;
use crate::submission::Submission;

impl Engine {
    /// The words in a sound file, of any length. To get them as they are heard, [`stream`](Self::stream)
    /// a [`Submission`].
    pub async fn transcribe(&self, path: impl AsRef<Path>) -> Result<TranscriptOutput, Error> {
        self.options().transcribe(path).await
    }
}

impl Options {
    /// [`Engine::transcribe`], with these options.
    pub async fn transcribe(&self, path: impl AsRef<Path>) -> Result<TranscriptOutput, Error> {
        let recording = File::open(&path).and_then(Media::recording_file).map_err(|error| {
            let message = strings::non_empty(format!("{}: {error}", path.as_ref().display()));
            Error::invalid(vec![ValidationIssue::new("", message)]).with_source(error)
        })?;
        let submission = Submission::from(self.transcribe_request()?).attach(recording);
        let TaskOutput::Transcript(output) = self.engine.run(submission).await?.output else {
            unreachable!("transcription has a transcript for its output");
        };
        Ok(output)
    }
}
