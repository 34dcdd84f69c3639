//! A request, with what can't be written into one.

use nearside_contracts::TaskRequest;

use crate::media::Media;

/// What an engine is given to run. Every request is one, and a recording can be attached to it.
///
/// A document never names a file, so no caller of a server can have one read. A program attaches it:
///
/// ```no_run
/// use nearside_engine::contracts::{TranscribeInput, TranscribeRequest};
/// use nearside_engine::{Engine, Media, Submission};
///
/// # async fn example(engine: Engine) -> Result<(), Box<dyn std::error::Error>> {
/// let recording = Media::recording_file(std::fs::File::open("meeting.m4a")?)?;
/// let request = TranscribeRequest::new(TranscribeInput::new());
/// let events = engine.stream(Submission::from(request).attach(recording)).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Submission {
    pub(crate) request: TaskRequest,
    pub(crate) attachment: Option<Media>,
}

impl Submission {
    /// Gives the request the recording that it leaves out.
    pub fn attach(self, recording: Media) -> Self {
        Self { attachment: Some(recording), ..self }
    }

    /// The request itself.
    pub fn request(&self) -> &TaskRequest {
        &self.request
    }
}

impl<R: Into<TaskRequest>> From<R> for Submission {
    fn from(request: R) -> Self {
        Self { request: request.into(), attachment: None }
    }
}
