//! The command line.

use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::commands::{
    ask, audit, chat, documents, embed, eval, explain, extract, lists, models, prepare, rerank,
    run, serve, speak, transcribe,
};
use crate::failure::Outcome;
use crate::flags::{Global, example};
use crate::output;

/// Runs AI tasks on this device first, and in the cloud only when a request allows it
#[derive(Parser)]
#[command(name = "nearside", bin_name = "nearside", version, after_help = example(&[
    r#"nearside ask "What is the capital of France?""#,
    r#"nearside ask "Greet me in one sentence." | nearside speak -"#,
]))]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Stream an answer to a prompt
    #[command(after_help = example(&[
        r#"nearside ask "What is the capital of France?""#,
        r#"nearside ask --privacy local_required "Summarise this:" < notes.txt"#,
        r#"nearside ask "Plan a weekend in Graz." --schema plan.schema.json"#,
    ]))]
    Ask(ask::Args),
    /// Have a conversation
    #[command(after_help = example(&["nearside chat", "nearside chat --file lease.pdf", "nearside chat --model HuggingFaceTB/SmolLM2-1.7B-Instruct"]))]
    Chat(chat::Args),
    /// Draw the fields of a schema out of documents
    #[command(after_help = example(&[
        "nearside extract --schema receipt.json scans/*.txt invoices/*.pdf --out receipts.csv",
        "nearside extract --schema booking.json --evidence booking.eml",
        "nearside extract --schema ticket.json --column body tickets.csv > tickets.jsonl",
    ]))]
    Extract(extract::Args),
    /// Score extraction on documents whose right answers are known
    #[command(after_help = example(&[
        "nearside eval --schema receipt.json labelled.jsonl",
        "nearside eval --schema receipt.json labelled.jsonl --json --verdicts verdicts.jsonl",
    ]))]
    Eval(eval::Args),
    /// Speak a text aloud, or into a file
    #[command(after_help = example(&[
        r#"nearside speak "The train leaves at 10:30." --out train.wav"#,
        r#"nearside speak --locale de-AT "Guten Morgen""#,
    ]))]
    Speak(speak::Args),
    /// Write down the words in a recording
    #[command(after_help = example(&[
        "nearside transcribe meeting.m4a --format srt",
        "nearside transcribe call.mp3 | nearside extract --schema order.json",
    ]))]
    Transcribe(transcribe::Args),
    /// Turn documents into vectors, as JSON Lines
    #[command(after_help = example(&[
        "nearside embed notes/*.md > vectors.jsonl",
        "echo 'When is the boiler serviced?' | nearside embed --query",
    ]))]
    Embed(embed::Args),
    /// Order documents by their relevance to a query
    #[command(after_help = example(&[r#"nearside rerank "notice period" contracts/*.txt"#]))]
    Rerank(rerank::Args),
    /// Serve OpenAI's, Anthropic's and Ollama's APIs and the contract over HTTP
    #[command(after_help = example(&[
        "nearside serve --privacy local_required",
        "nearside serve --alias 'gpt-*=auto' --transfer-log transfers.jsonl",
        "nearside serve --listen 0.0.0.0:11435 --api-key-env NEARSIDE_KEY",
    ]))]
    Serve(serve::Args),
    /// Sum up what has left this device, and why
    #[command(after_help = example(&["nearside audit", "nearside audit transfers.jsonl --since 2026-12-01 --json"]))]
    Audit(audit::Args),
    /// Run a TaskRequest, and print its TaskResult or its error
    #[command(after_help = example(&["nearside run request.json", "nearside run speech.json --out speech.wav"]))]
    Run(run::Args),
    /// Run a TaskRequest, and print one StreamEvent a line
    #[command(after_help = example(&["nearside stream request.json"]))]
    Stream(run::Args),
    /// Show who would run a TaskRequest, in what order, and why the others would not
    #[command(after_help = example(&["nearside explain request.json"]))]
    Explain(explain::Args),
    /// Check the providers and list their states
    #[command(after_help = example(&["nearside providers --json"]))]
    Providers(lists::ProvidersArgs),
    /// List the voices
    #[command(after_help = example(&["nearside voices --locale en"]))]
    Voices(lists::VoicesArgs),
    /// List, download and delete models and voices
    #[command(subcommand, after_help = example(&["nearside models list"]))]
    Models(models::Command),
    /// Download and convert models and voices ahead of their use
    #[command(after_help = example(&[
        "nearside prepare --task text_to_text",
        "nearside prepare --voice neural-speech/en_US-john-medium",
    ]))]
    Prepare(prepare::Args),
    /// Run the planner alone: a RoutePlannerInput in, a RoutePlan out
    #[command(after_help = example(&["nearside plan input.json", "nearside plan --lines - < inputs.jsonl"]))]
    Plan(documents::Source),
    /// Check a document against a contract
    #[command(after_help = example(&["nearside validate --schema task-request request.json"]))]
    Validate(documents::ValidateArgs),
    /// Print a script that completes this command in a shell
    #[command(after_help = example(&["source <(nearside completions bash)"]))]
    Completions {
        /// The shell
        shell: Shell,
    },
}

pub(crate) fn print_completions(shell: Shell) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "nearside", &mut script);
    output::bytes(&script)
}
