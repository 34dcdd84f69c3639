//! Whether the rules of one type imply a rule of another.
//!
//! Each check is a variable, some variables are known to imply others, and the rest is propositional
//! logic: the rule follows if no assignment keeps the premises and breaks it.

use serde_json::Value;

use super::inclusion::{Prover, Side, Typed};
use super::steps::Step;
use crate::formula::Formula;
use crate::ir::{Allowed, Check, Comparison, Rule, Target, Type, compare};

/// How many assignments are tried before giving up.
const MAX_STEPS: usize = 5_000;

/// A check of one version.
type Atom = (Side, Check);

impl Prover<'_> {
    /// `known` holds for a value of `narrow`. It has none of the keys `absent`, and is none of `exempt`.
    pub(super) fn implies(
        &mut self,
        narrow: &Typed,
        known: &[Rule],
        (side, rule): (Side, &Rule),
        absent: &[String],
        exempt: &[Value],
    ) -> bool {
        let step = Step::common(&narrow.ty, known);
        let conclusion =
            rule.bind(&mut |check| match self.known_verdict(narrow, (side, check), absent) {
                _ if step.zip(Step::of(check)).is_some_and(|(a, b)| a.is_multiple_of(b)) => {
                    Formula::Known(true)
                }
                Some(verdict) => Formula::Known(verdict),
                None if let Check::Among(values) = check => {
                    let values: Vec<_> =
                        values.iter().filter(|it| !exempt.contains(it)).cloned().collect();
                    if values.is_empty() {
                        Formula::Known(false)
                    } else {
                        Formula::Test((side, Check::Among(values)))
                    }
                }
                None => Formula::Test((side, check.clone())),
            });
        let premises = known
            .iter()
            .map(|it| it.bind(&mut |check| Formula::Test((narrow.side, check.clone()))));
        let premises = Formula::all(premises);
        let mut links = Vec::new();
        for (ours, theirs) in premises
            .tests()
            .into_iter()
            .flat_map(|ours| conclusion.tests().into_iter().map(move |theirs| (ours, theirs)))
        {
            for (one, other) in [(ours, theirs), (theirs, ours)]
                .into_iter()
                .filter(|(one, other)| self.entails(one, other))
            {
                links.push(Formula::Test(one.clone()).implies(Formula::Test(other.clone())));
            }
        }
        is_unsatisfiable(
            &Formula::all([conclusion.negated()].into_iter().chain(links).chain([premises])),
            &mut { MAX_STEPS },
        )
    }

    /// The verdict of a check, if the shape of `narrow` gives it.
    #[expect(clippy::wildcard_enum_match_arm, reason = "no verdict is always safe")]
    fn known_verdict(
        &mut self,
        narrow: &Typed,
        (side, check): (Side, &Check),
        absent: &[String],
    ) -> Option<bool> {
        let record = self.program(narrow.side).record(&narrow.ty);
        let member = |key: &String| match record.filter(|_| !absent.contains(key)) {
            Some(record) => Some(self.checker(narrow.side).allowed(record, key)),
            None => absent.contains(key).then_some(Allowed::Type(&Type::Never)),
        };
        let typed = |target: &Target| Typed { side, ty: target.ty.clone() };
        match check {
            Check::Has(key) if record.is_some_and(|it| it.required.contains(key)) => Some(true),
            Check::Has(key) => matches!(member(key)?, Allowed::Type(Type::Never)).then_some(false),
            Check::MemberIs(key, values) => match member(key)? {
                Allowed::Constant(value) => Some(values.contains(value)),
                Allowed::Type(ty) => (*ty == Type::Never
                    || self.listed(&narrow.with(ty))?.iter().all(|it| values.contains(it)))
                .then_some(true),
            },
            Check::MemberFits(key, target) => match member(key)? {
                Allowed::Constant(value) => Some(self.accepts(&typed(target), value)),
                Allowed::Type(ty) => self.proves(&narrow.with(ty), &typed(target)).then_some(true),
            },
            _ => None,
        }
    }

    /// Whether a value that passes one check passes the other.
    fn entails(&mut self, (side, one): &Atom, (other_side, other): &Atom) -> bool {
        let mut within = |one: &Target, other: &Target| {
            self.proves(
                &Typed { side: *side, ty: one.ty.clone() },
                &Typed { side: *other_side, ty: other.ty.clone() },
            )
        };
        let is_lower = |it: &Comparison| matches!(it, Comparison::AtLeast | Comparison::Above);
        if let Some((one, other)) = Step::of(one).zip(Step::of(other)) {
            return one.is_multiple_of(other);
        }
        match (one, other) {
            (Check::Fits(one), Check::Fits(other))
            | (Check::KeysFit(one), Check::KeysFit(other)) => within(one, other),
            (Check::MemberFits(key, one), Check::MemberFits(same, other)) => {
                key == same && within(one, other)
            }
            (
                Check::PatternedFit { map, patterns, unless, target },
                Check::PatternedFit { map: at, patterns: same, unless: but, target: other },
            ) => (map, patterns, unless) == (at, same, but) && within(target, other),
            (Check::MemberIs(key, one), Check::MemberIs(same, other)) => {
                key == same && one.iter().all(|it| other.contains(it))
            }
            (Check::Among(one), Check::Among(other)) => one.iter().all(|it| other.contains(it)),
            (Check::Size(unit, how, one), Check::Size(same, like, other)) => {
                unit == same && how == like && like.holds(one.cmp(other))
            }
            (Check::Bound(how, one), Check::Bound(like, other)) => {
                is_lower(how) == is_lower(like)
                    && (like.holds(compare(one, other)) || how == like && one == other)
            }
            (Check::Library(one), Check::Library(other)) => one.schema == other.schema,
            // What is left refers to no type, whose numbers would mean nothing in the other version.
            _ => one == other && one.target().is_none(),
        }
    }
}

/// Splits on one variable at a time. A formula simplifies as it is built, so most branches end early.
fn is_unsatisfiable(formula: &Formula<Atom>, steps: &mut usize) -> bool {
    let Some(variable) = formula.tests().first().copied() else {
        return formula.known() == Some(false);
    };
    *steps = steps.saturating_sub(1);
    *steps > 0
        && [true, false].into_iter().all(|value| {
            is_unsatisfiable(
                &formula.bind(&mut |it| {
                    if it == variable { Formula::Known(value) } else { Formula::Test(it.clone()) }
                }),
                steps,
            )
        })
}
