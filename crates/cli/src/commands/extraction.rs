//! What `extract` and `eval` share: their flags, and a run over many documents as a person sees it.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use nearside::contracts::{
    ErrorCode, Escalation, ExtractInput, ExtractRequest, Fraction, JsonObject, TaskRequest,
};
use nearside::extraction::{Extractor, Input, Labels, Record, RecordError};

use super::prepare;
use super::target::Target;
use crate::failure::{Failure, Outcome};
use crate::flags::{number, one_of};
use crate::session::Session;
use crate::{input, output};

const BAR: &str = "{wide_bar} {human_pos}/{human_len} documents{msg}";
const COUNTER: &str = "{spinner} {human_pos} documents";

#[derive(clap::Args)]
pub(crate) struct ExtractionArgs {
    /// What the model should know beyond the schema
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    instructions: Option<String>,
    /// Worked examples, as JSON Lines of {"text": …, "answer": …}
    #[arg(long, value_name = "FILE")]
    pub(super) examples: Option<PathBuf>,
    /// Mark a field as doubtful below this confidence, from 0 to 1; `nearside eval` helps to choose it
    #[arg(long, value_name = "P", value_parser = |text: &str| number(text, Fraction::new))]
    min_confidence: Option<Fraction>,
    /// Whether doubtful fields go on to the next provider [default: no_cloud]
    #[arg(long, value_name = "WHERE", value_parser = one_of(Escalation::ALL, Escalation::as_str))]
    escalation: Option<Escalation>,
    /// How many documents to work on at once
    #[arg(long, value_name = "N", default_value_t = Extractor::DEFAULT_JOBS)]
    jobs: NonZeroUsize,
    #[command(flatten)]
    pub(super) target: Target,
}

impl ExtractionArgs {
    /// The request for every document, with no text yet.
    pub(super) fn request(&self, schema: JsonObject, stated_only: bool) -> Outcome<ExtractRequest> {
        let examples = self.examples.as_deref().map(|path| labels(path, Some(&schema)));
        let mut extract = ExtractInput::new("", schema);
        extract.examples = examples.transpose()?.map(|labels| labels.examples());
        extract.instructions.clone_from(&self.instructions);
        extract.min_confidence = self.min_confidence;
        extract.escalation = self.escalation;
        extract.stated_only = Some(stated_only);
        let mut request = ExtractRequest::new(extract)
            .with_constraints(self.target.routing.constraints())
            .with_preferences(self.target.routing.preferences());
        request.model_profile = self.target.profile();
        Ok(request)
    }

    /// Gets a model ready, if one of the first documents can be read. What would fail for every document,
    /// such as a faulty schema or the lack of a route, fails here, once.
    pub(super) async fn extractor(
        &self,
        session: &Session,
        request: ExtractRequest,
        first: &[Input],
    ) -> Outcome<Extractor> {
        if first.iter().any(|input| input.document.is_ok()) {
            // Not a document's own text, whose faults are no reason to stop the rest.
            let mut sample = request.clone();
            sample.extract.text = "A text.".to_owned();
            let sample = TaskRequest::from(sample);
            prepare::if_needed(session, &sample).await?;
            let explained =
                session.unless_interrupted(session.engine.explain(sample.clone())).await?;
            if explained?.plan.candidates.is_empty() {
                session.engine.run_until(sample, &session.interrupt()).await?;
            }
        }
        Ok(Extractor::new(session.engine.clone(), request).jobs(self.jobs))
    }
}

pub(super) fn labels(path: &Path, schema: Option<&JsonObject>) -> Outcome<Labels> {
    Labels::read(input::open(path)?, path, schema).map_err(Failure::usage)
}

/// The progress bar, and the counts for the last line.
pub(super) struct Watch {
    /// Draws itself only on a terminal, and is wiped when dropped.
    bar: ProgressBar,
    pub(super) done: usize,
    pub(super) failed: usize,
    pub(super) doubtful: usize,
    /// Whether a document failed for lack of a required field.
    pub(super) lacks_required: bool,
    routes: BTreeSet<String>,
    /// Those that gave fields of a document that another provider began.
    consulted: BTreeSet<String>,
}

impl Watch {
    pub(super) fn new(total: Option<usize>) -> Self {
        let (bar, template) = match total {
            Some(total) => (ProgressBar::new(total as u64), BAR),
            None => (ProgressBar::no_length(), COUNTER),
        };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = bar.with_style(style).with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self {
            bar,
            done: 0,
            failed: 0,
            doubtful: 0,
            lacks_required: false,
            routes: BTreeSet::new(),
            consulted: BTreeSet::new(),
        }
    }

    /// Counts a record, and says what is wrong with it. `skipped` documents needed no work.
    pub(super) fn note(&mut self, record: &Record, skipped: usize) {
        let place = record.input.place();
        for warning in &record.warnings {
            self.aside(|| output::warning(format_args!("{place}: {warning}")));
        }
        match (&record.outcome, &record.provenance) {
            (Err(error), _) => self.aside(|| output::error(format_args!("{place}: {error}"))),
            (Ok(found), Some(provenance)) => {
                self.routes.insert(output::route(provenance));
                let ids = found.fields.iter().map(|field| &field.provider_id);
                let others = ids.filter(|id| Some(*id) != provenance.provider_id.as_ref());
                self.consulted.extend(others.map(ToString::to_string));
            }
            (Ok(_), None) => {}
        }
        self.failed += usize::from(record.outcome.is_err());
        self.doubtful += usize::from(record.doubtful().next().is_some());
        self.lacks_required |= matches!(&record.outcome,
            Err(RecordError::Run(error)) if error.code() == Some(ErrorCode::MissingField));
        self.done += 1;
        self.bar.set_position((self.done + skipped) as u64);
        // From this run's own pace, as skipped documents take no time and the rest end in bursts.
        let left = self.bar.length().unwrap_or(0).saturating_sub(self.bar.position());
        let time = self.bar.elapsed().mul_f64(left as f64 / self.done as f64);
        self.bar.set_message(format!(", about {} left", HumanDuration(time)));
    }

    /// Writes to the terminal, without the bar in the way.
    pub(super) fn aside<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    /// Wipes the bar, and says who did the work and where.
    pub(super) fn end(&self) {
        self.bar.finish_and_clear();
        let listed =
            |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(", and ");
        if !self.routes.is_empty() {
            let documents = documents(self.done - self.failed);
            output::status(format_args!("Extracted from {documents} {}", listed(&self.routes)));
        }
        if !self.consulted.is_empty() {
            output::status(format_args!("Some fields are from {}", listed(&self.consulted)));
        }
    }

    pub(super) fn outcome(&self) -> Outcome {
        match (self.failed, self.done) {
            (0, _) => Ok(()),
            (_, 1) => Err(Failure::silent(1)),
            (failed, done) => Err(Failure::failed(format!("{failed} of {done} documents failed"))),
        }
    }
}

pub(super) fn documents(count: usize) -> String {
    format!("{count} document{}", if count == 1 { "" } else { "s" })
}
