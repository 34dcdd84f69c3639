//! Rules in words, for error messages, rustdoc and the reference.

use serde_json::Value;

use super::{Case, Check, Comparison, Rule, Tagged, Unit};
use crate::formula::Formula;

/// "a, b or c".
pub(crate) fn series(items: impl IntoIterator<Item = String>, conjunction: &str) -> String {
    let items: Vec<_> = items.into_iter().collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        Some(_) | None => items.concat(),
    }
}

/// `"a", "b" or "c"`.
pub(crate) fn alternatives<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    series(values.into_iter().map(Value::to_string), "or")
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Demand,
    Statement,
}

impl Rule {
    /// What the rule demands, such as "must be at most 2".
    pub(crate) fn describe(&self) -> String {
        self.phrase(Mood::Demand)
    }

    fn phrase(&self, mood: Mood) -> String {
        let each =
            |terms: &[Self], mood| terms.iter().map(|it| it.nested(mood)).collect::<Vec<_>>();
        let present = if mood == Mood::Demand { "is required" } else { "is present" };
        match self {
            Self::Known(true) => "is always valid".to_owned(),
            Self::Known(false) => "is never valid".to_owned(),
            Self::Test(check) => check.phrase(mood, true),
            Self::Not(inner) if let Self::Test(check) = &**inner => check.phrase(mood, false),
            Self::Not(inner)
                if let Self::All(terms) = &**inner
                    && let Some(keys) = keys(terms) =>
            {
                let verb = if mood == Mood::Demand { "must not be" } else { "are not" };
                format!("{} {verb} present together", series(keys, "and"))
            }
            Self::Not(inner) => {
                let verb = if mood == Mood::Demand { "must not be" } else { "is not" };
                format!("the value {verb} such that {}", inner.phrase(Mood::Statement))
            }
            Self::All(terms) => series(each(&without_implied(terms), mood), "and"),
            Self::Any(terms) => match keys(terms) {
                Some(keys) => format!("{} {present}", series(keys, "or")),
                None => series(each(terms, mood), "or"),
            },
            Self::One(terms) => match keys(terms) {
                Some(keys) => format!("exactly one of {} {present}", series(keys, "and")),
                None => format!(
                    "exactly one of these holds: {}",
                    each(terms, Mood::Statement).join("; ")
                ),
            },
            Self::Implies(premise, consequence) => {
                format!("if {}, then {}", premise.phrase(Mood::Statement), consequence.phrase(mood))
            }
        }
    }

    fn nested(&self, mood: Mood) -> String {
        let simple = matches!(self, Self::Test(_) | Self::Not(_));
        if simple { self.phrase(mood) } else { format!("({})", self.phrase(mood)) }
    }
}

/// The quoted keys, if every term asks for the presence of one.
fn keys(terms: &[Rule]) -> Option<Vec<String>> {
    let key = |term: &Rule| {
        let Formula::Test(Check::Has(key)) = term else { return None };
        Some(format!("`{key}`"))
    };
    terms.iter().map(key).collect()
}

/// "`a` is present and `a` is 1" reads better as "`a` is 1".
fn without_implied(terms: &[Rule]) -> Vec<Rule> {
    let described = |key: &String| {
        terms
            .iter()
            .any(|it| matches!(it, Formula::Test(Check::MemberIs(other, _)) if other == key))
    };
    let implied = |term: &Rule| matches!(term, Formula::Test(Check::Has(key)) if described(key));
    terms.iter().filter(|term| !implied(term)).cloned().collect()
}

impl Check {
    fn phrase(&self, mood: Mood, holds: bool) -> String {
        let member = |key: &str| format!("`{key}` ");
        let (subject, verb, object) = match self {
            Self::Has(key) if mood == Mood::Demand && holds => {
                return format!("`{key}` is required");
            }
            Self::Has(key) => (member(key), BE, "present".to_owned()),
            Self::MemberIs(key, values) => (member(key), BE, alternatives(values)),
            Self::MemberFits(key, target) => (member(key), MATCH, target.summary.clone()),
            Self::Fits(target) => (String::new(), MATCH, target.summary.clone()),
            Self::KeysFit(target) => ("every key ".to_owned(), MATCH, target.summary.clone()),
            Self::KeysMatch(pattern) => {
                ("every key ".to_owned(), MATCH, format!("the pattern `{pattern}`"))
            }
            Self::PatternedFit { patterns, unless, target, .. } => {
                let patterns = series(patterns.iter().map(|it| format!("`{it}`")), "or");
                let verb = if *unless { "does not match" } else { "also matches" };
                (format!("a member whose key {verb} {patterns} "), MATCH, target.summary.clone())
            }
            Self::Among(values) => (String::new(), BE, alternatives(values)),
            Self::Bound(comparison, bound) => {
                (String::new(), BE, format!("{} {bound}", comparison.describe()))
            }
            Self::Size(unit, comparison, size) => {
                let plural = if *size == 1 { "" } else { "s" };
                (
                    String::new(),
                    HAVE,
                    format!("{} {size} {}{plural}", comparison.describe(), unit.describe()),
                )
            }
            Self::MultipleOf(divisor) => (String::new(), BE, format!("a multiple of {divisor}")),
            Self::Pattern(pattern) => (String::new(), MATCH, format!("the pattern `{pattern}`")),
            Self::Unique => (String::new(), HAVE, "unique items".to_owned()),
            Self::Library(library) => (String::new(), MATCH, format!("`{}`", library.location)),
        };
        let [infinitive, affirmed, denied] = verb;
        let subject = if subject.is_empty() && mood == Mood::Statement {
            "the value ".into()
        } else {
            subject
        };
        match (mood, holds) {
            (Mood::Demand, true) => format!("{subject}must {infinitive} {object}"),
            (Mood::Demand, false) => format!("{subject}must not {infinitive} {object}"),
            (Mood::Statement, true) => format!("{subject}{affirmed} {object}"),
            (Mood::Statement, false) => format!("{subject}{denied} {object}"),
        }
    }
}

const BE: [&str; 3] = ["be", "is", "is not"];
const HAVE: [&str; 3] = ["have", "has", "does not have"];
const MATCH: [&str; 3] = ["match", "matches", "does not match"];

impl Comparison {
    fn describe(self) -> &'static str {
        match self {
            Self::AtLeast => "at least",
            Self::Above => "greater than",
            Self::AtMost => "at most",
            Self::Below => "less than",
        }
    }
}

impl Unit {
    fn describe(self) -> &'static str {
        match self {
            Self::Character => "character",
            Self::Item => "item",
            Self::Member => "member",
        }
    }
}

impl Tagged {
    /// When a variant applies, such as "`task.kind` is "text"".
    pub(crate) fn describe(&self, case: &Case) -> String {
        let tag = self.path.join(".");
        match case {
            Case::Is(value) => format!("`{tag}` is `{value}`"),
            Case::NoneOf(_) => format!("`{tag}` has any other value"),
            Case::Absent => format!("`{tag}` is absent"),
        }
    }
}
