//! One schema object of any draft, in the keywords of 2020-12. No later stage knows of drafts.
//!
//! | As written | As 2020-12 has it |
//! |---|---|
//! | `id`, and an `$id` with a fragment | `$id` and `$anchor` |
//! | `minimum` with `exclusiveMinimum: true` | `exclusiveMinimum` |
//! | A list for `items`, and `additionalItems` | `prefixItems` and `items` |
//! | `dependencies` | `dependentRequired` and `dependentSchemas` |
//! | `$recursiveRef` and `$recursiveAnchor` | `$dynamicRef` and `$dynamicAnchor`, with a name of their own |
//! | What stands beside `$ref`, up to draft 7 and OpenAPI 3.0 | Nothing, but for annotations and definitions |
//! | Swagger's `type: file` | `type: string` |

use std::borrow::Cow;

use indexmap::IndexSet;
use serde_json::{Map, Value, json};
use strsim::osa_distance;

use super::draft::{Dialect, OpenApi};
use super::keyword::Form;
use super::{Draft, Keyword, Role};

/// The anchor that `$recursiveAnchor: true` stands for. No schema can spell it.
pub(super) const RECURSIVE: &str = "$recursive";

/// One keyword, with the name that the file has for it.
pub(super) struct Member<'a> {
    pub(super) written: &'a str,
    pub(super) keyword: Keyword,
    pub(super) json: Cow<'a, Value>,
}

/// How much is wrong with a member.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Severity {
    /// It is an annotation that the specification does not name.
    Unknown,
    /// It has no effect, which its author may not expect.
    Warning,
    /// As a warning, but the specification is clear about it, so not even `--strict` refuses it.
    Notice,
    /// It should have an effect, and it can't be told which.
    Error,
}

#[derive(Default)]
pub(super) struct Normal<'a> {
    pub(super) members: Vec<Member<'a>>,
    /// Whether OpenAPI's `nullable` is true.
    pub(super) is_nullable: bool,
    /// Each with the member's name, and the rest of a sentence that starts with that.
    pub(super) problems: Vec<(Severity, &'a str, String)>,
}

impl<'a> Normal<'a> {
    pub(super) fn of(object: &'a Map<String, Value>, dialect: Dialect) -> Self {
        let mut normal = Self::default();
        let is_reference =
            dialect.has_lone_references() && object.get("$ref").is_some_and(Value::is_string);
        for (name, json) in object {
            if dialect.openapi.is_some() && normal.translate_openapi(name, json, dialect) {
                continue;
            }
            let keyword = Keyword::parse(name);
            let survives = keyword.is_some_and(|it| {
                it.role() == Role::Annotates
                    || matches!(it, Keyword::Ref | Keyword::Defs | Keyword::Definitions)
            });
            if !is_reference || survives {
                normal.translate(object, name, json, dialect);
            } else if keyword.is_some_and(Keyword::validates) || name == "dependencies" {
                let reason = format!(
                    "has no effect beside `$ref` in {dialect}; to have both, put the `$ref` into an `allOf`"
                );
                normal.problems.push((Severity::Notice, name, reason));
            }
        }
        normal
    }

    /// Takes a member that only OpenAPI has, and says whether it is one.
    fn translate_openapi(&mut self, name: &'a str, json: &Value, dialect: Dialect) -> bool {
        let is_swagger = dialect.openapi == Some(OpenApi::Swagger);
        match (name, json) {
            ("nullable", Value::Bool(flag)) => self.is_nullable |= flag,
            ("x-nullable", Value::Bool(flag)) if is_swagger => self.is_nullable |= flag,
            ("nullable", _) => {
                self.problems.push((Severity::Error, name, "must be true or false".to_owned()))
            }
            ("type", Value::String(kind)) if is_swagger && kind == "file" => {
                let json = Cow::Owned("string".into());
                self.members.push(Member { written: name, keyword: Keyword::Type, json });
            }
            ("discriminator" | "example" | "externalDocs" | "xml" | "collectionFormat", _) => {}
            ("$id" | "$schema", _) if dialect.is_older_openapi() => {}
            // The loader resolves these.
            ("$recursiveAnchor" | "$recursiveRef", _) if dialect.draft == Draft::V2020 => {}
            _ => return name.starts_with("x-") && Keyword::parse(name).is_none(),
        }
        true
    }

