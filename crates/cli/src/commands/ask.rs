//! `nearside ask`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use nearside::contracts::{
    ChatInput, ChatMessage, JsonObject, Message, NonEmptyString, NonEmptyVec, ResponseFormat,
    TaskRequest, TextRequest, decode,
};
use nearside::files;
use serde_json::Value;

use super::answer::{self, AnswerArgs};
use super::{explain, prepare, run};
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::session::{self, Session};
use crate::{input, output};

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
            output::json(&run::result(session, request).await?)
        } else if args.schema.is_some() {
            data(session, request).await
        } else {
            answer::stream(session, request, &mut String::new()).await
        }
    };
    session::with(args.options.engine(global)?, async |session| {
        output::until_stdout_closes(work(session)).await
    })
}

/// This is a run, not a stream: an answer that does not fit can then fall back, and none of it shows.
async fn data(session: &Session, request: TaskRequest) -> Outcome {
    prepare::if_needed(session, &request).await?;
    let result = session.engine.run_until(request, &session.interrupt()).await;
    let result = result.map_err(Failure::from_flags)?;
    output::json(&result.json())?;
    answer::report(
        result.provenance.as_ref(),
        Some(result.finish_reason),
        result.warnings.as_deref(),
    );
    Ok(())
}

fn request(
    Args { prompt: argument, schema, no_stdin, options, .. }: &Args,
) -> Outcome<TaskRequest> {
    let schema = schema.as_deref().map(read_schema).transpose()?;
    let prompt = prompt(argument.as_deref(), *no_stdin)?;
    if let Some(schema) = schema {
        let messages = options.system_message().chain([Message::user(prompt)]).collect();
        let chat = ChatInput::new(NonEmptyVec::new(messages).expect("the prompt is a message"));
        return Ok(options.chat(chat.with_response_format(ResponseFormat::json_schema(schema))));
    }
    let mut request = TextRequest::from_prompt(prompt)
        .with_generation(options.generation())
        .with_constraints(options.routing.constraints())
        .with_preferences(options.routing.preferences());
    request.model_profile = options.profile();
    request.messages =
        options.system.clone().map(|text| NonEmptyVec::of(ChatMessage::system(text)));
    Ok(request.into())
}

fn read_schema(path: &Path) -> Outcome<JsonObject> {
    let invalid = |cause: &dyn ToString| {
        Failure::usage(format!("{}: {}", input::name(path), cause.to_string()))
    };
    let text = files::read_text(input::open(path)?).map_err(|error| invalid(&error))?;
    match decode(&text).map_err(|error| invalid(&error))? {
        Value::Object(schema) => Ok(schema),
        Value::Bool(true) => Ok(JsonObject::new()),
        Value::Bool(false)
        | Value::Null
        | Value::Number(_)
        | Value::String(_)
        | Value::Array(_) => Err(invalid(
            &r#"a JSON Schema is an object, such as {"type": "object", "properties": {…}}"#,
        )),
    }
}

fn prompt(argument: Option<&str>, no_stdin: bool) -> Outcome<NonEmptyString> {
    let is_dash = argument == Some(input::STDIO);
    let piped = match argument {
        _ if no_stdin || (!is_dash && io::stdin().is_terminal()) => None,
        Some(_) if !is_dash => Some(input::stdin_text_with_notice("--no-stdin asks without it")?),
        Some(_) | None => Some(input::stdin_text()?),
    };
    let piped = piped.map(|text| text.replace("\r\n", "\n"));
    let parts = [argument.filter(|_| !is_dash), piped.as_deref()];
    let parts: Vec<_> =
        parts.into_iter().flatten().map(str::trim_end).filter(|part| !part.is_empty()).collect();
    NonEmptyString::new(parts.join("\n\n")).map_err(|_| {
        Failure::usage("the prompt is empty: nothing to ask").hint("give a prompt, or pipe one in")
    })
}
