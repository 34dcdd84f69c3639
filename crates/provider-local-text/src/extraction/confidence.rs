//! From what was measured about a field's candidates to the chance that each is right.
//!
//! It is a multinomial logistic regression. A field's *outcomes* are its candidates, its absence, and
//! that the truth is none of these. Each has a score, the weighted sum of its features, and a softmax
//! makes chances of the scores. `examples/calibrate.rs` fits the weights.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::haystack::Candidate;

static WEIGHTS: LazyLock<BTreeMap<Feature, f32>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../calibration/weights.json"))
        .expect("they name features")
});

/// Something that is measured about an outcome. A chance is its natural logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    /// The chance of a value when the model is held to the text.
    Held,
    /// The same when it is not.
    Free,
    /// That chance itself, and not its logarithm.
    FreeLinear,
    /// The chance of its first token.
    First,
    /// The same, times the logarithm of the text's length.
    FirstLength,
    /// The same, for a number, a date or a time.
    FirstMention,
    /// The chance that the model, shown the value, names this field for it.
    OwnLabel,
    /// That chance itself, and not its logarithm.
    OwnLabelLinear,
    /// The chance that it names no field.
    NoLabel,
    /// By how much another field claims the passage more strongly.
    Outbid,
    /// The same, times the logarithm of the text's length.
    OutbidLength,
    /// 1 for a number, a date or a time.
    Mention,
    /// Whether a word of the field's key stands shortly before it on its line.
    AfterKey,
    /// Whether it has such a word, as "this product" has.
    HasKey,
    /// How many of its ends cut through what the text has between two spaces.
    CutsWord,
    /// How many of its ends are those of a line, in a text of many lines.
    FillsLine,
    /// How many are not, if it runs over several.
    Ragged,
    /// The logarithm of its number of words.
    Words,
    /// Whether it is most of the text.
    WholeText,
    /// Whether it has no capital, in a text that capitalises its names.
    Uncapitalised,
    /// Whether it has such a word beside it, which may be the rest of the name.
    SplitsName,
    /// 1 for an absence.
    Absent,
    /// The log odds of `null` against a value.
    AbsentOdds,
    /// 1 for the absence of a number, a date or a time.
    AbsentMention,
    /// For an absence, the logarithm of the text's length.
    AbsentLength,
    /// For an absence, the best `Free` of a candidate.
    AbsentBestFree,
    /// 1 for none of the other outcomes.
    Neither,
    /// The same, for a required field.
    NeitherRequired,
    /// The same, times the logarithm of the text's length.
    NeitherLength,
    /// The same, times the log odds of `null`.
    NeitherOdds,
    /// The same, times the best `OwnLabel` of a candidate.
    NeitherBestLabel,
    /// The chance of a judgement.
    Judged,
    /// Its chance for an empty text, which shows the model's bias.
    JudgedBias,
    /// 1 for making no judgement.
    JudgedAbsent,
    /// The log odds of `null` against a judgement.
    JudgedAbsentOdds,
    /// 1 for a judgement that is none of those found.
    JudgedNeither,
    /// `Held`, within a list.
    ItemHeld,
    /// `Free`, within a list.
    ItemFree,
    /// Whether a value is in a row of a table.
    ItemInRow,
    /// Whether a value is on another line than its item's first.
    ItemElsewhere,
    /// The logarithm of its distance from that one, or for that one from the item before.
    ItemDistance,
    /// Whether earlier items have used each passage that states it.
    ItemReused,
    /// Whether it stands before the previous item.
    ItemBehind,
    /// `CutsWord`, within a list.
    ItemCutsWord,
    /// Whether a word follows it on its line.
    ItemStopsShort,
    /// `Absent`, within a list.
    ItemAbsent,
    /// `AbsentOdds`, within a list.
    ItemAbsentOdds,
    /// `Neither`, within a list.
    ItemNeither,
    /// The same, times the chance that the list has this item at all.
    ItemNeitherExists,
}

