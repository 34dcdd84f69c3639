//! What `ask` and `chat` share: their flags, and an answer as it comes.

use std::num::NonZeroU64;

use nearside::contracts::{
    ChatInput, ChatRequest, ExecutionProvenance, FinishReason, Fraction, GenerationOptions,
    Message, NonEmptyString, Penalty, ReasoningEffort, RunWarning, StreamEvent, TaskRequest,
    Temperature, WarningCode,
};

use super::prepare;
use super::target::Target;
use crate::failure::{Failure, Outcome};
use crate::flags::{number, one_of};
use crate::output;
use crate::progress::Progress;
use crate::session::{self, Session};

#[derive(clap::Args)]
pub(crate) struct AnswerArgs {
    /// Instructions that come before the prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(super) system: Option<NonEmptyString>,
    /// The longest answer, in tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
    /// From 0, which always takes the likeliest token, to 2
    #[arg(long, value_name = "T", value_parser = |text: &str| number(text, Temperature::new))]
    temperature: Option<Temperature>,
    /// Sample among the likeliest tokens whose probabilities add up to this
    #[arg(long, value_name = "P", value_parser = |text: &str| number(text, Fraction::new))]
    top_p: Option<Fraction>,
    /// From -2 to 2; above 0, a token gets less likely with each use
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = |text: &str| number(text, Penalty::new))]
    frequency_penalty: Option<Penalty>,
    /// From -2 to 2; above 0, a token gets less likely once it has been used
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = |text: &str| number(text, Penalty::new))]
    presence_penalty: Option<Penalty>,
    /// How much a model that can reason does so; `none` switches it off
    #[arg(long, value_name = "LEVEL", value_parser = one_of(ReasoningEffort::ALL, ReasoningEffort::as_str))]
    reasoning_effort: Option<ReasoningEffort>,
    /// Make the answer repeatable
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// End the answer before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    stop: Vec<String>,
    #[command(flatten)]
    pub(super) target: Target,
}

impl AnswerArgs {
    pub(super) fn generation(&self) -> GenerationOptions {
        let mut generation = GenerationOptions::default();
        generation.max_output_tokens = self.max_tokens;
        generation.temperature = self.temperature;
        generation.top_p = self.top_p;
        generation.frequency_penalty = self.frequency_penalty;
        generation.presence_penalty = self.presence_penalty;
        generation.reasoning_effort = self.reasoning_effort;
        generation.seed = self.seed.map(Into::into);
        generation.stop = (!self.stop.is_empty()).then(|| self.stop.clone());
        generation
    }

    /// The messages that come before the user's first.
    pub(super) fn system_message(&self) -> impl Iterator<Item = Message> {
        self.system.clone().map(Message::system).into_iter()
    }

    pub(super) fn chat(&self, chat: ChatInput) -> TaskRequest {
        let mut request = ChatRequest::new(chat)
            .with_generation(self.generation())
            .with_constraints(self.target.routing.constraints())
            .with_preferences(self.target.routing.preferences());
        request.model_profile = self.target.profile();
        request.into()
    }
}

/// Prints the answer as it comes. It is added to `text` too, however it ends.
pub(super) async fn stream(session: &Session, request: TaskRequest, text: &mut String) -> Outcome {
    prepare::if_needed(session, &request).await?;
    let events = session.unless_interrupted(session.engine.stream(request)).await?;
    let mut progress = Progress::default();
    let outcome = session.follow(events.map_err(Failure::from_flags)?, |event| {
        progress.show(event);
        let mut delta = event.delta().unwrap_or_default();
        if let StreamEvent::ContentSnapshot(event) = event {
            let whole = event.payload.text.as_str();
            delta = whole.strip_prefix(text.as_str()).unwrap_or(whole);
            if !whole.starts_with(text.as_str()) {
                output::line("")?;
                output::warning("the text so far was reasoning, or was retracted; the answer follows");
                output::hint("`starts_in_reasoning = true` on a server's provider keeps reasoning from showing");
                text.clear();
            }
        }
        text.push_str(delta);
        output::text(delta)
    });
    let outcome = outcome.await?;
    if !text.is_empty() && !text.ends_with('\n') {
        output::line("")?;
    }
    let completed = session::completed(outcome)?;
    report(completed.provenance.as_ref(), completed.finish_reason, completed.warnings.as_deref())
}

/// Says who answered, and what a person should know about the answer.
pub(super) fn report(
    provenance: Option<&ExecutionProvenance>,
    finish: Option<FinishReason>,
    warnings: Option<&[RunWarning]>,
) -> Outcome {
    if let Some(provenance) = provenance {
        output::status(format_args!("Answered {}", output::route(provenance)));
    }
    let warnings = warnings.unwrap_or_default();
    warnings.iter().for_each(|warning| output::warning(&warning.message));
    let is_explained = warnings.iter().any(|warning| warning.code == WarningCode::Repetition);
    if finish == Some(FinishReason::Length) && !is_explained {
        output::warning("the answer was cut off by the token limit or the model's window");
    }
    check_whole(finish)
}

/// A script must not take an answer for whole that its provider chose to end.
pub(super) fn check_whole(finish: Option<FinishReason>) -> Outcome {
    if matches!(finish, Some(FinishReason::Error | FinishReason::Cancelled)) {
        return Err(Failure::failed(
            "the answer is incomplete: its provider broke it off, as a content filter does",
        ));
    }
    Ok(())
}
