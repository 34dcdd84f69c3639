//! `nearside ask`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use nearside::contracts::{
    ChatInput, ChatMessage, Message, NonEmptyString, NonEmptyVec, TaskRequest, TextRequest,
};

use super::answer::{self, AnswerArgs};
use super::{explain, prepare, run, schema};
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::input::{self, StdinKind};
use crate::output;
use crate::session::{self, Session};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to ask. Piped input is added to it, and `-` stands for that input alone
    prompt: Option<String>,
    /// Print only JSON that fits this JSON Schema
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Don't read standard input, which a program that starts this one may have left open
    #[arg(long, short = 'n', requires = "prompt")]
    no_stdin: bool,
    /// Print the whole TaskResult, or the error, as JSON
    #[arg(long)]
    json: bool,
    /// Show who would answer and why, and ask nobody
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    options: AnswerArgs,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let request = request(args)?;
    let work = async |session: &Session| {
        if args.explain {
            explain::show(session, request, args.json).await
        } else if args.json {
            let result = run::result(session, request).await?;
            output::json(&result)?;
            answer::check_whole(Some(result.finish_reason))
        } else if args.schema.is_some() {
            data(session, request).await
        } else {
            answer::stream(session, request, &mut String::new()).await
        }
    };
    session::with(args.options.target.engine(global)?, async |session| {
        output::until_stdout_closes(work(session)).await
    })
}

/// This is a run, not a stream: an answer that does not fit can then fall back, and none of it shows.
async fn data(session: &Session, request: TaskRequest) -> Outcome {
    prepare::if_needed(session, &request).await?;
    let result = session.engine.run_until(request, &session.interrupt()).await;
    let result = result.map_err(|error| {
        let unfinished = error.details().unfinished.clone();
        let failure = Failure::from_flags(error);
        match unfinished.filter(|answer| !answer.text.is_empty()) {
            Some(answer) => failure.hint(format_args!("the model wrote: {}", answer.text)),
            None => failure,
        }
    })?;
    output::json(&result.json())?;
    answer::report(
        result.provenance.as_ref(),
        Some(result.finish_reason),
        result.warnings.as_deref(),
    )
}

fn request(
    Args { prompt: argument, schema, no_stdin, options, .. }: &Args,
) -> Outcome<TaskRequest> {
    let schema = schema.as_deref().map(schema::read).transpose()?;
    let prompt = prompt(argument.as_deref(), *no_stdin)?;
    if let Some(schema) = schema {
        let messages = options.system_message().chain([Message::user(prompt)]).collect();
        let chat = ChatInput::new(NonEmptyVec::new(messages).expect("the prompt is a message"));
        return Ok(options.chat(chat.with_response_format(schema)));
    }
    let mut request = TextRequest::from_prompt(prompt)
        .with_generation(options.generation())
        .with_constraints(options.target.routing.constraints())
        .with_preferences(options.target.routing.preferences());
    request.model_profile = options.target.profile();
    request.messages =
        options.system.clone().map(|text| NonEmptyVec::of(ChatMessage::system(text)));
    Ok(request.into())
}

fn prompt(argument: Option<&str>, no_stdin: bool) -> Outcome<NonEmptyString> {
    let is_dash = argument == Some(input::STDIO);
    let piped = match argument {
        _ if no_stdin || (!is_dash && io::stdin().is_terminal()) => None,
        Some(_) if !is_dash => Some(input::stdin_text_with_notice("--no-stdin asks without it")?),
        Some(_) | None => Some(input::stdin_text()?),
    };
    if let (Some(prompt), Some(piped)) = (argument.filter(|_| !is_dash), &piped)
        && piped.trim().is_empty()
    {
        check_empty_input(prompt, piped)?;
    }
    let piped = piped.map(|text| text.replace("\r\n", "\n"));
    let parts = [argument.filter(|_| !is_dash), piped.as_deref()];
    let parts: Vec<_> =
        parts.into_iter().flatten().map(str::trim_end).filter(|part| !part.is_empty()).collect();
    NonEmptyString::new(parts.join("\n\n")).map_err(|_| {
        Failure::usage("the prompt is empty: nothing to ask").hint("give a prompt, or pipe one in")
    })
}

/// A model that is told to work on a text, and gets none, makes one up. But standard input is empty too
/// where the program that started this one has nothing to send, and gave it a pipe all the same.
fn check_empty_input(prompt: &str, piped: &str) -> Outcome {
    let kind = input::stdin_kind();
    let announces_text = prompt.trim_end().ends_with([':', '：']);
    if kind == StdinKind::File || (kind == StdinKind::Pipe && (announces_text || !piped.is_empty()))
    {
        let failure =
            Failure::usage("standard input is empty, so the prompt has no text to work on");
        return Err(failure.hint("--no-stdin asks without it"));
    }
    if kind == StdinKind::Pipe {
        output::warning("standard input is empty, so the model gets only the prompt");
    }
    Ok(())
}
