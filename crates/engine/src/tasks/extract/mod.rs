//! `extract`: the data in a text, with the evidence for each value.
//!
//! Any provider of chats with a response format serves it. One that can choose its tokens from the
//! text reads the request itself and reports its beliefs; any other is asked an ordinary chat. Both
//! answers are then traced to the text in the same way.
//!
//! ```text
//! first answer ─▶ trace ─▶ draft ─▶ doubtful members ─▶ next provider ─▶ trace ─▶ merge ─▶ …
//!                            ╰─▶ output
//! ```

mod draft;
mod prompt;
mod provider;
mod rules;

use std::sync::{Mutex, MutexGuard, PoisonError};

use nearside_contracts::{
    Escalation, ExtractRequest, FinishReason, Locality, PrepareRequest, RouteTask, TaskKind,
    TaskOutput, TaskRequest, WarningCode, decode,
};
use nearside_evidence::Answer;

use self::draft::Draft;
pub use self::provider::{ExtractPiece, Question};
use super::chat::ChatPiece;
use super::validator::Validator;
use crate::attempt::{Delivery, Failure};
use crate::error::Error;
use crate::kind::Kind;
use crate::limits::Limits;
use crate::provider::{Attempt, TaskType};
use crate::strings;
use crate::validation::Issues;

/// The confidence of what a chat has answered and the text bears out. A chat gives no probabilities.
const UNMEASURED: f64 = 0.9;

pub(crate) struct Extract {
    validator: Option<Validator>,
    /// What the providers so far have answered.
    draft: Mutex<Option<Draft>>,
}

impl Kind for Extract {
    type Request = ExtractRequest;

    fn is_slow_to_validate(_: &ExtractRequest) -> bool {
        true
    }

    fn validate(request: &ExtractRequest, limits: &Limits, issues: &mut Issues) -> Self {
        Self { validator: rules::check(&request.extract, limits, issues), draft: Mutex::default() }
    }

    fn require(_: &ExtractRequest, task: &mut RouteTask) {
        route_as_chat(task);
    }

    fn require_for_preparation(_: &PrepareRequest, task: &mut RouteTask) {
        route_as_chat(task);
    }

    fn delegate(&self, request: &ExtractRequest) -> Option<TaskRequest> {
        Some(prompt::chat(request, self.open_keys(request).as_deref()).into())
    }

    async fn deliver(
        &self,
        request: &ExtractRequest,
        mut delivery: Delivery<'_, ExtractRequest>,
    ) -> Result<TaskOutput, Failure> {
        let answer = read(request, &mut delivery).await?;
        let provider_id = delivery.run.record.responder().provider_id;
        let validator = self.validator.as_ref().expect("a valid request has a valid schema");
        let earlier = self.draft().clone();
        let draft = Draft::new(&request.extract, validator, earlier, &answer, provider_id)
            .map_err(|fault| Failure::mismatch(delivery.feed.keys.redact(&fault)))?;
        let output = draft.output(&request.extract);
        *self.draft() = Some(draft);
        Ok(output.into())
    }

    fn escalates_to(&self, request: &ExtractRequest, locality: Locality) -> bool {
        let is_allowed = match request.extract.escalation.unwrap_or(Escalation::NoCloud) {
            Escalation::Anywhere => true,
            Escalation::NoCloud => matches!(locality, Locality::OnDevice | Locality::Edge),
            Escalation::Off => false,
            _ => false,
        };
        is_allowed && self.draft().as_ref().is_some_and(|it| it.has_doubt(&request.extract))
    }

    fn finish(&self, request: &ExtractRequest, _: TaskOutput) -> Result<TaskOutput, Error> {
        let draft = self.draft().take().expect("an attempt has succeeded");
        let validator = self.validator.as_ref().expect("a valid request has a valid schema");
        Ok(draft.finish(&request.extract, validator)?.into())
    }
}

impl Extract {
    fn draft(&self) -> MutexGuard<'_, Option<Draft>> {
        self.draft.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The members that the next provider is asked for. `None` is all of the data.
    fn open_keys(&self, request: &ExtractRequest) -> Option<Vec<String>> {
        self.draft().as_ref()?.doubtful_keys(&request.extract)
    }
}

/// For `extract`.
impl Attempt {
    /// The extraction that this attempt's chat stands for. A provider that can hold its model to the
    /// text answers it with [`extracted`](Self::extracted), and any other just answers the chat.
    pub fn extraction(&self) -> Option<Question<'_>> {
        let request = ExtractRequest::of(&self.request)?;
        let keys = self.kind.downcast_ref::<Extract>()?.open_keys(request);
        Some(Question { input: &request.extract, keys })
    }
}

fn route_as_chat(task: &mut RouteTask) {
    task.kind = strings::non_empty(TaskKind::Chat.as_str());
    task.structured_output = Some(true);
}

/// A provider's whole answer. Nothing of it reaches the caller yet, so a failure can fall back.
async fn read(
    request: &ExtractRequest,
    delivery: &mut Delivery<'_, ExtractRequest>,
) -> Result<Answer, Failure> {
    let (mut text, mut answer) = (String::new(), None);
    while let Some(piece) = delivery.next().await? {
        if ExtractRequest::is_output(&piece) {
            delivery.run.budget.stop();
        }
        match piece {
            ExtractPiece::Answer(whole) => answer = Some(whole),
            ExtractPiece::Chat(ChatPiece::Text(more)) => text += &more,
            ExtractPiece::Chat(ChatPiece::Snapshot(all)) => text = all,
            ExtractPiece::Chat(_) => {}
        }
    }
    let completion = delivery.completion();
    if completion.has_warning(WarningCode::Refusal) {
        return Err(Failure::fatal(Failure::mismatch("the model refused to answer").error));
    }
    if completion.finish_reason != FinishReason::Stop {
        let cut = Failure::mismatch("the data was cut off before its end");
        // The caller's own limit would cut the next provider's answer off too.
        let is_own = completion.has_reached(request.generation.as_ref());
        return Err(if is_own { Failure::fatal(cut.error) } else { cut });
    }
    answer.map_or_else(|| parse(&text), Ok)
}

fn parse(text: &str) -> Result<Answer, Failure> {
    let json = decode(text)
        .map_err(|error| Failure::mismatch(format!("the answer is not JSON: {error}")))?;
    Ok(Answer { json, beliefs: Default::default(), unmeasured: UNMEASURED })
}
