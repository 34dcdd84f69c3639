//! An extraction as its providers see it.

use std::any::Any;
use std::sync::Arc;

use nearside_contracts::{
    ChatRequest, ExtractInput, ExtractRequest, JsonObject, TaskKind, TaskRequest,
};
use nearside_evidence::Answer;

use super::prompt;
use crate::provider::{Attempt, TaskType};
use crate::tasks::chat::ChatPiece;

/// What a provider is to extract.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Question<'a> {
    /// The text, the schema, and the caller's instructions and examples.
    pub input: &'a ExtractInput,
    /// The only members that are wanted, since an earlier provider has settled the others.
    pub keys: Option<Vec<String>>,
}

impl Question<'_> {
    /// The schema for a chat that is to give these members. It may still have others.
    pub fn schema_of(&self, keys: &[String]) -> JsonObject {
        prompt::schema(self.input, Some(keys))
    }
}

/// A part of the answer to an extraction.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ExtractPiece {
    /// From a provider that answers the chat.
    Chat(ChatPiece),
    /// All of the data, with the model's beliefs.
    Answer(Answer),
}

impl TaskType for ExtractRequest {
    const KIND: TaskKind = TaskKind::Extract;

    type Piece = ExtractPiece;

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::Extract(request) = request { Some(request) } else { None }
    }

    fn is_output(piece: &ExtractPiece) -> bool {
        match piece {
            ExtractPiece::Chat(piece) => ChatRequest::is_output(piece),
            ExtractPiece::Answer(_) => true,
        }
    }

    fn piece(any: Arc<dyn Any + Send + Sync>) -> Option<ExtractPiece> {
        match any.downcast() {
            Ok(own) => Some(Arc::unwrap_or_clone(own)),
            Err(other) => ChatRequest::piece(other).map(ExtractPiece::Chat),
        }
    }
}

/// For `extract`.
impl Attempt {
    /// Hands over the answer to an [`extraction`](Self::extraction). A required field for which the
    /// text has nothing is `null`, and believed to be missing.
    pub async fn extracted(&self, answer: Answer) {
        self.send::<ExtractRequest>(ExtractPiece::Answer(answer)).await;
    }
}
