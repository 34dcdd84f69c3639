//! Rules as expressions over the JSON value.

use serde_json::Value;

use super::dialect::Dialect;
use super::interpreted::Way;
use super::layout::quoted;
use super::module::Module;
use super::prose::in_words;
use crate::formula::Formula;
use crate::ir::{Check, Comparison, Record, Rule, Tuple, Type, Unit};
use crate::names;

/// One thing that a check does for a rule.
pub(crate) struct Step {
    /// The condition on which it is done at all.
    pub(crate) when: Option<String>,
    pub(crate) action: Action,
}

/// `words` is a string literal.
pub(crate) enum Action {
    /// `holds` and `fails` are a condition and its opposite.
    Ensure { holds: String, fails: String, words: String },
    /// Refuses the first `key` for which the condition does not hold.
    EnsureKeys { holds: String, words: String },
    /// A call that fails with a fault of its own, which has the more exact pointer.
    Call(String),
}

/// The rules of a plain type that are not among `given` already.
pub(crate) fn own_rules(ty: &Type, given: &[Rule]) -> Vec<Rule> {
    let own = if let Type::Integer(range) = ty {
        range.rules()
    } else if let Type::NonEmptyList(_) = ty {
        vec![Formula::Test(Check::Size(Unit::Item, Comparison::AtLeast, 1))]
    } else {
        Vec::new()
    };
    // A newtype's range is what its own bounds leave.
    let has_bounds = given.iter().any(|it| matches!(it, Formula::Test(Check::Bound(..))));
    own.into_iter().filter(|_| !has_bounds).chain(given.iter().cloned()).collect()
}

/// How many items a tuple must have, and may have.
pub(crate) fn length_rules(tuple: &Tuple) -> Vec<Rule> {
    let least = (tuple.required > 0).then_some((Comparison::AtLeast, tuple.required));
    let most = tuple.rest.is_none().then_some((Comparison::AtMost, tuple.items.len()));
    let rule = |(how, length)| Formula::Test(Check::Size(Unit::Item, how, length as u64));
    least.into_iter().chain(most).map(rule).collect()
}

/// The type whose rules are being written.
#[derive(Clone, Copy)]
struct Owner<'a> {
    name: &'a str,
    /// With the name of the constant that has its keys.
    record: Option<(&'a Record, &'a str)>,
}