    fn translate(
        &mut self,
        object: &'a Map<String, Value>,
        name: &'a str,
        json: &'a Value,
        dialect: Dialect,
    ) {
        let draft = dialect.draft;
        let has_flags = draft == Draft::V4 || dialect.openapi.is_some();
        let has_lists = draft < Draft::V2020 || dialect.is_older_openapi();
        let is_true = |name: &str| matches!(object.get(name), Some(Value::Bool(true)));
        let text = |text: &str| Cow::Owned(text.into());
        let keyword = match (name, json) {
            ("id" | "$id", Value::String(uri))
                if draft <= Draft::V7 && (name == "id") == (draft == Draft::V4) =>
            {
                let (address, anchor) = uri.split_once('#').unwrap_or((uri, ""));
                for (keyword, part) in [(Keyword::Id, address), (Keyword::Anchor, anchor)] {
                    if !(part.is_empty() || keyword == Keyword::Anchor && part.starts_with('/')) {
                        self.members.push(Member { written: name, keyword, json: text(part) });
                    }
                }
                return;
            }
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) if has_flags => {
                return;
            }
            ("exclusiveMinimum" | "exclusiveMaximum", _)
                if draft == Draft::V4 && dialect.openapi.is_none() =>
            {
                return self.problems.push((
                    Severity::Error,
                    name,
                    "must be true or false in draft 4".to_owned(),
                ));
            }
            ("minimum", _) if has_flags && is_true("exclusiveMinimum") => Keyword::ExclusiveMinimum,
            ("maximum", _) if has_flags && is_true("exclusiveMaximum") => Keyword::ExclusiveMaximum,
            ("items", Value::Array(items)) if has_lists && items.is_empty() => return,
            ("items", Value::Array(_)) if has_lists => Keyword::PrefixItems,
            ("additionalItems", _) if has_lists => match object.get("items") {
                Some(Value::Array(_)) => Keyword::Items,
                Some(_) | None => return,
            },
            ("dependencies", Value::Object(members)) if dialect.has_lone_references() => {
                let (keys, schemas): (Map<_, _>, _) =
                    members.clone().into_iter().partition(|(_, it)| matches!(it, Value::Array(_)));
                for (keyword, part) in
                    [(Keyword::DependentRequired, keys), (Keyword::DependentSchemas, schemas)]
                {
                    if !part.is_empty() {
                        self.push(name, keyword, Cow::Owned(Value::Object(part)), dialect);
                    }
                }
                return;
            }
            ("$recursiveAnchor", _) if draft == Draft::V2019 => {
                let anchor = is_true(name).then(|| text(RECURSIVE));
                return self.members.extend(anchor.map(|json| Member {
                    written: name,
                    keyword: Keyword::DynamicAnchor,
                    json,
                }));
            }
            ("$recursiveRef", _) if draft == Draft::V2019 => Keyword::DynamicRef,
            ("$vocabulary", _) => return,
            _ => match Keyword::parse(name) {
                Some(keyword) if dialect.has(keyword) => keyword,
                _ => {
                    let (severity, reason) = unknown(name, dialect);
                    return self.problems.push((severity, name, reason));
                }
            },
        };
        self.push(name, keyword, Cow::Borrowed(json), dialect);
    }

    /// Later stages trust each argument's form, so it is checked here.
    fn push(&mut self, written: &'a str, keyword: Keyword, json: Cow<'a, Value>, dialect: Dialect) {
        match check(keyword, &json) {
            Ok(()) => self.members.push(Member { written, keyword, json }),
            Err(reason) => {
                let has_effect = !matches!(keyword.role(), Role::Annotates | Role::Organises);
                let severity = if has_effect { Severity::Error } else { Severity::Warning };
                self.problems.push((
                    severity,
                    written,
                    reason.replace("{dialect}", &dialect.to_string()),
                ));
            }
        }
    }
}

