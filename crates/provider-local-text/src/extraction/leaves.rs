//! Reads the passages, numbers and dates that are in no list. Each field is asked as if it were the
//! answer's first, so that a wrong one misleads no other, and all share their forward passes.

use std::collections::{BTreeMap, BTreeSet};

use nearside_evidence::Temporal;
use serde_json::Value;

use super::confidence::{Outcomes, Verdict};
use super::dates;
use super::features::{self, Labels, shortlist};
use super::haystack::{Candidate, Haystack};
use super::plan::{Node, Target};
use super::prompt::{self, OTHER};
use super::reader::{Part, Reader};
use super::search::log_sum;
use crate::error::Error;

/// The outcomes of each of the `leaves`. `names` are those of all fields, asked for or not.
pub(super) fn read<'a>(
    reader: &mut Reader<'_>,
    part: &Part<'a>,
    leaves: &[(&'a Node, &'a Target)],
    names: &[&str],
) -> Result<Vec<Outcomes>, Error> {
    let searches = leaves
        .iter()
        .map(|(field, target)| reader.search(&prompt::opening(field), " ", part.haystack(target)));
    let searches = searches.collect::<Result<_, _>>()?;
    let mut found = reader.run(searches)?;
    for ((field, target), found) in leaves.iter().zip(&mut found) {
        if let (Target::Passage(rules), true) = (target, dates::is_wanted_by(field)) {
            let [days, times] = [Temporal::Date, Temporal::Time].map(|it| part.temporals(it));
            found.rewrite(|candidate| {
                let date = dates::whole_date(candidate.span.as_ref()?, &days, &times)?;
                Some(Candidate::passage(part.text, date)).filter(|it| rules.allow(&it.spelling))
            });
        }
    }

    // Asked for a country, a small model offers any place. Shown the place, it knows what that is.
    let spellings =
        BTreeSet::from_iter(found.iter().flat_map(shortlist).map(|it| &it.candidate.spelling));
    let labels = || names.iter().copied().chain([OTHER]).map(|name| (name, Value::from(name)));
    let searches = spellings
        .iter()
        .map(|it| reader.search(&prompt::labelling(it), " ", Haystack::choices(labels(), false)));
    let searches = searches.collect::<Result<_, _>>()?;
    let labelled = BTreeMap::from_iter(spellings.into_iter().zip(reader.run(searches)?));

    let outcomes = leaves.iter().zip(&found).map(|((field, target), own)| {
        let labels = |candidate: &Candidate| {
            let chance = |is_wanted: &dyn Fn(&Value) -> bool| {
                let all = labelled[&candidate.spelling].all.iter();
                log_sum(all.filter(|it| is_wanted(&it.candidate.value)).map(|it| it.held))
            };
            let name = field.name.as_str();
            Labels { own: chance(&|it| it == name), none: chance(&|it| it == OTHER) }
        };
        let rivals = Vec::from_iter(found.iter().filter(|other| !std::ptr::eq(*other, own)));
        let is_mention = !matches!(target, Target::Passage(_));
        features::stated(part, &field.name, own, &rivals, labels, is_mention, field.is_optional)
    });
    Ok(outcomes.collect())
}

/// A verdict for each field. The surest choose first, and an optional field can't have a value that
/// others have already taken as often as the text states it.
pub(super) fn decide(part: &Part<'_>, outcomes: &[Outcomes]) -> Vec<Verdict> {
    let mut verdicts = Vec::from_iter(outcomes.iter().map(|it| it.verdict(|_| true)));
    let mut order = Vec::from_iter(0..outcomes.len());
    order.sort_by(|&a, &b| verdicts[b].confidence.total_cmp(&verdicts[a].confidence));
    let mut taken = Vec::<Value>::new();
    for index in order {
        let is_open = |candidate: &Candidate| {
            let uses = taken.iter().filter(|it| **it == candidate.value).count();
            uses == 0 || uses < part.occurrences(candidate).len()
        };
        let second = outcomes[index].verdict(is_open);
        if second.candidate.is_some() || outcomes[index].is_optional {
            verdicts[index] = second;
        }
        taken.extend(verdicts[index].candidate.iter().map(|it| it.value.clone()));
    }
    verdicts
}