impl<D: Dialect> Module<'_, D> {
    /// `record` comes with the name of the constant that has its keys.
    pub(crate) fn steps(
        &mut self,
        rules: &[Rule],
        name: &str,
        record: Option<(&Record, &str)>,
    ) -> Vec<Step> {
        let (owner, mut steps) = (Owner { name, record }, Vec::new());
        let is_idle = |rule: &Rule| matches!(rule, Formula::Test(Check::Library(it)) if matches!(Way::of(it), Way::Format(_, None)));
        for rule in rules.iter().filter(|rule| !is_idle(rule)) {
            let (premise, consequences) = if let Formula::Implies(premise, consequence) = rule {
                (Some(&**premise), consequence.clone().conjuncts())
            } else {
                (None, vec![rule.clone()])
            };
            for consequence in consequences {
                steps.push(if let Some(call) = self.call(&consequence, owner) {
                    let when = premise.map(|it| self.expression(it, owner));
                    Step { when, action: Action::Call(call) }
                } else {
                    let whole = premise.map(|it| it.clone().implies(consequence.clone()));
                    Step { when: None, action: self.demand(&whole.unwrap_or(consequence), owner) }
                });
            }
        }
        steps
    }

    /// The call for a rule that only holds the value, or one member, against another schema.
    fn call(&mut self, rule: &Rule, owner: Owner<'_>) -> Option<String> {
        let Formula::Test(check) = rule else { return None };
        if let Check::Fits(target) = check {
            Some(call::<D>("attempt", &[&self.checker(&target.ty)]))
        } else if let Check::MemberFits(key, target) = check {
            Some(call::<D>("attempt_member", &[&quoted(key), &self.checker(&target.ty)]))
        } else if let Check::Library(library) = check
            && matches!(Way::of(library), Way::Interpreter)
        {
            Some(format!("{}(value)", self.interpreted(&library.schema, owner.name)))
        } else {
            None
        }
    }

    fn demand(&mut self, rule: &Rule, owner: Owner<'_>) -> Action {
        let words = in_words(self.program, rule);
        if let Formula::Test(check) = rule
            && let Some(holds) = self.of_key(check, owner)
        {
            return Action::EnsureKeys { holds, words: quoted(&words) };
        }
        let (holds, fails) = (self.expression(rule, owner), self.negation(rule, owner));
        Action::Ensure { holds, fails, words: quoted(&words) }
    }

    fn expression(&mut self, rule: &Rule, owner: Owner<'_>) -> String {
        let mut joined = |terms: &[Rule], word: &str| {
            let terms: Vec<_> = terms.iter().map(|it| self.operand(it, owner)).collect();
            terms.join(&format!(" {word} "))
        };
        match rule {
            Formula::Known(value) => D::literal(&Value::Bool(*value)),
            Formula::All(terms) => joined(terms, D::AND),
            Formula::Any(terms) => joined(terms, D::OR),
            Formula::Implies(premise, consequence) => {
                joined(&[Formula::Not(premise.clone()), (**consequence).clone()], D::OR)
            }
            Formula::One(terms) => {
                let terms: Vec<_> = terms.iter().map(|it| self.expression(it, owner)).collect();
                format!("{}({})", D::runtime("exactly_one"), terms.join(", "))
            }
            Formula::Test(check) => self.test(check, owner),
            Formula::Not(inner) => self.negation(inner, owner),
        }
    }

    /// An expression that `and` and `or` can take as it is.
    fn operand(&mut self, rule: &Rule, owner: Owner<'_>) -> String {
        let expression = self.expression(rule, owner);
        let is_compound = matches!(rule, Formula::All(_) | Formula::Any(_) | Formula::Implies(..));
        if is_compound { format!("({expression})") } else { expression }
    }

    /// The opposite of `rule`, as an operand.
    fn negation(&mut self, rule: &Rule, owner: Owner<'_>) -> String {
        let opposite = |comparison| match comparison {
            Comparison::AtLeast => Comparison::Below,
            Comparison::Above => Comparison::AtMost,
            Comparison::AtMost => Comparison::Above,
            Comparison::Below => Comparison::AtLeast,
        };
        match rule {
            Formula::Not(inner) => self.operand(inner, owner),
            Formula::Test(Check::Has(key)) => D::has(key, false),
            Formula::Test(Check::Bound(how, bound)) => D::bound(opposite(*how), bound),
            Formula::Test(Check::Size(unit, how, limit)) => D::size(*unit, opposite(*how), *limit),
            Formula::Known(_)
            | Formula::Test(_)
            | Formula::All(_)
            | Formula::Any(_)
            | Formula::One(_)
            | Formula::Implies(..) => format!("{}{}", D::NOT, self.operand(rule, owner)),
        }
    }

    /// The condition on each `key`, for a check that is about nothing else.
    fn of_key(&mut self, check: &Check, owner: Owner<'_>) -> Option<String> {
        if let Check::KeysFit(target) = check {
            Some(format!("{}(key, {})", D::runtime("fits"), self.checker(&target.ty)))
        } else if let Check::KeysMatch(source) = check {
            Some(format!("{}(key)", self.pattern(source, owner.name)))
        } else {
            None
        }
    }

    /// A comparison or a call.
    fn test(&mut self, check: &Check, owner: Owner<'_>) -> String {
        let list = |values: &[Value]| D::list(&Self::literals(values));
        match check {
            Check::Has(key) => D::has(key, true),
            Check::MemberIs(key, values) => call::<D>("member_is", &[&quoted(key), &list(values)]),
            Check::MemberFits(key, target) => {
                call::<D>("member_fits", &[&quoted(key), &self.checker(&target.ty)])
            }
            Check::Fits(target) => call::<D>("fits", &[&self.checker(&target.ty)]),
            Check::KeysFit(_) | Check::KeysMatch(_) => {
                D::every_member(&self.of_key(check, owner).expect("both are about keys"))
            }
            Check::PatternedFit { map, patterns, unless, target } => {
                let (record, keys) = owner.record.expect("only a record has pattern maps");
                let mut matches =
                    |source: &str| format!("{}(key)", self.pattern(source, owner.name));
                // Any of these lets a member pass: it is in another field or map, or the rule is not about it.
                let mut exits = vec![D::key_is_in(keys)];
                exits.extend(record.patterned[..*map].iter().map(|it| matches(&it.pattern)));
                exits.push(format!("{}{}", D::NOT, matches(&record.patterned[*map].pattern)));
                let any: Vec<_> = patterns.iter().map(|it| matches(it)).collect();
                let any = any.join(&format!(" {} ", D::OR));
                exits.push(if *unless { any } else { format!("{}({any})", D::NOT) });
                exits.push(format!("{}(item, {})", D::runtime("fits"), self.checker(&target.ty)));
                D::every_member(&exits.join(&format!(" {} ", D::OR)))
            }
            Check::Among(values) => call::<D>("is_among", &[&list(values)]),
            Check::Bound(comparison, bound) => D::bound(*comparison, bound),
            Check::Size(unit, comparison, limit) => D::size(*unit, *comparison, *limit),
            Check::MultipleOf(divisor) => {
                call::<D>("is_multiple", &[&D::literal(&(*divisor).into())])
            }
            Check::Pattern(source) => format!("{}(value)", self.pattern(source, owner.name)),
            Check::Unique => call::<D>("is_unique", &[]),
            Check::Library(library) => match Way::of(library) {
                Way::Multiple(divisor) => call::<D>("is_multiple", &[&D::literal(divisor)]),
                Way::Format(format, Some(source)) => {
                    format!("{}(value)", self.pattern(&source, &names::pascal(format)))
                }
                Way::Format(_, None) => D::literal(&Value::Bool(true)),
                Way::Interpreter => {
                    call::<D>("fits", &[&self.interpreted(&library.schema, owner.name)])
                }
            },
        }
    }
}

/// Calls a function of the runtime with `value` and further arguments.
fn call<D: Dialect>(function: &str, arguments: &[&str]) -> String {
    format!("{}({})", D::runtime(function), [&["value"], arguments].concat().join(", "))
}
