//! The types in which a provider is asked for one kind of task, and answers.

use std::any::Any;
use std::sync::Arc;

use nearside_contracts::{TaskInputKind, TaskKind, TaskRequest};

/// The request of one task kind, such as `ChatRequest`, paired with the type of its output.
///
/// A provider reaches both through [`Attempt::typed`](super::Attempt::typed). The modules of
/// [`tasks`](crate::tasks) implement it.
pub trait TaskType: Send + Sync + 'static {
    /// The value of `task.kind`.
    const KIND: TaskKind;
    /// The inputs that a provider of this kind takes, unless it declares others.
    const INPUTS: &[TaskInputKind] = &[TaskInputKind::Text];
    /// How many pieces a provider may be ahead of the run.
    const LOOKAHEAD: usize = 16;

    /// A part of the output.
    type Piece: Clone + Send + Sync + 'static;

    /// The request, if it is of this kind.
    fn of(request: &TaskRequest) -> Option<&Self>;

    /// Whether the piece shows that the provider has begun its output, which ends its own time limit.
    fn is_output(_piece: &Self::Piece) -> bool {
        true
    }

    /// What a provider has sent, if it is a piece of this kind.
    fn piece(any: Arc<dyn Any + Send + Sync>) -> Option<Self::Piece> {
        any.downcast().ok().map(Arc::unwrap_or_clone)
    }
}

/// A piece of any kind. The code between a provider and a kind's module passes it on unread.
pub(crate) type AnyPiece = Arc<dyn Any + Send + Sync>;
