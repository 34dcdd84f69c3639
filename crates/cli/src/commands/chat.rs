//! `nearside chat`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use nearside::contracts::{ChatInput, Message, NonEmptyVec, TaskRequest};
use nearside::extraction::Input;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::answer::{self, AnswerArgs};
use super::run;
use crate::failure::{Failure, Outcome};
use crate::flags::Global;
use crate::session::{self, Session};
use crate::{input, output};

const HELP: &str = "\
/clear  Start over, with the same instructions and documents
/exit   End the chat, as Ctrl-D does
/help   Show this
Ctrl-C stops an answer. To send a line such as /help to the model, double its slash.";

const ABOUT_DOCUMENTS: &str =
    "Answer from the documents below. If they do not give the answer, say so.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Talk about this document: text, Markdown, HTML, e-mail, DOCX or PDF; may be repeated
    #[arg(long, value_name = "FILE")]
    file: Vec<PathBuf>,
    /// Print each turn's whole TaskResult, or its error, as JSON
    #[arg(long)]
    json: bool,
    /// Keep what you type in this file, for the arrow keys in later chats [default: nothing is saved]
    #[arg(long, value_name = "FILE")]
    history: Option<PathBuf>,
    #[command(flatten)]
    options: AnswerArgs,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let (engine, is_terminal) = (args.options.target.engine(global)?, io::stdin().is_terminal());
    let opening = opening(args)?;
    let mut editor = DefaultEditor::new().map_err(Failure::failed)?;
    if let Some(path) = args.history.as_ref().filter(|path| path.exists()) {
        editor
            .load_history(path)
            .map_err(|error| Failure::usage(format!("{}: {error}", path.display())))?;
    }
    if is_terminal {
        output::status(
            "Ctrl-C stops an answer, /help lists the commands, and Ctrl-D ends the chat.",
        );
    }
    session::with(engine, async |session| {
        let mut messages = opening.clone();
        loop {
            let line = match editor.readline(if is_terminal { "> " } else { "" }) {
                Ok(line) => line,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => return Ok(()),
                Err(error) => return Err(Failure::failed(format!("standard input: {error}"))),
            };
            match line.trim_start_matches('\u{feff}').trim() {
                "" => {}
                "/exit" | "/quit" | "/bye" => return Ok(()),
                "/clear" => messages.clone_from(&opening),
                "/help" | "/?" => output::status(HELP),
                unknown if is_command(unknown) => {
                    let failure = Failure::usage(format!("the command `{unknown}` is unknown"))
                        .hint("/help lists the commands");
                    if !is_terminal {
                        return Err(failure);
                    }
                    output::failure(&failure);
                }
                line => {
                    remember(&mut editor, args, line);
                    let input = line.strip_prefix('/').filter(|it| is_command(it)).unwrap_or(line);
                    match take_turn(session, args, &mut messages, input).await {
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

/// A slash and one word. A line that opens with a path is a question.
fn is_command(line: &str) -> bool {
    let word = line.strip_prefix('/').filter(|word| !word.is_empty());
    word.is_some_and(|word| word.chars().all(|it| it.is_ascii_alphabetic() || it == '?'))
}

/// The system message, with the documents in it, so that each turn finds them in the model's cache.
fn opening(args: &Args) -> Outcome<Vec<Message>> {
    let mut parts = Vec::from_iter(args.options.system.clone().map(String::from));
    parts.extend((!args.file.is_empty()).then(|| ABOUT_DOCUMENTS.to_owned()));
    for path in &args.file {
        parts.push(document(path)?);
    }
    Ok(Vec::from_iter((!parts.is_empty()).then(|| Message::system(parts.join("\n\n")))))
}

/// The model gets the file's name, and not its folder.
fn document(path: &Path) -> Outcome<String> {
    if path == input::STDIO {
        return Err(Failure::usage(
            "--file needs a file, since the turns come from standard input",
        ));
    }
    let (place, name) = (path.display(), path.file_name().unwrap_or_default().display());
    let document = Input::file(path).document;
    let document = document.map_err(|error| Failure::usage(format!("{place}: {error}")))?;
    document
        .warnings
        .iter()
        .for_each(|warning| output::warning(format_args!("{place}: {warning}")));
    Ok(format!("<document name={:?}>\n{}\n</document>", name.to_string(), document.text.trim()))
}

/// The conversation keeps as much of the answer as was shown, and no question that got none.
async fn take_turn(
    session: &Session,
    args: &Args,
    messages: &mut Vec<Message>,
    input: &str,
) -> Outcome {
    let asked: Vec<_> = messages.iter().cloned().chain([Message::user(input)]).collect();
    let chat = ChatInput::new(NonEmptyVec::new(asked).expect("the input is a message"));
    let (request, mut text) = (args.options.chat(chat), String::new());
    session.reset_interrupt();
    let outcome = if args.json {
        as_document(session, request, &mut text).await
    } else {
        answer::stream(session, request, &mut text).await
    };
    session.reset_interrupt();
    if !text.is_empty() {
        messages.extend([Message::user(input), Message::assistant(text)]);
    }
    outcome
}

async fn as_document(session: &Session, request: TaskRequest, text: &mut String) -> Outcome {
    let result = run::result(session, request).await?;
    text.push_str(result.text().expect("a chat has text for its output"));
    output::json(&result)?;
    answer::check_whole(Some(result.finish_reason))
}

fn remember(editor: &mut DefaultEditor, args: &Args, line: &str) {
    let added = editor.add_history_entry(line).map(drop);
    let saved = args.history.as_ref().map_or(Ok(()), |path| editor.append_history(path));
    if let Err(error) = added.and(saved) {
        output::warning(format_args!("the line was not added to the history: {error}"));
    }
}