/// What was measured about one outcome.
pub type Features = Vec<(Feature, f32)>;

/// All that a field can be.
#[derive(Clone, Debug)]
pub(super) struct Outcomes {
    pub(super) candidates: Vec<(Candidate, Features)>,
    pub(super) absent: Features,
    pub(super) neither: Features,
    pub(super) is_optional: bool,
}

/// A field's outcomes as the calibration gets them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    /// Of the field.
    pub pointer: String,
    /// The candidates, and `null` if the field may be absent.
    pub values: Vec<(Value, Features)>,
    /// For a truth that is none of them.
    pub neither: Features,
}

/// What a field is taken to be.
#[derive(Clone, Debug)]
pub(super) struct Verdict {
    /// `None` if it is absent, or there is nothing that it could be.
    pub(super) candidate: Option<Candidate>,
    pub(super) confidence: f32,
    /// Whether the text seems to lack it, though it may be required.
    pub(super) is_absent: bool,
}

/// An optional field gets a value only if that is more likely right than wrong, by a little. A value
/// that is made up does more harm than one that is missed.
const LEAST_TO_FILL: f32 = 0.55;
/// A required field is missing if its absence would be this likely, were it optional.
const LEAST_TO_MISS: f32 = 0.6;
/// The most that a value can have where the text has two readings.
const AMBIGUOUS: f32 = 0.6;

impl Outcomes {
    /// The chance of each candidate, and then that of absence.
    fn chances(&self, is_optional: bool) -> (Vec<f32>, f32) {
        let score = |features: &Features| {
            features.iter().map(|(feature, value)| WEIGHTS[feature] * value).sum::<f32>().exp()
        };
        let candidates =
            Vec::from_iter(self.candidates.iter().map(|(_, features)| score(features)));
        let absent = if is_optional { score(&self.absent) } else { 0.0 };
        let total = candidates.iter().sum::<f32>() + absent + score(&self.neither(is_optional));
        (candidates.into_iter().map(|it| it / total).collect(), absent / total)
    }

    fn neither(&self, is_optional: bool) -> Features {
        let is_wanted =
            |(feature, _): &&(Feature, f32)| !is_optional || *feature != Feature::NeitherRequired;
        self.neither.iter().filter(is_wanted).copied().collect()
    }

    /// The verdict, among the candidates that are still `open`.
    pub(super) fn verdict(&self, is_open: impl Fn(&Candidate) -> bool) -> Verdict {
        let (chances, absent) = self.chances(self.is_optional);
        let open = self.candidates.iter().map(|it| &it.0).zip(chances).filter(|it| is_open(it.0));
        let best = open.max_by(|a, b| a.1.total_cmp(&b.1));
        let is_judged = best.is_some_and(|(candidate, _)| candidate.span.is_none());
        // Where the candidates differ only in their ends, none is likely, but the field is there.
        let fills =
            |chance| chance >= LEAST_TO_FILL || chance > absent && (is_judged || absent < 0.15);
        match best.filter(|&(_, chance)| !self.is_optional || fills(chance)) {
            Some((candidate, chance)) => Verdict {
                candidate: Some(candidate.clone()),
                confidence: if candidate.is_ambiguous { chance.min(AMBIGUOUS) } else { chance },
                is_absent: !self.is_optional && !is_judged && self.chances(true).1 >= LEAST_TO_MISS,
            },
            None => Verdict { candidate: None, confidence: absent, is_absent: true },
        }
    }

    pub(super) fn observation(&self, pointer: String) -> Observation {
        let values =
            self.candidates.iter().map(|(it, features)| (it.value.clone(), features.clone()));
        let absent = self.is_optional.then(|| (Value::Null, self.absent.clone()));
        Observation {
            pointer,
            values: values.chain(absent).collect(),
            neither: self.neither(self.is_optional),
        }
    }
}
