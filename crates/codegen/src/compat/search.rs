//! Walks one definition's proof of inclusion, and looks for a document wherever it has a mismatch.
//!
//! The walk stops at any other named definition, which gets a walk of its own. That is what lists a break
//! once, and keeps the work in proportion to the schemas.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::inclusion::{Mismatch, Obligations, Path, Prover, Segment, Side, Typed, pointer};
use super::members::Dropped;
use super::outcome::Addition;
use crate::Options;
use crate::codegen::Generated;
use crate::ir::{Check, Rule, Type};
use crate::sample::Depth;
use crate::schema::Source;

/// How many documents are tried for each mismatch.
const MAX_CANDIDATES: usize = 12;

/// A remainder is all negations and choices, and the types of a long one multiply.
const MAX_REMAINDER_BYTES: usize = 1_500;

/// What a walk found.
#[derive(Default)]
pub(super) struct Findings {
    /// For each mismatch that could be shown, a document that the narrow type takes and the wide one refuses.
    pub(super) documents: Vec<Value>,
    /// The others, in words.
    pub(super) undecided: IndexSet<String>,
    pub(super) additions: IndexSet<Addition>,
    /// Going backward, the members that an open object no longer names.
    pub(super) dropped: Vec<Dropped>,
    /// The definitions that it left to their own walks.
    pub(super) depends_on: BTreeSet<usize>,
}

pub(super) struct Search<'p, 'a> {
    pub(super) prover: &'p mut Prover<'a>,
    /// Each pair of types that is a definition of its own, old first, with its number.
    pub(super) definitions: &'p HashMap<(Type, Type), usize>,
    /// Whether the schemas as they were written disagree about a document.
    pub(super) confirms: &'p dyn Fn(&Value) -> bool,
}

impl Search<'_, '_> {
    pub(super) fn run(&mut self, narrow: Typed, wide: Typed) -> Findings {
        let mut findings = Findings::default();
        self.walk(&mut vec![(Segment::Same, narrow, wide)], &mut HashSet::new(), &mut findings);
        findings
    }

    fn walk(&mut self, path: &mut Path, seen: &mut HashSet<(Type, Type)>, findings: &mut Findings) {
        let (_, narrow, wide) = path.last().expect("a path starts at its definition").clone();
        let is_backward = narrow.side == Side::Old;
        let pair = if is_backward {
            (narrow.ty.clone(), wide.ty.clone())
        } else {
            (wide.ty.clone(), narrow.ty.clone())
        };
        // Plain types are alike by chance, and each location that has them has its own keywords to report.
        let is_named = |ty| matches!(ty, &Type::Named(_));
        if let Some(number) = self
            .definitions
            .get(&pair)
            .filter(|_| path.len() > 1 && (is_named(&pair.0) || is_named(&pair.1)))
        {
            findings.depends_on.insert(*number);
            return;
        }
        let recurs = path[..path.len() - 1].iter().any(|(_, a, b)| (a, b) == (&narrow, &wide));
        if recurs || is_named(&pair.0) && is_named(&pair.1) && !seen.insert(pair) {
            return;
        }
        let Obligations { parts, mismatches, additions } =
            self.prover.obligations(&narrow, &wide, is_backward);
        findings.additions.extend(additions);
        if is_backward {
            let mut dropped = self.prover.dropped(path);
            dropped.retain(|it| !findings.dropped.iter().any(|outer| outer.holds(it)));
            findings.dropped.extend(dropped);
        }
        for mismatch in mismatches {
            let document = self.document(path, &mismatch);
            // Another variant, further up, may take what this one no longer does.
            if document.is_none()
                && path
                    .iter()
                    .rev()
                    .any(|(_, narrow, wide)| self.prover.has_no_remainder(narrow, wide))
            {
                continue;
            }
            match document.or_else(|| self.sample_remainder(path)) {
                Some(document) => findings.documents.push(document),
                None => drop(findings.undecided.insert(describe(path, &mismatch))),
            }
        }
        for part in parts {
            path.push(part);
            self.walk(path, seen, findings);
            path.pop();
        }
    }

    fn document(&mut self, path: &[(Segment, Typed, Typed)], mismatch: &Mismatch) -> Option<Value> {
        let (_, narrow, wide) = path.last().expect("a path starts at its definition");
        let ((base, known), (_, rules)) = (self.prover.normal(narrow), self.prover.normal(wide));
        let checks: Vec<&Check> = known.iter().chain(&rules).flat_map(Rule::tests).collect();
        [1, 2, 3].into_iter().map(Depth).find_map(|depth| {
            let mut values = match mismatch {
                Mismatch::Value(value) => vec![value.clone()],
                Mismatch::Whole
                | Mismatch::Missing(_)
                | Mismatch::Member(_)
                | Mismatch::Rule(_) => self.samples(path, depth),
            };
            if let Mismatch::Rule(_) | Mismatch::Whole = mismatch {
                let edges = self.prover.sampler(narrow.side).at_bounds(&base, &checks, depth);
                let theirs = self.prover.sampler(wide.side).of(&wide.ty, Depth(1));
                let near = self.near_rules(values.first(), wide.side, &checks);
                let multiples = self.prover.multiples(narrow).map(|it| it.values);
                values.extend([multiples.unwrap_or_default(), edges, near, theirs].concat());
            }
            values.retain(|value| {
                self.shows(mismatch, wide, value) && self.prover.accepts(narrow, value)
            });
            values.into_iter().take(MAX_CANDIDATES).find_map(|value| self.lift(path, value))
        })
    }

