//! `nearside chat`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use nearside::contracts::{ChatInput, Message, NonEmptyVec};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::answer::{self, AnswerArgs};
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::output;
use crate::session::{self, Session};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Keep what you type in this file, for the arrow keys in later chats [default: nothing is saved]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    #[command(flatten)]
    options: AnswerArgs,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let (engine, is_terminal) = (args.options.target.engine(global)?, io::stdin().is_terminal());
    let mut editor = DefaultEditor::new().map_err(Failure::failed)?;
    if let Some(path) = args.history.as_ref().filter(|path| path.exists()) {
        editor
            .load_history(path)
            .map_err(|error| Failure::usage(format!("{}: {error}", path.display())))?;
    }
    if is_terminal {
        output::status(
            "Ctrl-C stops an answer, /clear starts over, and /exit or Ctrl-D ends the chat.",
        );
    }
    session::with(engine, async |session| {
        let mut messages = Vec::from_iter(args.options.system_message());
        loop {
            let line = match editor.readline(if is_terminal { "> " } else { "" }) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(()),
                Err(error) => return Err(Failure::failed(format!("standard input: {error}"))),
            };
            match line.trim_start_matches('\u{feff}').trim() {
                "" => {}
                "/exit" => return Ok(()),
                "/clear" => messages = args.options.system_message().collect(),
                input => {
                    remember(&mut editor, args, input);
                    match take_turn(session, &args.options, &mut messages, input).await {
                        Err(failure) if failure.is_cancelled() => output::status("Stopped"),
                        // A person can try something else. A script's later lines would lack a turn.
                        Err(failure) if is_terminal && failure.is_run_failure() => {
                            output::failure(&failure)
                        }
                        outcome => outcome?,
                    }
                }
            }
        }
    })
}

/// The conversation keeps as much of the answer as was shown, and no question that got none.
async fn take_turn(
    session: &Session,
    options: &AnswerArgs,
    messages: &mut Vec<Message>,
    input: &str,
) -> Outcome {
    let asked: Vec<_> = messages.iter().cloned().chain([Message::user(input)]).collect();
    let chat = ChatInput::new(NonEmptyVec::new(asked).expect("the input is a message"));
    let mut text = String::new();
    session.reset_interrupt();
    let outcome = answer::stream(session, options.chat(chat), &mut text).await;
    session.reset_interrupt();
    if !text.is_empty() {
        messages.extend([Message::user(input), Message::assistant(text)]);
    }
    outcome
}

fn remember(editor: &mut DefaultEditor, args: &Args, line: &str) {
    let added = editor.add_history_entry(line).map(drop);
    let saved = args.history.as_ref().map_or(Ok(()), |path| editor.append_history(path));
    if let Err(error) = added.and(saved) {
        output::warning(format_args!("the line was not added to the history: {error}"));
    }
}
