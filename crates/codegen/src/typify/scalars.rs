//! Strings, numbers and listed values, as far as typify's types check them.

use indexmap::IndexMap;
use serde_json::{Map, Value, json};

use super::names::have_variant_names;
use super::translator::{Merged, Translator};
use crate::schema::{Clause, Keyword, Kinds};

/// Strings of these formats get a type of the standard library, chrono or uuid, which checks nothing else.
const STRING_FORMATS: [&str; 6] = ["uuid", "date", "date-time", "ip", "ipv4", "ipv6"];

/// The integer types that typify picks by their bounds, the widest last.
const RANGES: [(&str, f64, f64); 8] = [
    ("uint8", 0.0, u8::MAX as f64),
    ("int8", i8::MIN as f64, i8::MAX as f64),
    ("uint16", 0.0, u16::MAX as f64),
    ("int16", i16::MIN as f64, i16::MAX as f64),
    ("uint32", 0.0, u32::MAX as f64),
    ("int32", i32::MIN as f64, i32::MAX as f64),
    ("uint64", 0.0, u64::MAX as f64),
    ("int64", i64::MIN as f64, i64::MAX as f64),
];

/// typify's types don't read a pattern in Unicode mode, without which these escapes mean something else.
pub(super) fn is_portable(pattern: &str) -> bool {
    ![r"\p{", r"\P{", r"\u{"].iter().any(|it| pattern.contains(it))
}

/// Strings that can't be variants of an enum, as one string that is checked.
pub(super) fn as_pattern(texts: &[&str]) -> Value {
    let alternatives: Vec<_> = texts.iter().copied().map(regex_syntax::escape).collect();
    json!({ "type": "string", "pattern": format!("^(?:{})$", alternatives.join("|")) })
}

impl Translator<'_> {
    /// The schema of an `enum` or a `const`. The other keywords have had their say once its values are sifted.
    pub(super) fn listed(&mut self, merged: &Merged) -> Option<Value> {
        let mut lists =
            merged.clauses.iter().filter(|it| matches!(it.keyword, Keyword::Enum | Keyword::Const));
        let list = *lists.next()?;
        let mut by_kind = IndexMap::<_, Vec<_>>::new();
        for value in self.model[list.node].listed(list.keyword)? {
            let kind = Kinds::of(value);
            if merged.kinds.contains(kind)
                && merged.clauses.iter().all(|it| self.interpreter.allows(*it, value))
            {
                let values = by_kind.entry(kind.each()[0].0).or_default();
                values.extend((!values.contains(&value)).then_some(value));
            }
        }
        let is_nullable = by_kind.len() == 2 && by_kind.shift_remove("null").is_some();
        let mut schemas = Vec::new();
        for (kind, values) in by_kind {
            let texts: Vec<_> = values.iter().filter_map(|it| it.as_str()).collect();
            if !have_variant_names(&texts) {
                schemas.push(as_pattern(&texts));
                continue;
            }
            if matches!(kind, "string" | "integer" | "number") {
                schemas.push(json!({ "type": kind, "enum": values }));
                continue;
            }
            if !matches!((kind, values.len()), ("null", _) | ("boolean", 2)) {
                self.report(list);
            }
            schemas.push(json!({ "type": kind }));
        }
        Some(match schemas.as_mut_slice() {
            [] => Value::Bool(false),
            [only] if is_nullable => {
                only["type"] = json!([only["type"], "null"]);
                only.take()
            }
            [only] => only.take(),
            _ => json!({ "oneOf": schemas }),
        })
    }

    pub(super) fn scalar(
        &self,
        kind: Kinds,
        format: Option<&str>,
        merged: &mut Merged,
    ) -> Map<String, Value> {
        let mut schema = Map::new();
        if kind == Kinds::INTEGER {
            return self.integer(format, merged);
        }
        let is_known = |it: &&str| {
            kind == Kinds::STRING
                && (STRING_FORMATS.contains(it) || self.options.formats.contains_key(*it))
                || kind == Kinds::NUMBER && *it == "float"
        };
        if let Some(format) = format.filter(is_known) {
            merged.take(Keyword::AssertedFormat);
            schema.insert("format".to_owned(), format.into());
        } else if kind == Kinds::STRING {
            let min = self.counts(&merged.take(Keyword::MinLength), Keyword::MinLength).max();
            let max = self.counts(&merged.take(Keyword::MaxLength), Keyword::MaxLength).min();
            schema.extend(min.filter(|it| *it > 0).map(|it| ("minLength".to_owned(), it.into())));
            schema.extend(max.map(|it| ("maxLength".to_owned(), it.into())));
            // A type has one pattern.
            let patterns = merged.with(Keyword::Pattern).into_iter();
            let mut patterns =
                patterns.filter_map(|it| Some((it, self.model[it].text(Keyword::Pattern)?)));
            if let Some((node, pattern)) = patterns.find(|(_, it)| is_portable(it)) {
                merged.clauses.remove(&Clause { node, keyword: Keyword::Pattern });
                schema.insert("pattern".to_owned(), pattern.into());
            }
        }
        schema
    }

    /// A bound is enforced only where it is that of the Rust type: `u8`, say, or `NonZeroU64`.
    fn integer(&self, format: Option<&str>, merged: &mut Merged) -> Map<String, Value> {
        // Each bound as the first or last integer that it allows.
        let bounds = |inclusive, exclusive, inward: f64| -> Vec<_> {
            let clauses =
                merged.clauses.iter().filter(|it| [inclusive, exclusive].contains(&it.keyword));
            let bounds = clauses.filter_map(|it| {
                let bound = self.model[it.node].data(it.keyword)?.as_f64()? * inward;
                Some((
                    *it,
                    inward
                        * if it.keyword == exclusive { bound.floor() + 1.0 } else { bound.ceil() },
                ))
            });
            bounds.collect()
        };
        let lower = bounds(Keyword::Minimum, Keyword::ExclusiveMinimum, 1.0);
        let upper = bounds(Keyword::Maximum, Keyword::ExclusiveMaximum, -1.0);
        let min = lower.iter().map(|(_, it)| *it).reduce(f64::max);
        let max = upper.iter().map(|(_, it)| *it).reduce(f64::min);
        let holds = |(_, least, most): &&(&str, f64, f64)| {
            min.is_none_or(|it| it >= *least) && max.is_none_or(|it| it <= *most)
        };
        let widest = if min.is_some_and(|it| it >= 0.0) { &RANGES[6] } else { &RANGES[7] };
        let (format, least, most) =
            (RANGES.iter().filter(holds).find(|(name, ..)| format == Some(name)))
                .or_else(|| {
                    RANGES.iter().find(|(_, least, most)| (min, max) == (Some(*least), Some(*most)))
                })
                .unwrap_or(widest);
        let mut schema = Map::from_iter([("format".to_owned(), Value::from(*format))]);
        let is_nonzero = min == Some(1.0);
        schema.extend(is_nonzero.then(|| ("minimum".to_owned(), 1.into())));
        let least = if is_nonzero { 1.0 } else { *least };
        // The type that is not zero is the unsigned one of that width.
        let most = if is_nonzero && !format.starts_with('u') { 2.0 * most + 1.0 } else { *most };
        let enforced = lower
            .iter()
            .filter(|(_, it)| *it <= least)
            .chain(upper.iter().filter(|(_, it)| *it >= most));
        enforced.for_each(|(clause, _)| _ = merged.clauses.remove(clause));
        schema
    }
}
