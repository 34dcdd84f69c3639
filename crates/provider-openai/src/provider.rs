//! The provider, as the engine sees it.

use nearside_contracts::{
    ProviderDynamicCapabilities, ProviderTaskAvailability, ProviderVoice, non_empty,
};
use nearside_engine::provider::{
    Attempt, Check, Completion, Declaration, Provider, ProviderError, async_trait, unavailable,
};

use crate::chat::Chat;
use crate::check::Checker;
use crate::http::{Server, Session};
use crate::search::{self, Embedder};
use crate::speech::{self, InputLimit};
use crate::transcription;

/// One model on an OpenAI-compatible server. Start with [`OpenAi::builder`].
#[derive(Debug)]
pub struct OpenAi {
    declaration: Declaration,
    server: Server,
    checker: Checker,
    task: Task,
}

#[derive(Debug)]
pub(crate) enum Task {
    Text(Chat),
    Speech(Vec<ProviderVoice>, InputLimit),
    Embed(Embedder),
    Rerank,
    Transcribe,
}

impl OpenAi {
    pub(crate) fn new(declaration: Declaration, server: Server, task: Task) -> Self {
        // Servers for another task alone often have no list of models.
        let checker = Checker::new(matches!(task, Task::Text(_)));
        Self { declaration, server, checker, task }
    }
}

#[async_trait]
impl Provider for OpenAi {
    fn declare(&self) -> Declaration {
        self.declaration.clone()
    }

    async fn check(&self, check: &Check) -> ProviderDynamicCapabilities {
        let availability = self.checker.check(&self.server, check).await;
        let capabilities =
            availability.map_or_else(unavailable, |()| ProviderDynamicCapabilities::new(true));
        match &self.task {
            Task::Text(_) | Task::Embed(_) | Task::Rerank | Task::Transcribe => capabilities,
            Task::Speech(voices, _) => capabilities.with_task_capabilities(vec![
                ProviderTaskAvailability::new(non_empty!("text_to_speech"))
                    .with_voices(voices.clone()),
            ]),
        }
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let session = Session::new(&self.server, attempt.secret(), |name| {
            attempt.named_secret(name).cloned()
        })?;
        let session = session.serving(attempt);
        match &self.task {
            Task::Text(chat) => chat.answer(&session, attempt).await,
            Task::Speech(_, limit) => speech::speak(&session, attempt, *limit).await,
            Task::Embed(embedder) => embedder.embed(&session, attempt).await,
            Task::Rerank => search::rerank(&session, attempt).await,
            Task::Transcribe => transcription::transcribe(&session, attempt).await,
        }
    }

    async fn close(&self) {
        self.server.disconnect();
    }
}
