//! An answer compared with its label, field by field.

use nearside_contracts::{Doubt, ExtractOutput};
use serde::Serialize;
use serde_json::Value;

use super::shape::{Shape, child};

/// Beyond this many pairs of items, a list's are compared in their order.
const MAX_PAIRS: usize = 250_000;

/// How a field of an answer stands to its label. Null, an empty list and a member that is left out are
/// all *absent*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Both have the same value, or both are absent.
    Right,
    /// They have different values.
    Wrong,
    /// The label has a value, and the answer has none.
    Missed,
    /// The answer has a value, and the label has none.
    Invented,
    /// There is no answer, as the document's run failed.
    Failed,
}

/// When two strings are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Matching {
    /// Apart from case, white space, and the marks `.,;:!?` and quotes. A mark before a digit counts
    /// where it may be part of a number, so `12.50` is not `1250`.
    #[default]
    Lenient,
    /// Character for character.
    Exact,
}

/// The verdict on one field of one document.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Judgement {
    /// The field, as a JSON pointer with `*` for the index of an item.
    pub field: String,
    /// Its place in the answer, with `-` for the index of an item that the answer lacks.
    pub pointer: String,
    /// The verdict.
    pub verdict: Verdict,
    /// The label's value.
    pub expected: Value,
    /// The answer's value.
    pub found: Value,
    /// The answer's confidence. It has none in an item that it lacks.
    pub confidence: Option<f64>,
    /// Whether the answer marks it as doubtful.
    pub doubtful: bool,
    /// Why it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
}

/// Judges every field of the label and of the answer. Without an answer, the label's have failed.
pub(super) fn judge(
    shape: &Shape,
    label: &Value,
    answer: Option<&ExtractOutput>,
    matching: Matching,
) -> Vec<Judgement> {
    let mut judge = Judge { matching, judgements: Vec::new() };
    judge.compare(shape, "", "", label, answer.map_or(&Value::Null, |answer| &answer.json));
    for judgement in &mut judge.judgements {
        let Some(answer) = answer else {
            judgement.verdict = Verdict::Failed;
            continue;
        };
        // An absent object or list has one entry, which speaks for all that it would hold.
        let evidence = answer.fields.iter().find(|field| {
            let rest = judgement.pointer.strip_prefix(&field.pointer);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        });
        if let Some(evidence) = evidence {
            judgement.confidence = Some(evidence.confidence.get());
            judgement.doubtful = evidence.doubtful;
            judgement.doubt = evidence.doubt;
        }
    }
    judge.judgements
}

struct Judge {
    matching: Matching,
    judgements: Vec<Judgement>,
}

