//! From a JSON Schema to the rules of a Lark grammar.
//!
//! llguidance has a translation of its own, which this one replaces for three gains. Optional
//! properties may come in any order. A character may be spelled as an escape under a pattern or in an
//! enum. And no schema is refused: a keyword that has no grammar is left to the check of the answer.

use std::collections::{HashMap, HashSet};

use nearside_engine::provider::portable_pattern;
use nearside_evidence::{Conjunction, Resolver, allows_all};
use serde_json::Value;

use super::format::Format;
use super::lark::{Checks, Lark};
use super::number;
use super::string::{self, Pattern};

/// Keywords that restrict a value and have no grammar.
const UNTRANSLATED: [&str; 6] =
    ["$dynamicRef", "$recursiveRef", "contains", "multipleOf", "not", "unevaluatedItems"];
/// Those of them that may also call for properties which `properties` does not list.
const CONDITIONS: [&str; 4] = ["dependencies", "dependentRequired", "dependentSchemas", "if"];
/// Past either of these, a value may be any JSON as far as the grammar goes.
const MAX_DEPTH: usize = 128;
const MAX_GRAMMAR_BYTES: usize = 4 << 20;
/// No answer has this many items or characters, so a larger count says nothing.
const MAX_COUNT: usize = 1 << 20;
/// A rule's parameter has 64 bits. An object's rule keeps a bit for each property that may come in
/// any order, and counts with the other bits.
const FLAGS: usize = 48;
const COUNTER: &str = "[48:64]";
const MAX_COUNTER: usize = u16::MAX as usize;

/// What a schema describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    /// Its required properties keep their order, as a later one may build on an earlier one.
    Response,
    /// An object, which has no properties but those that are listed, even if none are.
    Arguments,
}

/// Adds the rules for `schema`, and returns the name of its own. `None` if no value fits it.
pub(super) fn translate(
    schema: &Value,
    subject: Subject,
    lark: &mut Lark,
    checks: &mut Checks,
) -> Option<String> {
    let (resolver, rules) = (Resolver::new(schema), HashMap::new());
    Translator { lark, checks, subject, resolver, rules, depth: 0 }.value(&[schema], "")
}

