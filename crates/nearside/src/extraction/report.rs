//! The verdicts on many documents, added up.

use nearside_contracts::Doubt;
use serde::Serialize;

use super::score::{Judgement, Verdict, is_absent};

const THRESHOLDS: [f64; 10] = [0.0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99];

/// How a model did on labelled documents.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Report {
    /// How many documents were scored.
    pub documents: usize,
    /// How many of them have no answer.
    pub failed_documents: usize,
    /// How many have every field right.
    pub right_documents: usize,
    /// All fields together.
    pub total: Tally,
    /// Each field, in the order in which they were met.
    pub fields: Vec<FieldTally>,
    /// The fields that the answers did not mark as doubtful.
    pub not_doubtful: Tally,
    /// The fields that each threshold would let through.
    pub thresholds: Vec<Passed>,
}

/// How many fields got each [`Verdict`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The sum of the five verdicts.
    pub count: usize,
    /// Those with the label's value, or rightly absent.
    pub right: usize,
    /// Those with another value.
    pub wrong: usize,
    /// Those that lack the label's value.
    pub missed: usize,
    /// Those with a value where the label has none.
    pub invented: usize,
    /// Those of documents with no answer.
    pub failed: usize,
    /// How many of them all are absent in the label, and so could be invented.
    pub absent: usize,
}

/// The tally of one field.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldTally {
    /// As in [`Judgement::field`].
    pub field: String,
    /// Its verdicts.
    #[serde(flatten)]
    pub tally: Tally,
}

/// The fields with at least some confidence, and no doubt of another kind.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Passed {
    /// The threshold.
    pub min_confidence: f64,
    /// Their verdicts.
    #[serde(flatten)]
    pub tally: Tally,
}

impl Default for Report {
    fn default() -> Self {
        let passed = |min_confidence| Passed { min_confidence, tally: Tally::default() };
        Self {
            documents: 0,
            failed_documents: 0,
            right_documents: 0,
            total: Tally::default(),
            fields: Vec::new(),
            not_doubtful: Tally::default(),
            thresholds: THRESHOLDS.map(passed).into(),
        }
    }
}

impl Report {
    /// Adds the judgements on one document.
    pub fn add(&mut self, judgements: &[Judgement]) {
        self.documents += 1;
        self.failed_documents +=
            usize::from(judgements.iter().any(|it| it.verdict == Verdict::Failed));
        self.right_documents +=
            usize::from(judgements.iter().all(|it| it.verdict == Verdict::Right));
        for judgement in judgements {
            self.total.add(judgement);
            let index =
                self.fields.iter().position(|it| it.field == judgement.field).unwrap_or_else(
                    || {
                        self.fields.push(FieldTally {
                            field: judgement.field.clone(),
                            tally: Tally::default(),
                        });
                        self.fields.len() - 1
                    },
                );
            self.fields[index].tally.add(judgement);
            if judgement.verdict == Verdict::Failed {
                continue;
            }
            if !judgement.doubtful {
                self.not_doubtful.add(judgement);
            }
            // Nothing marks an item that an answer lacks, so no threshold holds that mistake back.
            let confidence = judgement.confidence.unwrap_or(1.0);
            if judgement.doubt.is_none_or(|doubt| doubt == Doubt::LowConfidence) {
                let passed =
                    self.thresholds.iter_mut().filter(|it| confidence >= it.min_confidence);
                passed.for_each(|it| it.tally.add(judgement));
            }
        }
    }
}

impl Tally {
    fn add(&mut self, judgement: &Judgement) {
        self.count += 1;
        self.absent += usize::from(is_absent(&judgement.expected));
        *match judgement.verdict {
            Verdict::Right => &mut self.right,
            Verdict::Wrong => &mut self.wrong,
            Verdict::Missed => &mut self.missed,
            Verdict::Invented => &mut self.invented,
            Verdict::Failed => &mut self.failed,
        } += 1;
    }
}