    /// `plain` with members that rules mention: each, and each two.
    #[expect(clippy::wildcard_enum_match_arm, reason = "the other checks mention no member")]
    fn near_rules(&mut self, plain: Option<&Value>, side: Side, checks: &[&Check]) -> Vec<Value> {
        let Some(plain) = plain.filter(|it| it.is_object()) else { return Vec::new() };
        let mut members = Vec::new();
        for check in checks {
            let (key, mut values) = match check {
                Check::Has(key) => (key, Vec::new()),
                Check::MemberIs(key, values) => (key, values.clone()),
                Check::MemberFits(key, _) => (key, Vec::new()),
                _ => continue,
            };
            values.extend(self.prover.sampler(side).of(&Type::Any, Depth(0)));
            members.extend(values.into_iter().map(|value| (key, value)));
        }
        members.truncate(64);
        let pairs = members.iter().flat_map(|first| {
            [first].into_iter().chain(&members).map(move |second| [first, second])
        });
        let documents = pairs.map(|pair| {
            let mut document = plain.clone();
            pair.into_iter().for_each(|(key, value)| document[*key] = value.clone());
            document
        });
        documents.collect()
    }

    fn shows(&self, mismatch: &Mismatch, wide: &Typed, value: &Value) -> bool {
        let (checker, shape) = (self.prover.checker(wide.side), self.prover.shape(wide));
        match mismatch {
            Mismatch::Missing(key) => value.get(key).is_none(),
            // An object without the member may be refused too, but for another reason.
            Mismatch::Member(key) if value.get(key).is_none() => false,
            Mismatch::Member(key) => {
                let member = checker.program.record(&wide.ty).zip(value.get(key));
                member.map_or_else(
                    || !checker.accepts(&wide.ty, value),
                    |(record, it)| !checker.allows(checker.allowed(record, key), it),
                )
            }
            Mismatch::Rule(rule) if let Some(shape) = shape => !checker.holds(rule, shape, value),
            Mismatch::Whole | Mismatch::Value(_) | Mismatch::Rule(_) => {
                !checker.accepts(&wide.ty, value)
            }
        }
    }

    /// Samples of the current narrow type, then of those that describe the same value further up.
    fn samples(&mut self, path: &[(Segment, Typed, Typed)], depth: Depth) -> Vec<Value> {
        let start =
            path.iter().rposition(|(segment, ..)| !matches!(segment, Segment::Same)).unwrap_or(0);
        path[start..]
            .iter()
            .rev()
            .flat_map(|(_, it, _)| self.prover.sampler(it.side).of(&it.ty, depth))
            .collect()
    }

    /// A document of the definition that has `value` where `path` ends, if the schemas disagree about it.
    fn lift(&mut self, path: &[(Segment, Typed, Typed)], value: Value) -> Option<Value> {
        let Some(at) = path.iter().rposition(|(segment, ..)| !matches!(segment, Segment::Same))
        else {
            return (self.confirms)(&value).then_some(value);
        };
        let (outer, segment) = (&path[..at], &path[at].0);
        let start =
            outer.iter().rposition(|(segment, ..)| !matches!(segment, Segment::Same)).unwrap_or(0);
        let bases = [json!({}), json!([])].into_iter().chain(self.samples(outer, Depth(1)));
        let filled = bases.filter_map(|mut base| {
            match (segment, &mut base) {
                (Segment::Member(key), Value::Object(members)) => {
                    drop(members.insert(key.clone(), value.clone()))
                }
                (Segment::Item(at), Value::Array(items)) => {
                    items.resize(items.len().max(at + 1), value.clone());
                    items[*at] = value.clone();
                }
                _ => return None,
            }
            Some(base)
        });
        let fitting: IndexSet<_> = filled
            .filter(|it| {
                outer[start..].iter().all(|(_, narrow, _)| self.prover.accepts(narrow, it))
            })
            .take(2)
            .collect();
        fitting.into_iter().find_map(|base| self.lift(outer, base))
    }

    /// Samples what `jsonschema::canonical` leaves over, at the nearest level where that helps.
    fn sample_remainder(&mut self, path: &Path) -> Option<Value> {
        (1..=path.len()).rev().find_map(|end| {
            let (_, narrow, wide) = &path[end - 1];
            let text = self.prover.remainder(narrow, wide)?.to_json_schema().to_string();
            let text = Some(text).filter(|text| text.len() <= MAX_REMAINDER_BYTES)?;
            let rest =
                Generated::new(vec![Source { file: "rest".to_owned(), text }], &Options::default())
                    .ok()?;
            rest.samples("rest")
                .into_iter()
                .take(4 * MAX_CANDIDATES)
                .find_map(|value| self.lift(&path[..end], value))
        })
    }
}

fn describe(path: &Path, mismatch: &Mismatch) -> String {
    let location = Some(pointer(path))
        .filter(|it| !it.is_empty())
        .map_or("the value".to_owned(), |it| format!("the value at {it}"));
    match mismatch {
        Mismatch::Whole => format!("{location} has another shape"),
        Mismatch::Value(value) => format!("{location} may not be {value}"),
        Mismatch::Missing(key) => format!("{location} needs `{key}`"),
        Mismatch::Member(key) => format!("{location} allows less for `{key}`"),
        Mismatch::Rule(rule) => format!("for {location}: {}", rule.describe()),
    }
}
