//! `caption`: what a picture shows.

use nearside_contracts::{
    CaptionRequest, MediaInput, TaskInputKind, TaskKind, TaskOutput, TaskRequest, TextOutput,
};

use crate::attempt::{Delivery, Failure};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::provider::TaskType;
use crate::validation::Issues;

impl TaskType for CaptionRequest {
    const KIND: TaskKind = TaskKind::Caption;
    const INPUTS: &[TaskInputKind] = &[TaskInputKind::Image];

    /// A word.
    type Piece = String;

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::Caption(request) = request { Some(request) } else { None }
    }
}

pub(crate) struct Caption;

impl Kind for Caption {
    type Request = CaptionRequest;

    fn media(request: &CaptionRequest) -> Vec<(String, &MediaInput)> {
        vec![("/image".to_owned(), &request.image)]
    }

    fn validate(_: &CaptionRequest, _: &Limits, _: &mut Issues) -> Self {
        Self
    }

    async fn deliver(
        &self,
        _: &CaptionRequest,
        mut delivery: Delivery<'_, CaptionRequest>,
    ) -> Result<TaskOutput, Failure> {
        let mut words = Vec::new();
        while let Some(word) = delivery.next().await? {
            words.push(word);
        }
        if words.is_empty() {
            return Err(Failure::mismatch("the caption is empty"));
        }
        Ok(TextOutput::new(words.join(" ")).into())
    }
}
