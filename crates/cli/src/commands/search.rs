//! What `embed` and `rerank` share: documents go to the engine a batch at a time, and one that is at
//! fault does not stop the rest.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nearside::contracts::{
    NonEmptyString, Overflow, PassageChars, TaskOutput, TaskRequest, TextSpan,
};
use nearside::extraction::{Input, Sources};
use serde::Serialize;

use super::prepare;
use crate::failure::{Failure, Outcome};
use crate::output;
use crate::session::Session;

const BATCH_DOCUMENTS: usize = 256;
const BATCH_BYTES: usize = 128 << 10;

/// Where a result comes from, as it is printed.
#[derive(Clone, Serialize)]
pub(super) struct Origin {
    source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    /// Its source and row, for a person.
    #[serde(skip)]
    pub(super) place: String,
}

pub(super) struct Document {
    pub(super) origin: Origin,
    pub(super) text: NonEmptyString,
}

pub(super) struct Batches<'a> {
    session: &'a Session,
    inputs: Box<dyn Iterator<Item = Input>>,
    /// What is left of the batch that is under way.
    pending: Vec<Document>,
    bar: ProgressBar,
    route: Option<String>,
    has_failed: bool,
}

pub(super) fn passage_chars(text: &str) -> Result<PassageChars, String> {
    PassageChars::new(text.parse().map_err(|_| "expected a whole number")?)
        .map_err(|error| error.to_string())
}

impl<'a> Batches<'a> {
    pub(super) fn new(session: &'a Session, sources: Sources) -> Self {
        let bar = sources
            .count()
            .map_or_else(ProgressBar::no_length, |count| ProgressBar::new(count as u64));
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {eta}")
            .expect("the template is valid");
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        Self {
            session,
            inputs: Box::new(sources.read()),
            pending: Vec::new(),
            bar,
            route: None,
            has_failed: false,
        }
    }

    /// The next documents, and the output of the request that `request` makes of them.
    pub(super) async fn next(
        &mut self,
        request: impl Fn(&[Document]) -> TaskRequest,
    ) -> Outcome<Option<(Vec<Document>, TaskOutput)>> {
        while self.fill() {
            let request = request(&self.pending);
            if self.route.is_none() {
                prepare::if_needed(self.session, &request).await?;
            }
            let error =
                match self.session.engine.run_until(request, &self.session.interrupt()).await {
                    Ok(result) => {
                        self.route = result.provenance.as_ref().map(output::route);
                        self.bar.inc(self.pending.len() as u64);
                        return Ok(Some((std::mem::take(&mut self.pending), result.output)));
                    }
                    Err(error) => error,
                };
            let pointer = error.details().pointer.as_deref();
            let index = pointer.and_then(|pointer| pointer.rsplit('/').next()?.parse().ok());
            let Some((pointer, index)) = pointer.zip(index) else {
                return Err(Failure::from_flags(error));
            };
            let place = self.pending.remove(index).origin.place;
            self.fail(
                error.message().replacen(pointer, &place, 1).replace("`overflow`", "--overflow"),
            );
        }
        Ok(None)
    }

    /// Prints without disturbing the progress bar.
    pub(super) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.bar.suspend(print)
    }

    /// Warns if a span is all that was read of a document.
    pub(super) fn warn_if_truncated(
        &self,
        overflow: Overflow,
        document: &Document,
        span: Option<&TextSpan>,
    ) {
        if let Some(span) = span.filter(|_| overflow == Overflow::Truncate) {
            let place = &document.origin.place;
            self.aside(|| {
                output::warning(format_args!(
                    "{place}: only its first {} characters were read",
                    span.end
                ))
            });
        }
    }

    /// Says who did the work, as in "`done` on this device", and fails if any document has.
    pub(super) fn finish(self, done: &str) -> Outcome {
        drop(self.bar);
        self.route.iter().for_each(|route| output::status(format_args!("{done} {route}")));
        if self.has_failed { Err(Failure::silent(1)) } else { Ok(()) }
    }

    /// Returns whether any document is pending.
    fn fill(&mut self) -> bool {
        let mut bytes: usize = self.pending.iter().map(|document| document.text.len()).sum();
        while self.pending.len() < BATCH_DOCUMENTS
            && bytes < BATCH_BYTES
            && let Some(input) = self.inputs.next()
        {
            let place = input.place();
            match input.document {
                Ok(document) => {
                    for warning in &document.warnings {
                        self.aside(|| output::warning(format_args!("{place}: {warning}")));
                    }
                    bytes += document.text.len();
                    let text = NonEmptyString::new(document.text)
                        .expect("an input with no text is an error");
                    self.pending.push(Document {
                        origin: Origin {
                            source: input.source,
                            row: input.row,
                            id: input.id,
                            place,
                        },
                        text,
                    });
                }
                Err(error) => self.fail(format!("{place}: {error}")),
            }
        }
        !self.pending.is_empty()
    }

    fn fail(&mut self, message: String) {
        self.aside(|| output::error(message));
        self.bar.inc(1);
        self.has_failed = true;
    }
}