struct Translator<'a, 'l> {
    lark: &'l mut Lark,
    checks: &'l mut Checks,
    subject: Subject,
    resolver: Resolver<'a>,
    /// By the addresses of the subschemas, and the property that they are for.
    rules: HashMap<(Vec<*const Value>, &'a str), Option<String>>,
    depth: usize,
}

/// Each method gives a Lark expression, or `None` if no value fits. `key` names the nearest property.
impl<'a> Translator<'a, '_> {
    fn value(&mut self, schemas: &[&'a Value], key: &'a str) -> Option<String> {
        let id = (schemas.iter().copied().map(std::ptr::from_ref).collect(), key);
        if let Some(known) = self.rules.get(&id) {
            return known.clone();
        }
        let has_room = self.depth < MAX_DEPTH && self.lark.len() < MAX_GRAMMAR_BYTES;
        let alternatives = self.resolver.alternatives(schemas).filter(|_| has_room);
        let is_any = schemas.iter().copied().all(allows_all);
        let Some(alternatives) = alternatives.filter(|_| !is_any) else {
            self.checks.is_partial |= !is_any;
            if self.is_arguments() {
                return Some("any_object".to_owned());
            }
            self.checks.is_set.insert(key.to_owned(), false);
            return Some("any".to_owned());
        };
        // The name comes first, for a schema that refers to itself.
        let name = self.lark.name("value");
        self.rules.insert(id.clone(), Some(name.clone()));
        let cases: Vec<_> = alternatives.iter().flat_map(|it| self.cases(it, key)).collect();
        let body = if cases.is_empty() { "NOTHING".to_owned() } else { cases.join(" | ") };
        self.lark.shared += &format!("{name}: {body}\n");
        let name = (!cases.is_empty()).then_some(name);
        self.rules.insert(id, name.clone());
        name
    }

    fn child(&mut self, schemas: &[&'a Value], key: &'a str) -> Option<String> {
        self.depth += 1;
        let rule = self.value(schemas, key);
        self.depth -= 1;
        rule
    }

    fn is_arguments(&self) -> bool {
        self.subject == Subject::Arguments && self.depth == 0
    }

    fn cases(&mut self, schema: &Conjunction<'a>, key: &'a str) -> Vec<String> {
        self.checks.is_partial |= UNTRANSLATED.iter().chain(&CONDITIONS).any(|it| schema.has(it));
        if self.lark.len() >= MAX_GRAMMAR_BYTES {
            return Vec::from_iter(self.value(&[], key));
        }
        if let Some(literals) = schema.literals() {
            let (strings, others): (Vec<_>, Vec<_>) =
                literals.iter().partition(|it| it.is_string());
            let strings: Vec<_> = strings.into_iter().map(literal).collect();
            // One terminal for them all, since an enum may have thousands.
            let strings = (!strings.is_empty()).then(|| strings.join(" | "));
            let strings = strings.map(|all| self.lark.terminal(&all, &all));
            return strings.into_iter().chain(others.into_iter().map(literal)).collect();
        }
        let names = ["object", "array", "string", "integer", "boolean", "null"];
        let names = &names[..if self.is_arguments() { 1 } else { names.len() }];
        let allowed = names.iter().filter(|name| schema.allows_type(name));
        let cases = allowed.filter_map(|&name| match name {
            "object" => self.object(schema),
            "array" => self.array(schema, key),
            "string" => {
                let terms = self.string_terms(schema, key);
                Some(self.string("STRING", terms))
            }
            "integer" => Some(self.number(schema, key)),
            "boolean" => Some(r#""true" | "false""#.to_owned()),
            _ => Some(r#""null""#.to_owned()),
        });
        cases.collect()
    }

    fn hint(&mut self, key: &str, demands: &[String]) {
        if !demands.is_empty() {
            self.checks.hints.entry(key.to_owned()).or_default().insert(demands.join(", "));
        }
    }

    fn number(&mut self, schema: &Conjunction<'a>, key: &str) -> String {
        let is_integer = !schema.allows_type("number");
        let mut terms = Vec::new();
        let mut demands = vec![if is_integer { "a whole number" } else { "a number" }.to_owned()];
        for part in &schema.0 {
            let sides = [
                ("minimum", "exclusiveMinimum", "", ["at least", "more than"]),
                ("maximum", "exclusiveMaximum", "~", ["at most", "less than"]),
            ];
            for (inclusive, exclusive, complement, words) in sides {
                // In draft 4 the second keyword is a flag on the first.
                for (bound, excludes) in [(inclusive, part[exclusive] == true), (exclusive, true)] {
                    let Value::Number(bound) = &part[bound] else { continue };
                    let above = number::above(bound, excludes != complement.is_empty());
                    terms.push(format!("{complement}{above}"));
                    demands.push(format!("{} {bound}", words[usize::from(excludes)]));
                }
            }
        }
        self.hint(key, &demands);
        let decimal = if terms.is_empty() { "NUMBER" } else { "DECIMAL" };
        terms.insert(0, if is_integer { "INTEGER" } else { decimal }.to_owned());
        self.lark.terminal("NUMERAL", &terms.join(" & "))
    }

    /// A terminal that is `base` in the loose grammar, and also all of `terms` in the strict one.
    fn string(&mut self, base: &str, mut terms: Vec<String>) -> String {
        self.checks.covers_strings |= !terms.is_empty();
        terms.insert(0, base.to_owned());
        self.lark.terminal(base, &terms.join(" & "))
    }

    fn string_terms(&mut self, schema: &Conjunction<'a>, key: &str) -> Vec<String> {
        let (mut terms, mut demands) = (Vec::new(), Vec::new());
        for format in schema.all("format").filter_map(|name| Format::named(name.as_str()?)) {
            let says_utc = |it: &Value| it.as_str().is_some_and(|it| it.contains("UTC"));
            // A pattern may demand the zone, as Zod's does, and so does the tool that gets a time.
            let keeps_zones = self.subject == Subject::Response
                && schema.all("pattern").next().is_none()
                && !schema.all("description").any(says_utc);
            terms.extend(format.terms(self.checks.stated.times.iter().filter(|_| keeps_zones)));
            demands.push(format.hint.to_owned());
        }
        for pattern in schema.all("pattern").filter_map(Value::as_str) {
            terms.extend(self.pattern(pattern));
            demands.extend(demands.is_empty().then(|| format!("text that matches {pattern}")));
        }
        let (min, max) = schema.counts("minLength", "maxLength");
        if min > 0 || max.is_some() {
            let characters = repeat("CHARACTER", min.min(max.unwrap_or(min)), max);
            terms.push(format!(r#"("\"" {characters} "\"")"#));
            demands.extend((min > 0).then(|| format!("at least {min} characters long")));
            self.checks.max_lengths.extend(max.map(|max| (key.to_owned(), max)));
            demands.extend(max.map(|max| format!("at most {max} characters long")));
        }
        self.hint(key, &demands);
        terms
    }

    fn pattern(&mut self, pattern: &str) -> Vec<String> {
        let pattern = Pattern::new(&portable_pattern(pattern));
        self.checks.is_partial |= !pattern.is_exact;
        pattern.terms
    }

    /// All the values that `schemas` allow, if they are listed.
    fn listed(&mut self, schemas: &[&'a Value]) -> Option<Vec<&'a Value>> {
        let alternatives = self.resolver.alternatives(schemas)?;
        let lists: Option<Vec<_>> = alternatives.iter().map(Conjunction::literals).collect();
        let mut seen = HashSet::new();
        Some(lists?.into_iter().flatten().filter(|value| seen.insert(*value)).collect())
    }

    fn array(&mut self, schema: &Conjunction<'a>, key: &'a str) -> Option<String> {
        let (min, mut max) = schema.counts("minItems", "maxItems");
        // Each subschema's items by position, and its schema for the rest.
        let layouts = schema.0.iter().map(|part| match (&part["prefixItems"], &part["items"]) {
            (_, Value::Array(tuple)) => (tuple.as_slice(), part.get("additionalItems")),
            (Value::Array(tuple), _) => (tuple.as_slice(), part.get("items")),
            _ => (&[][..], part.get("items")),
        });
        let layouts: Vec<_> = layouts.collect();
        let schemas_at = |at: usize| -> Vec<_> {
            layouts.iter().filter_map(|(tuple, rest)| tuple.get(at).or(*rest)).collect()
        };
        let length = layouts.iter().map(|(tuple, _)| tuple.len()).max().unwrap_or(0);

        let is_unique = schema.all("uniqueItems").any(|flag| *flag == true);
        let is_set = is_unique && length == 0;
        let members = is_set.then(|| self.listed(&schemas_at(0))).flatten();
        let members = members.filter(|all| all.len() < 64 && !all.is_empty());
        self.checks.is_partial |= is_unique && members.is_none();
        let items: Vec<_> = (0..=length).map_while(|at| self.child(&schemas_at(at), key)).collect();
        let only_sets = self.checks.is_set.entry(key.to_owned()).or_insert(true);
        *only_sets &= is_set;

        let most = (items.len() <= length).then_some(items.len());
        max = max.into_iter().chain(most).chain(members.as_ref().map(Vec::len)).min();
        let body = match (max, members) {
            (Some(max), _) if max < min => return None,
            (Some(0), _) => return Some("LBRACKET RBRACKET".to_owned()),
            (Some(max), Some(members)) => self.set(&members, min, max),
            _ => self.sequence(&items[..items.len().min(max.unwrap_or(usize::MAX))], min, max),
        };
        Some(format!("LBRACKET ({body}){} RBRACKET", if min == 0 { "?" } else { "" }))
    }

    /// From `min` to `max` items, and at least one. The last of `items` stands for all further ones.
    fn sequence(&mut self, items: &[String], min: usize, max: Option<usize>) -> String {
        let (last, count) = (&items[items.len() - 1], items.len());
        let further = (min.saturating_sub(count), max.map(|max| max - count));
        let mut rest =
            format!("{last} {}", repeat(&format!("(COMMA {last})"), further.0, further.1));
        for (index, item) in items[..count - 1].iter().enumerate().rev() {
            let optional = if index + 1 < min { "" } else { "?" };
            rest = format!("{item} (COMMA {}){optional}", self.lark.rule(&rest));
        }
        rest
    }

    /// Distinct `members`, with a bit for each that has come. The loose grammar lets one come again,
    /// as forcing another in its place would add what the model never meant.
    fn set(&mut self, members: &[&Value], min: usize, max: usize) -> String {
        self.checks.covers_strings = true;
        let (item, next) = (self.lark.name("item"), self.lark.name("next"));
        let cases = |is_strict: bool| {
            let cases = members.iter().enumerate().map(|(bit, member)| {
                let condition =
                    if is_strict { format!("%if bit_clear({bit})") } else { String::new() };
                format!("{} {next}::set_bit({bit}) {condition}", literal(member))
            });
            format!("{item}::_ : {}\n", cases.collect::<Vec<_>>().join(" | "))
        };
        self.lark.loose += &cases(false);
        self.lark.strict += &cases(true);
        self.lark.shared += &format!(
            "{next}::_ : \"\" %if bit_count_ge(_, {min}) | COMMA {item}::_ %if bit_count_lt(_, {max})\n"
        );
        format!("{item}::0")
    }

    /// The rules keep in their parameter which properties have come, so each comes once, and the
    /// object can't close before the required ones have.
    fn object(&mut self, schema: &Conjunction<'a>) -> Option<String> {
        let entries = |keyword| schema.all(keyword).filter_map(Value::as_object).flatten();
        let required = schema.all("required").filter_map(Value::as_array).flatten();
        let required: Vec<_> = required.filter_map(Value::as_str).collect();
        let name_schemas: Vec<_> = schema.all("propertyNames").collect();
        let only_names = (!name_schemas.is_empty()).then(|| self.listed(&name_schemas)).flatten();

        let listed = entries("properties").map(|(name, _)| name.as_str());
        let allowed = only_names.iter().flatten().filter_map(|name| name.as_str());
        let mut seen = HashSet::new();
        let mut names: Vec<_> = listed.chain(required.iter().copied()).chain(allowed).collect();
        names.retain(|name| seen.insert(*name));
        let (required, subject) = (required.into_iter().collect::<HashSet<_>>(), self.subject);
        let keeps_order = |name: &str| {
            let is_listed = || schema.all("properties").any(|listed| listed.get(name).is_some());
            names.len() > FLAGS || (subject == Subject::Response && is_listed())
        };

        let (member, next) = (self.lark.name("member"), self.lark.name("next"));
        let (mut cases, mut ordered, mut flags, mut needed) = (Vec::new(), 0, 0, Vec::new());
        let mut is_endless = false;
        for &name in &names {
            let own = schema.0.iter().filter_map(|part| {
                let has_patterns = part.get("patternProperties").is_some();
                part["properties"]
                    .get(name)
                    .or(part.get("additionalProperties").filter(|_| !has_patterns))
            });
            let value = match self.child(&own.collect::<Vec<_>>(), name) {
                Some(value) => value,
                None if required.contains(name) => return None,
                None => continue,
            };
            let update = if required.contains(name) && keeps_order(name) {
                ordered += 1;
                format!("incr({COUNTER}) %if eq({COUNTER}, {})", ordered - 1)
            } else if flags < FLAGS {
                needed.extend(required.contains(name).then(|| format!("bit_set({flags})")));
                flags += 1;
                format!("set_bit({0}) %if bit_clear({0})", flags - 1)
            } else {
                is_endless = true;
                "_".to_owned()
            };
            cases.push(format!("{} COLON {value} {next}::{update}", string::literal(name)));
        }

        let others = if only_names.is_some() { Vec::new() } else { self.others(schema, &names) };
        let (min, max) = schema.counts("minProperties", "maxProperties");
        // In a plain map the counter is free to count the members.
        let is_map = cases.is_empty();
        self.checks.is_partial |= !is_map && (min > 1 || max.is_some());
        let update = if is_map { format!("incr({COUNTER})") } else { "_".to_owned() };
        cases.extend(others.iter().map(|other| format!("{other} {next}::{update}")));
        let empty = (required.is_empty() && min == 0).then_some("LBRACE RBRACE");
        if cases.is_empty() || max == Some(0) {
            return empty.map(str::to_owned);
        }

        needed.push(format!(
            "ge({COUNTER}, {})",
            if is_map { min.min(MAX_COUNTER) } else { ordered }
        ));
        let may_close = needed.into_iter().reduce(|all, one| format!("and({all}, {one})"))?;
        let may_go_on = match max {
            Some(max) if is_map => format!("%if lt({COUNTER}, {})", max.min(MAX_COUNTER)),
            _ if is_endless || !others.is_empty() => String::new(),
            _ => format!("%if or(lt({COUNTER}, {ordered}), bit_count_lt([0:{FLAGS}], {flags}))"),
        };
        self.lark.shared += &format!(
            "{member}::_ : {}\n{next}::_ : RBRACE %if {may_close} | COMMA {member}::_ {may_go_on}\n",
            cases.join(" | ")
        );
        let full = format!("LBRACE {member}::0");
        Some(empty.map_or_else(|| full.clone(), |empty| format!("{empty} | {full}")))
    }

    /// The members whose keys are not among `names`.
    ///
    /// An object that lists properties is held to them, unless its schema speaks of others. A small
    /// model invents others if it may, and that is how it would get around a property's own schema.
    fn others(&mut self, schema: &Conjunction<'a>, names: &[&str]) -> Vec<String> {
        let lists_properties =
            schema.all("properties").any(|listed| self.is_arguments() || !allows_all(listed));
        let mut openers = ["additionalProperties", "patternProperties"].iter().chain(&CONDITIONS);
        let wants_more = schema.counts("minProperties", "maxProperties").0 > names.len();
        if lists_properties && !wants_more && !openers.any(|keyword| schema.has(keyword)) {
            return Vec::new();
        }
        let taken: Vec<_> = names.iter().map(|name| string::literal(name)).collect();
        let free = match taken[..] {
            [] => "STRING".to_owned(),
            _ => format!("STRING & ~({})", taken.join(" | ")),
        };
        let name_schemas: Vec<_> = schema.all("propertyNames").collect();
        let terms = match self.resolver.alternatives(&name_schemas).as_deref() {
            Some([only]) => self.string_terms(only, ""),
            _ => {
                self.checks.is_partial = true;
                Vec::new()
            }
        };
        let rest = schema.all("additionalProperties").chain(schema.all("unevaluatedProperties"));
        let mut kinds = vec![(terms.clone(), rest.collect())];
        for (pattern, value) in
            schema.all("patternProperties").filter_map(Value::as_object).flatten()
        {
            // The grammar does not see that a key may match several patterns, or a listed name one.
            self.checks.is_partial = true;
            kinds.push(([terms.clone(), self.pattern(pattern)].concat(), vec![value]));
        }
        let members = kinds.into_iter().filter_map(|(terms, values): (_, Vec<_>)| {
            let value = self.child(&values, "")?;
            Some(format!("{} COLON {value}", self.string(&free, terms)))
        });
        members.collect()
    }
}

fn repeat(item: &str, min: usize, max: Option<usize>) -> String {
    match max.filter(|&max| max < MAX_COUNT) {
        Some(0) => String::new(),
        Some(max) => format!("{item}{{{min},{max}}}"),
        None => format!("{item}{{{},}}", min.min(MAX_COUNT)),
    }
}

fn literal(value: &Value) -> String {
    match value {
        Value::String(text) => string::literal(text),
        Value::Array(items) => {
            format!(
                "LBRACKET {} RBRACKET",
                items.iter().map(literal).collect::<Vec<_>>().join(" COMMA ")
            )
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                format!("{} COLON {}", string::literal(key), literal(value))
            };
            format!(
                "LBRACE {} RBRACE",
                members.iter().map(member).collect::<Vec<_>>().join(" COMMA ")
            )
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => format!("\"{value}\""),
    }
}
