//! The `nearside` command, as a function for the programs that ship it.

mod args;
mod commands;
mod failure;
mod flags;
mod input;
mod output;
mod progress;
mod session;

use std::ffi::OsString;

use clap::Parser;

use crate::args::{Cli, Command};
use crate::commands::{
    ask, audit, chat, documents, embed, eval, explain, extract, lists, models, prepare, rerank,
    run, serve, speak, transcribe,
};
use crate::failure::Outcome;

/// Runs a command line, which begins with the program's name, and returns the exit status.
///
/// It takes the process over: it handles signals, and may end the process itself.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Cli { global, command } = Cli::parse_from(arguments);
    let outcome: Outcome = match command {
        Command::Ask(args) => ask::run(&global, &args),
        Command::Chat(args) => chat::run(&global, &args),
        Command::Extract(args) => extract::run(&global, &args),
        Command::Eval(args) => eval::run(&global, &args),
        Command::Models(command) => models::run(&global, &command),
        Command::Speak(args) => speak::run(&global, args),
        Command::Transcribe(args) => transcribe::run(&global, &args),
        Command::Embed(args) => embed::run(&global, &args),
        Command::Rerank(args) => rerank::run(&global, &args),
        Command::Serve(args) => serve::run(&global, args),
        Command::Audit(args) => audit::run(&global, &args),
        Command::Run(args) => run::whole(&global, &args),
        Command::Stream(args) => run::streamed(&global, &args),
        Command::Explain(args) => explain::run(&global, &args),
        Command::Providers(args) => lists::providers(&global, &args),
        Command::Voices(args) => lists::voices(&global, &args),
        Command::Prepare(args) => prepare::run(&global, args),
        Command::Plan(args) => documents::plan(&args),
        Command::Validate(args) => documents::validate(&args),
        Command::Completions { shell } => args::print_completions(shell),
    };
    let Err(failure) = outcome else { return 0 };
    output::failure(&failure);
    failure.status
}
