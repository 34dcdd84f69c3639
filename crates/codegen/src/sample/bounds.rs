//! Values at the edges of rules, on both sides of them.

use serde_json::{Value, json};

use super::{Depth, Sampler, matching};
use crate::ir::{Check, Member, Rule, Type, Unit};
use crate::schema::normalise;

/// The longest string, list or map that is made to reach a bound.
const MAX_SIZE: u64 = 100_000;

impl Sampler<'_> {
    /// Candidates for a value of `ty` that is held to `checks`. They may not be of that type.
    #[expect(clippy::wildcard_enum_match_arm, reason = "the other checks have no edge")]
    pub(crate) fn at_bounds(&mut self, ty: &Type, checks: &[&Check], depth: Depth) -> Vec<Value> {
        let (mut samples, mut sizes, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        for check in checks {
            match check {
                Check::Size(unit, _, size @ ..=MAX_SIZE) => sizes.extend(
                    [*size, size + 1, size.saturating_sub(1)].map(|it| (*unit, it as usize)),
                ),
                Check::Bound(_, bound) => {
                    samples.push(Value::Number(bound.clone()));
                    bounds.extend(bound.as_f64());
                }
                Check::MultipleOf(divisor) => samples.push(json!(divisor)),
                Check::Among(values) => samples.extend(values.iter().cloned()),
                _ => {}
            }
        }
        let middle = bounds.iter().sum::<f64>() / bounds.len() as f64;
        let near = bounds
            .iter()
            .flat_map(|it| [it.floor() + 1.0, it.ceil() - 1.0, middle, it + 0.25, it - 0.25]);
        samples.extend(near.map(|number| normalise(&json!(number))));

        let lengths: Vec<_> = sizes
            .iter()
            .filter(|(unit, _)| *unit == Unit::Character)
            .map(|(_, size)| *size)
            .collect();
        let elements = ty.element().map_or_else(|| vec![json!(0)], |it| self.of(it, depth.below()));
        let mut key = "a".to_owned();
        for check in checks {
            if let Check::Pattern(pattern) = check {
                samples.extend(matching(pattern, &lengths).into_iter().map(Value::String));
            } else if let Check::Library(library) = check {
                samples.extend(super::library::candidates(library, &bounds));
            } else if let Check::KeysMatch(pattern) = check {
                key = matching(pattern, &[]).into_iter().next().unwrap_or_default();
                samples.extend(elements.iter().map(|it| json!({ &key: it })));
            }
        }
        for (unit, size) in sizes {
            let items = elements.iter().cycle().take(size).cloned();
            samples.push(match unit {
                Unit::Character => "a".repeat(size).into(),
                Unit::Item => items.collect(),
                Unit::Member => {
                    items.enumerate().map(|(at, it)| (format!("{key}{at}"), it)).collect()
                }
            });
        }
        samples
    }

    /// The values of a member that the rules of its struct single out.
    pub(super) fn mentioned(
        &mut self,
        member: &Member,
        rules: &[Rule],
        depth: Depth,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        for check in rules.iter().flat_map(Rule::tests) {
            if let Check::MemberIs(key, listed) = check
                && *key == member.key
            {
                values.extend(listed.iter().cloned());
            } else if let Check::MemberFits(key, target) = check
                && *key == member.key
            {
                values.extend(self.of(&target.ty, depth.below()));
            }
        }
        values.retain(|value| member.ty().is_some_and(|ty| self.checker.accepts(ty, value)));
        values
    }
}
