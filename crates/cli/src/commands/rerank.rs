//! `nearside rerank`.

use std::num::NonZeroUsize;

use nearside::contracts::{
    NonEmptyString, NonEmptyVec, Overflow, PassageChars, RerankInput, RerankRequest, TaskOutput,
    TaskRequest, TextSpan,
};
use nearside::encoder::Rerank;
use serde::Serialize;

use super::inputs::Inputs;
use super::search::{Batches, Document, Origin, passage_chars};
use super::target::Target;
use crate::failure::{Failure, Outcome};
use crate::flags::{Global, one_of};
use crate::{output, session};

/// How much of a passage the table shows.
const EXCERPT_CHARS: usize = 60;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What is searched for
    query: NonEmptyString,
    #[command(flatten)]
    inputs: Inputs,
    /// Show only this many of the best
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Print JSON Lines, with each document's best passage
    #[arg(long)]
    json: bool,
    /// What becomes of a document past the model's window; split gives it its best passage's score
    #[arg(long, value_name = "ACTION", default_value = "split", value_parser = one_of(Overflow::ALL, Overflow::as_str))]
    overflow: Overflow,
    /// The most characters in a passage, from 100
    #[arg(long, value_name = "N", value_parser = passage_chars)]
    max_chars: Option<PassageChars>,
    #[command(flatten)]
    target: Target,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    origin: Origin,
    score: f64,
    model: NonEmptyString,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<TextSpan>,
    #[serde(skip)]
    excerpt: String,
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let sources = args.inputs.sources([].iter(), None)?;
    session::with(args.target.encoder_engine::<Rerank>(global)?, async |session| {
        let (mut batches, mut rows) = (Batches::new(session, sources), Vec::<Row>::new());
        while let Some((documents, output)) =
            batches.next(|documents| args.request(documents)).await?
        {
            let TaskOutput::Ranking(output) = output else {
                unreachable!("reranking gives a ranking")
            };
            if let Some(first) = rows.first().filter(|row| row.model != output.model) {
                let message = format!(
                    "{} took over from {}, and their scores can't be compared",
                    output.model, first.model
                );
                return Err(Failure::failed(message).hint("--provider keeps to one"));
            }
            for ranked in output.ranking {
                let document = &documents[ranked.index as usize];
                batches.warn_if_truncated(args.overflow, document, ranked.span.as_ref());
                let excerpt =
                    excerpt(ranked.span.as_ref().map_or(&document.text, |span| &span.text));
                let (origin, model) = (document.origin.clone(), output.model.clone());
                rows.push(Row {
                    origin,
                    score: ranked.score.get(),
                    model,
                    span: ranked.span,
                    excerpt,
                });
            }
        }
        rows.sort_by(|a, b| b.score.total_cmp(&a.score));
        rows.truncate(args.top.map_or(usize::MAX, NonZeroUsize::get));
        batches.aside(|| print(rows, args.json))?;
        batches.finish("Ranked")
    })
}

impl Args {
    fn request(&self, documents: &[Document]) -> TaskRequest {
        let texts =
            NonEmptyVec::new(documents.iter().map(|document| document.text.to_string()).collect());
        let mut input =
            RerankInput::new(self.query.clone(), texts.expect("a batch has a document"));
        (input.overflow, input.max_chars) = (Some(self.overflow), self.max_chars);
        self.target.routed(RerankRequest::new(input))
    }
}

fn print(rows: Vec<Row>, is_json: bool) -> Outcome {
    if is_json || rows.is_empty() {
        return rows.iter().try_for_each(output::json_line);
    }
    let cells =
        rows.into_iter().map(|row| [format!("{:.4}", row.score), row.origin.place, row.excerpt]);
    output::table(["SCORE", "SOURCE", "PASSAGE"], cells)
}

fn excerpt(text: &str) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| word.chars().chain([' ']));
    let start = String::from_iter(characters.by_ref().take(EXCERPT_CHARS));
    [start.trim_end(), if characters.nth(1).is_some() { "…" } else { "" }].concat()
}