fn unknown(name: &str, dialect: Dialect) -> (Severity, String) {
    let advice = match name {
        "nullable" => Some("add \"null\" to `type`".to_owned()),
        "dependencies" => Some("use `dependentRequired` or `dependentSchemas`".to_owned()),
        "additionalItems" => Some("use `prefixItems` and `items`".to_owned()),
        _ if Keyword::parse(name).is_some_and(|it| it.role() != Role::Organises) => {
            Some("name a draft that has it in `$schema`".to_owned())
        }
        _ => {
            let max_edits = if name.len() > 6 { 2 } else { 1 };
            let is_near = |it: &&Keyword| {
                osa_distance(&it.name().to_lowercase(), &name.to_lowercase()) <= max_edits
            };
            let near = Keyword::ALL
                .iter()
                .filter(|it| it.validates() && it.name().len() > 3)
                .find(is_near);
            near.map(|keyword| format!("did you mean `{keyword}`?"))
        }
    };
    let reason = format!("is not a keyword of {dialect}");
    match advice {
        Some(advice) => (Severity::Warning, format!("{reason}; {advice}")),
        None => {
            (Severity::Unknown, format!("{reason}; fix its spelling, or move it into `$comment`"))
        }
    }
}

pub(super) fn is_schema(json: &Value) -> bool {
    matches!(json, Value::Object(_) | Value::Bool(_))
}

fn check(keyword: Keyword, json: &Value) -> Result<(), String> {
    let invalid = |cause: &dyn std::fmt::Display| format!("is not valid {{dialect}}: {cause}");
    match (keyword.form(), json) {
        (Form::Schema, _) if is_schema(json) => Ok(()),
        (Form::Schema, _) => Err(invalid(&"expected a schema")),
        (Form::List, Value::Array(items)) if !items.is_empty() && items.iter().all(is_schema) => {
            Ok(())
        }
        (Form::List, _) => Err(invalid(&"expected a list of schemas, and not empty")),
        (Form::Map, Value::Object(members)) => {
            // What is kept among definitions matters only once it is referred to.
            let is_store = keyword.role() == Role::Organises;
            if let Some((key, _)) = members.iter().find(|(_, it)| !is_store && !is_schema(it)) {
                return Err(invalid(&format_args!("expected a schema under {key:?}")));
            }
            members
                .keys()
                .filter(|_| keyword == Keyword::PatternProperties)
                .try_for_each(|it| check_pattern(it))
        }
        (Form::Map, _) => Err(invalid(&"expected an object")),
        (Form::Data | Form::Reference, _) => {
            let alone = json!({ keyword.name(): without_repeats(keyword, json) });
            jsonschema::draft202012::meta::validate(&alone).map_err(|error| {
                let types = format!(
                    "expected null, boolean, number, integer, string, array or object, not {json}"
                );
                invalid(if keyword == Keyword::Type { &types } else { &error })
            })?;
            json.as_str().filter(|_| keyword == Keyword::Pattern).map_or(Ok(()), check_pattern)
        }
    }
}

/// The meta-schema forbids naming a member or a type twice, but it is clear what that means.
pub(super) fn without_repeats(keyword: Keyword, value: &Value) -> Value {
    let names = value.as_array().filter(|_| matches!(keyword, Keyword::Required | Keyword::Type));
    names.map_or_else(
        || value.clone(),
        |names| IndexSet::<_>::from_iter(names).into_iter().cloned().collect(),
    )
}

fn check_pattern(pattern: &str) -> Result<(), String> {
    let compiled = regress::Regex::with_flags(pattern, pattern_flags(pattern));
    compiled.map(drop).map_err(|error| format!("is not an ECMA-262 regular expression: {error}"))
}

/// Patterns are read in Unicode mode, unless they use escapes such as `\_` that it forbids.
pub(crate) fn pattern_flags(pattern: &str) -> &'static str {
    if regress::Regex::with_flags(pattern, "u").is_ok() { "u" } else { "" }
}
