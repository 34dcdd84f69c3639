//! `nearside embed`.

use std::num::NonZeroU64;

use nearside::contracts::{
    EmbedInput, EmbedRequest, Float, NonEmptyString, NonEmptyVec, Overflow, PassageChars, Purpose,
    TaskOutput, TaskRequest, TextSpan,
};
use nearside::encoder::Embed;
use serde::Serialize;

use super::inputs::Inputs;
use super::search::{Batches, Document, Origin, passage_chars};
use super::target::Target;
use crate::failure::Outcome;
use crate::flags::{Global, one_of};
use crate::{output, session};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: Inputs,
    /// The texts are to be searched with, and not for
    #[arg(long)]
    query: bool,
    /// What becomes of a text past the model's window [default: error, or split with --max-chars]
    #[arg(long, value_name = "ACTION", value_parser = one_of(Overflow::ALL, Overflow::as_str))]
    overflow: Option<Overflow>,
    /// The most characters in a passage, from 100
    #[arg(long, value_name = "N", value_parser = passage_chars)]
    max_chars: Option<PassageChars>,
    /// Keep this many of each vector's numbers
    #[arg(long, value_name = "N")]
    dimensions: Option<NonZeroU64>,
    #[command(flatten)]
    target: Target,
}

#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    origin: &'a Origin,
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    span: Option<&'a TextSpan>,
    embedding: &'a [Float],
}

pub(crate) fn run(global: &Global, args: &Args) -> Outcome {
    let sources = args.inputs.sources([].iter(), None)?;
    session::with(args.target.encoder_engine::<Embed>(global)?, async |session| {
        let (mut batches, mut model) = (Batches::new(session, sources), None);
        while let Some((documents, output)) =
            batches.next(|documents| args.request(documents, &model)).await?
        {
            let TaskOutput::Embeddings(output) = output else {
                unreachable!("embedding gives vectors")
            };
            for embedding in &output.embeddings {
                let (document, span) =
                    (&documents[embedding.index as usize], embedding.span.as_ref());
                batches.warn_if_truncated(args.overflow(), document, span);
                let row = Row {
                    origin: &document.origin,
                    model: &output.model,
                    span,
                    embedding: &embedding.vector,
                };
                batches.aside(|| output::json_line(&row))?;
            }
            model = Some(output.model);
        }
        batches.finish("Embedded")
    })
}

impl Args {
    fn overflow(&self) -> Overflow {
        self.overflow.unwrap_or(if self.max_chars.is_some() {
            Overflow::Split
        } else {
            Overflow::Error
        })
    }

    /// `model` is that of the earlier batches.
    fn request(&self, documents: &[Document], model: &Option<NonEmptyString>) -> TaskRequest {
        let texts =
            NonEmptyVec::new(documents.iter().map(|document| document.text.clone()).collect());
        let mut input = EmbedInput::new(texts.expect("a batch has a document"))
            .with_purpose(if self.query { Purpose::Query } else { Purpose::Document })
            .with_overflow(self.overflow());
        (input.max_chars, input.dimensions, input.model) =
            (self.max_chars, self.dimensions, model.clone());
        self.target.routed(EmbedRequest::new(input))
    }
}