impl Judge {
    fn compare(&mut self, shape: &Shape, field: &str, pointer: &str, label: &Value, found: &Value) {
        let both = [label, found];
        let are = |is: fn(&Value) -> bool| both.iter().all(|it| is(it) || is_absent(it));
        let mut names = Vec::new();
        if let Shape::Object(members) = shape {
            names.extend(members.iter().map(|(name, _)| name));
        }
        for name in both.iter().filter_map(|it| it.as_object()).flat_map(|it| it.keys()) {
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if are(Value::is_object) && !names.is_empty() {
            for name in names {
                let shape = shape.member(name).unwrap_or(&Shape::Whole);
                self.compare(
                    shape,
                    &child(field, name),
                    &child(pointer, name),
                    &label[name],
                    &found[name],
                );
            }
        } else if are(Value::is_array) && !are(is_absent) {
            let [label, found] = both.map(|it| it.as_array().map_or(&[][..], Vec::as_slice));
            let shape = if let Shape::List(items) = shape { items } else { &Shape::Whole };
            self.compare_items(shape, &format!("{field}/*"), pointer, label, found);
        } else {
            let verdict = match (is_absent(label), is_absent(found)) {
                (true, true) => Verdict::Right,
                (true, false) => Verdict::Invented,
                (false, true) => Verdict::Missed,
                (false, false) if self.is_same(label, found) => Verdict::Right,
                (false, false) => Verdict::Wrong,
            };
            self.judgements.push(Judgement {
                field: field.to_owned(),
                pointer: pointer.to_owned(),
                verdict,
                expected: label.clone(),
                found: found.clone(),
                confidence: None,
                doubtful: false,
                doubt: None,
            });
        }
    }

    /// Items are paired by likeness and not by position, so that one missed line of an invoice does not
    /// make all later ones wrong.
    fn compare_items(
        &mut self,
        shape: &Shape,
        field: &str,
        list: &str,
        label: &[Value],
        found: &[Value],
    ) {
        let mut pairs = Vec::new();
        if label.len() * found.len() > MAX_PAIRS {
            pairs.extend((0..label.len().min(found.len())).map(|index| (0, index, index)));
        } else {
            for (wanted, given) in
                (0..label.len()).flat_map(|it| (0..found.len()).map(move |other| (it, other)))
            {
                pairs.push((self.likeness(&label[wanted], &found[given]), wanted, given));
            }
        }
        pairs.sort_by_key(|&(likeness, wanted, given)| {
            (std::cmp::Reverse(likeness), wanted.abs_diff(given))
        });
        let (mut partners, mut is_paired) = (vec![None; found.len()], vec![false; label.len()]);
        for (_, wanted, given) in pairs {
            if partners[given].is_none() && !is_paired[wanted] {
                (partners[given], is_paired[wanted]) = (Some(&label[wanted]), true);
            }
        }
        let answered = partners.into_iter().zip(found).enumerate();
        let answered =
            answered.map(|(index, (wanted, given))| (index.to_string(), wanted, Some(given)));
        let lacking = label.iter().zip(is_paired).filter(|(_, is_paired)| !is_paired);
        for (index, wanted, given) in
            answered.chain(lacking.map(|(it, _)| ("-".to_owned(), Some(it), None)))
        {
            let start = self.judgements.len();
            let [label, found] = [wanted, given].map(|it| it.unwrap_or(&Value::Null));
            self.compare(shape, field, &child(list, &index), label, found);
            // An item that should not be there, or is not, earns nothing for its absent members.
            if wanted.is_none() || given.is_none() {
                let own = self.judgements.split_off(start);
                self.judgements.extend(own.into_iter().filter(|it| it.verdict != Verdict::Right));
            }
        }
    }

    /// How many values two items share.
    fn likeness(&self, label: &Value, found: &Value) -> usize {
        match (label, found) {
            (Value::Object(label), Value::Object(_)) => {
                label.iter().map(|(name, value)| self.likeness(value, &found[name])).sum()
            }
            (Value::Array(label), Value::Array(found)) => {
                label.iter().zip(found).map(|(label, found)| self.likeness(label, found)).sum()
            }
            _ => usize::from(!is_absent(label) && self.is_same(label, found)),
        }
    }

    fn is_same(&self, label: &Value, found: &Value) -> bool {
        match (label, found) {
            _ if label == found => true,
            (Value::String(label), Value::String(found)) => {
                self.matching == Matching::Lenient && bare(label) == bare(found)
            }
            (Value::Number(label), Value::Number(found)) => {
                (label.is_f64() || found.is_f64()) && label.as_f64() == found.as_f64()
            }
            _ => false,
        }
    }
}

/// An empty string is how a spreadsheet of labels says that there is no value.
pub(super) fn is_absent(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_str().is_some_and(|text| text.trim().is_empty())
}

fn bare(text: &str) -> String {
    let characters: Vec<_> = text.chars().collect();
    let is_kept = |&(index, character): &(usize, &char)| {
        let is_in_number = characters.get(index + 1).is_some_and(char::is_ascii_digit)
            && (index == 0 || !characters[index - 1].is_alphabetic());
        !character.is_whitespace() && (is_in_number || !".,;:!?'\"‘’“”".contains(*character))
    };
    characters.iter().enumerate().filter(is_kept).flat_map(|(_, it)| it.to_lowercase()).collect()
}
