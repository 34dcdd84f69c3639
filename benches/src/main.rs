//! Measures Nearside beside its peers. `cargo xtask bench` builds and starts it.

mod decode;
mod documents;
mod generators;
mod http;
mod measure;
mod models;
mod peers;
mod plan;
mod program;
mod python;
mod report;
mod scale;
mod serve;
mod speech;
mod stream;
mod text;
mod upstream;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand, ValueEnum};
use tokio::runtime::Runtime;

use self::report::Table;

/// Runs each benchmark in turn with its peer, and prints the ratios beside their targets.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", disable_help_subcommand = true)]
struct Arguments {
    /// What to measure [default: all but llama-cpp]
    #[arg(value_name = "GROUP")]
    groups: Vec<Group>,
    /// For `codegen`: a file in the format of the JSON Schema Test Suite, to compare generators on
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    #[command(subcommand)]
    child: Option<Child>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Group {
    /// Decoding documents, beside jsonschema and plain serde types
    Decode,
    /// Decoding with generated TypeScript, beside Ajv (needs npm)
    #[value(name = "typescript")]
    TypeScript,
    /// Decoding with generated Python, beside datamodel-code-generator's Pydantic models (needs Python)
    Python,
    /// The generator's growth with size; with --cases, beside cargo-typify and quicktype (needs npm)
    Codegen,
    /// Planning, beside decoding its input
    Plan,
    /// Streams from a loopback server, beside async-openai and genai
    Stream,
    /// The same streams, beside LiteLLM's router (needs Python)
    Litellm,
    /// `nearside serve` in front of a scripted server, beside LiteLLM's proxy (needs Linux and Python)
    Serve,
    /// The default model, beside llama.cpp and Ollama (needs Linux, Python, cmake and ollama)
    Text,
    /// The same with SmolLM2-1.7B
    TextLarge,
    /// SmolLM2-1.7B, beside llama.cpp, OpenVINO GenAI and ONNX Runtime GenAI (needs Linux, Python and cmake)
    Runtimes,
    /// Hybrid models, beside llama.cpp (needs Linux, Python and cmake)
    Hybrids,
    /// Answers with drafts from their prompt, beside the same without (needs Linux)
    Drafts,
    /// Text on llama.cpp, beside a bare loop (needs cmake and libclang)
    LlamaCpp,
    /// The next turn of a chat, beside the same turn cold; on llama.cpp too if that group is named
    Prefix,
    /// Text that follows a schema, beside free text
    Schema,
    /// Extraction from many documents, beside llama.cpp (needs Linux, Python and cmake)
    Extract,
    /// Embeddings, beside fastembed and llama.cpp (needs Linux, Python and cmake)
    Embed,
    /// Transcription, beside whisper.cpp and faster-whisper (needs Linux, Python, cmake and $RECORDINGS)
    Transcribe,
    /// Neural speech, beside piper-tts (needs Python)
    Speech,
    /// Growth with size, refusals, leaks and start-up (needs Linux)
    Scale,
}

/// The parts that run as processes of their own.
#[derive(Subcommand)]
enum Child {
    #[command(hide = true)]
    Upstream,
    #[command(hide = true)]
    Probe { json: String },
}

fn main() -> Result<()> {
    let Arguments { mut groups, cases, child } = Arguments::parse();
    // A thousand streams at once are more than many systems allow by default.
    rlimit::increase_nofile_limit(4096)?;
    match child {
        Some(Child::Upstream) => return upstream::serve(),
        Some(Child::Probe { json }) => return scale::answer(&json),
        None => {}
    }
    if groups.is_empty() {
        let is_built = |group: &&Group| **group != Group::LlamaCpp || cfg!(feature = "llama-cpp");
        groups.extend(Group::value_variants().iter().filter(is_built));
    }
    let runtime = Runtime::new()?;
    for group in groups {
        group.run(&runtime, cases.as_deref())?.iter().try_for_each(Table::print)?;
    }
    Ok(())
}

impl Group {
    fn run(self, runtime: &Runtime, cases: Option<&Path>) -> Result<Vec<Table>> {
        match self {
            Self::Decode => decode::run(),
            Self::TypeScript => decode::beside_ajv(),
            Self::Python => decode::beside_pydantic(),
            Self::Codegen => generators::run(cases),
            Self::Plan => plan::run(),
            Self::Stream => stream::beside_clients(runtime),
            Self::Litellm => stream::beside_litellm(runtime),
            Self::Serve => serve::run(runtime),
            Self::Text => peers::run(runtime, &peers::DEFAULT_MODEL),
            Self::TextLarge => peers::run(runtime, &peers::LARGE_MODEL),
            Self::LlamaCpp => text::on_llama_cpp(runtime),
            Self::Prefix => text::prefix(runtime),
            Self::Schema => text::schema(runtime),
            Self::Runtimes => peers::runtimes(runtime),
            Self::Hybrids => peers::hybrids(runtime),
            Self::Drafts => peers::drafts(runtime),
            Self::Extract => peers::extraction(runtime),
            Self::Embed => peers::embedding(runtime),
            Self::Transcribe => peers::transcription(runtime),
            Self::Speech => speech::run(runtime),
            Self::Scale => scale::run(runtime),
        }
    }
}
