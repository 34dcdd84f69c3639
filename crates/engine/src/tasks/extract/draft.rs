//! The answers so far, traced and merged, and the output that they come to.

use nearside_contracts::{
    Doubt, ErrorCode, ExtractInput, ExtractOutput, FieldEvidence, Fraction, NonEmptyString,
    TextSpan,
};
use nearside_evidence::{Answer, Basis, Leaf, Traced, Tracer};
use serde_json::Value;

use crate::error::Error;
use crate::tasks::validator::Validator;

/// The default of `minConfidence`.
const MIN_CONFIDENCE: f64 = 0.8;
/// How many missing fields an error names.
const MAX_NAMED: usize = 10;

#[derive(Clone)]
pub(super) struct Draft {
    data: Traced,
    /// Who gave each answer.
    providers: Vec<NonEmptyString>,
}

impl Draft {
    /// Adds an answer to the `earlier` ones. An error says how the result would break the schema.
    pub(super) fn new(
        input: &ExtractInput,
        validator: &Validator,
        earlier: Option<Self>,
        answer: &Answer,
        provider_id: NonEmptyString,
    ) -> Result<Self, String> {
        let schema = Value::Object(input.schema.clone());
        let mut providers = earlier.as_ref().map(|it| it.providers.clone()).unwrap_or_default();
        let tracer = || Tracer::new(&input.text, &schema, answer, providers.len());
        let check = |traced: Traced| {
            let data = match earlier.clone() {
                Some(Self { mut data, .. }) => {
                    data.merge(traced, min_confidence(input));
                    data
                }
                None => traced,
            };
            // A gap is no fault of the provider's, so it must not fall back as a fault would, to
            // wherever the route leads. Escalation may fill it, and otherwise `finish` reports it.
            let has_gap = data.leaves().iter().any(|(_, leaf)| is_gap(leaf));
            match validator.mismatch(&data.json()).filter(|_| !has_gap) {
                Some(mismatch) => Err(format!("the answer does not fit the schema: {mismatch}")),
                None => Ok(data),
            }
        };
        // The text's own spelling may break a rule, such as a `pattern` for capitals.
        let data = check(tracer().trace()).or_else(|_| check(tracer().verbatim().trace()))?;
        providers.push(provider_id);
        Ok(Self { data, providers })
    }

    pub(super) fn has_doubt(&self, input: &ExtractInput) -> bool {
        self.data.has_doubt(min_confidence(input))
    }

    pub(super) fn doubtful_keys(&self, input: &ExtractInput) -> Option<Vec<String>> {
        self.data.doubtful_keys(min_confidence(input))
    }

    /// The output, or an error that names the required fields that the text lacks.
    pub(super) fn finish(
        mut self,
        input: &ExtractInput,
        validator: &Validator,
    ) -> Result<ExtractOutput, Error> {
        let is_stated_only = input.stated_only == Some(true);
        let unsupported = self.pointers(|leaf| leaf.basis.is_unsupported());
        if is_stated_only {
            self.data.drop_unsupported();
        }
        let mut missing =
            self.pointers(|leaf| is_gap(leaf) || is_stated_only && leaf.basis.is_unsupported());
        // A rule such as `dependentRequired` may need what was dropped.
        if missing.is_empty() && validator.mismatch(&self.data.json()).is_some() {
            missing = unsupported;
        }
        if missing.is_empty() {
            return Ok(self.output(input));
        }
        let named = missing.iter().take(MAX_NAMED).map(|pointer| match pointer.as_str() {
            "" => "the value".to_owned(),
            pointer => format!("`{pointer}`"),
        });
        let more =
            missing.len().checked_sub(MAX_NAMED + 1).map(|rest| format!("{} more", rest + 1));
        let named = Vec::from_iter(named.chain(more)).join(", ");
        let message = format!("the text does not state {named}, which the schema requires");
        Err(Error::coded(ErrorCode::MissingField, message))
    }

    fn pointers(&self, is_wanted: impl Fn(&Leaf) -> bool) -> Vec<String> {
        let leaves = self.data.leaves().into_iter().filter(|(_, leaf)| is_wanted(leaf));
        leaves.map(|(pointer, _)| pointer).collect()
    }

    pub(super) fn output(&self, input: &ExtractInput) -> ExtractOutput {
        let text = &input.text;
        let fields = self.data.leaves().into_iter().map(|(pointer, leaf)| {
            let doubt = match leaf.basis {
                Basis::NotInText => Doubt::NotInText,
                Basis::Missing(_) => Doubt::Missing,
                Basis::Shared(_) => Doubt::SharedPassage,
                Basis::Stated(_) | Basis::Judged | Basis::Absent => Doubt::LowConfidence,
            };
            // Cut and not rounded, so that a doubtful field never shows the threshold itself.
            let confidence =
                Fraction::saturating((leaf.confidence * 1000.0 + 1e-9).floor() / 1000.0);
            let is_doubtful = leaf.is_doubtful(min_confidence(input));
            let provider_id = self.providers[leaf.answer].clone();
            let mut field = FieldEvidence::new(pointer, confidence, is_doubtful, provider_id);
            field.doubt = is_doubtful.then_some(doubt);
            field.span = leaf.basis.span().map(|span| {
                let start = text[..span.start].chars().count() as u64;
                let passage = &text[span];
                TextSpan::new(start, start + passage.chars().count() as u64, passage)
            });
            field
        });
        ExtractOutput::new(self.data.json(), Vec::from_iter(fields))
    }
}

/// Whether it is required, and there was not even a guess.
fn is_gap(leaf: &Leaf) -> bool {
    matches!(leaf.basis, Basis::Missing(_)) && leaf.value.as_ref().is_none_or(Value::is_null)
}

fn min_confidence(input: &ExtractInput) -> f64 {
    input.min_confidence.map_or(MIN_CONFIDENCE, |it| it.get())
}
