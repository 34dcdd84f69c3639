//! `nearside ask`.

use std::io::{self, IsTerminal};
use std::num::NonZeroU64;

use nearside::contracts::{
    ChatMessage, ChatRole, FinishReason, Fraction, GenerationOptions, NonEmptyString, NonEmptyVec,
    TaskRequest, Temperature, TextRequest,
};

use super::prepare;
use crate::args::Global;
use crate::failure::{Failure, Outcome};
use crate::progress::Progress;
use crate::session::{self, Session};
use crate::values::Routing;
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to ask. Piped input is added to it, and `-` stands for that input alone
    prompt: Option<String>,
    /// Instructions that come before the prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    system: Option<NonEmptyString>,
    /// The longest answer, in tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
    /// From 0, which always takes the likeliest token, to 2
    #[arg(long, value_name = "T", value_parser = |text: &str| number(text, Temperature::new))]
    temperature: Option<Temperature>,
    /// Sample among the likeliest tokens whose probabilities add up to this
    #[arg(long, value_name = "P", value_parser = |text: &str| number(text, Fraction::new))]
    top_p: Option<Fraction>,
    /// Make the answer repeatable
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// End the answer before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    stop: Vec<String>,
    #[command(flatten)]
    routing: Routing,
}

pub(crate) fn run(global: &Global, args: Args) -> Outcome {
    let request = request(args)?;
    session::with_engine(global, async |session| answer(session, request).await)
}

async fn answer(session: &Session, request: TaskRequest) -> Outcome {
    prepare::for_request(session, &request).await?;
    let events = session.unless_interrupted(session.engine.stream(request)).await??;
    let (mut progress, mut is_mid_line) = (Progress::default(), false);
    let outcome = session.follow(events, |event| {
        progress.show(event);
        if let Some(delta) = event.delta() {
            is_mid_line = !delta.ends_with('\n');
            output::bytes(delta.as_bytes())?;
        }
        Ok(())
    });
    let outcome = outcome.await?;
    if is_mid_line {
        output::line("")?;
    }
    let completed = session::completed(outcome)?;
    if let Some(provenance) = &completed.provenance {
        output::status(format_args!("Answered {}", output::route(provenance)));
    }
    if completed.finish_reason == Some(FinishReason::Length) {
        output::warning("the answer was cut off by the token limit or the model's window");
    } else if completed.finish_reason == Some(FinishReason::Error) {
        output::warning("the provider broke off the answer, as a content filter does");
    }
    Ok(())
}

fn request(args: Args) -> Outcome<TaskRequest> {
    let mut generation = GenerationOptions::default();
    generation.max_output_tokens = args.max_tokens;
    generation.temperature = args.temperature;
    generation.top_p = args.top_p;
    generation.seed = args.seed.map(Into::into);
    generation.stop = (!args.stop.is_empty()).then_some(args.stop);

    let mut request = TextRequest::from_prompt(prompt(args.prompt)?)
        .with_generation(generation)
        .with_constraints(args.routing.constraints())
        .with_preferences(args.routing.preferences());
    request.model_profile = args.routing.profile;
    let system = args.system.map(|text| ChatMessage::new(ChatRole::System, text));
    request.messages = NonEmptyVec::try_from(Vec::from_iter(system)).ok();
    Ok(request.into())
}

fn prompt(argument: Option<String>) -> Outcome<NonEmptyString> {
    let is_dash = argument.as_deref() == Some(input::STANDARD);
    let piped = (is_dash || !io::stdin().is_terminal()).then(input::standard_text).transpose()?;
    let parts = [argument.filter(|_| !is_dash), piped.map(|text| text.replace("\r\n", "\n"))];
    let parts: Vec<_> = parts
        .iter()
        .flatten()
        .map(|part| part.trim_end())
        .filter(|part| !part.is_empty())
        .collect();
    NonEmptyString::new(parts.join("\n\n")).map_err(|_| {
        Failure::usage("there is nothing to ask").hint("give a prompt, or pipe one in")
    })
}

fn number<T, E: ToString>(text: &str, bounded: fn(f64) -> Result<T, E>) -> Result<T, String> {
    bounded(text.parse().map_err(|_| "expected a number")?).map_err(|error| error.to_string())
}
