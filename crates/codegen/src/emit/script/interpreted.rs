//! The keywords that no type expresses, and how a runtime without a validator checks each.

use anyhow::Result;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::formats;
use crate::codegen::Generated;
use crate::ir::{Check, Library};
use crate::refusal::Refusals;
use crate::schema::Keyword;

/// What a [`Library`] check comes to.
pub(super) enum Way<'a> {
    /// A `multipleOf` with a fraction.
    Multiple(&'a Value),
    /// An asserted `format`, with its pattern if it is one that refuses anything.
    Format(&'a str, Option<String>),
    /// The runtime's interpreter.
    Interpreter,
}

impl<'a> Way<'a> {
    pub(super) fn of(Library { keyword, schema, .. }: &'a Library) -> Self {
        let argument = &schema[keyword.name()];
        if *keyword == Keyword::MultipleOf {
            Self::Multiple(argument)
        } else if let Some(format) =
            argument.as_str().filter(|_| *keyword == Keyword::AssertedFormat)
        {
            Self::Format(format, formats::pattern(format))
        } else {
            Self::Interpreter
        }
    }
}

/// The schema for the interpreter, which knows patterns and no formats. Also each pattern in it.
pub(super) fn prepared(schema: &Value, assert_formats: bool) -> (Value, IndexSet<String>) {
    let (mut schema, mut patterns) = (schema.clone(), IndexSet::new());
    each_schema(&mut schema, &mut |keywords| {
        let format = keywords.shift_remove("format").filter(|_| assert_formats);
        if let Some(pattern) = format.and_then(|it| formats::pattern(it.as_str()?)) {
            let all = keywords.entry("allOf").or_insert(json!([])).as_array_mut();
            all.expect("`allOf` is a list").push(json!({ "pattern": pattern }));
        }
        patterns.extend(keywords.get("pattern").and_then(Value::as_str).map(str::to_owned));
        let keyed = keywords.get("patternProperties").and_then(Value::as_object);
        patterns.extend(keyed.into_iter().flat_map(Map::keys).cloned());
    });
    (schema, patterns)
}

/// Visits a schema, and then all those in it.
fn each_schema(schema: &mut Value, visit: &mut impl FnMut(&mut Map<String, Value>)) {
    let Some(keywords) = schema.as_object_mut() else { return };
    visit(keywords);
    for (keyword, argument) in keywords {
        match (&**keyword, argument) {
            ("const" | "enum" | "dependentRequired", _) => {}
            (
                "$defs" | "properties" | "patternProperties" | "dependentSchemas",
                Value::Object(map),
            ) => {
                map.values_mut().for_each(|it| each_schema(it, visit));
            }
            (_, Value::Array(list)) => list.iter_mut().for_each(|it| each_schema(it, visit)),
            (_, single) => each_schema(single, visit),
        }
    }
}

/// Refuses the asserted formats that only Rust can check.
pub(super) fn refuse_undecidable(generated: &Generated, language: &str) -> Result<()> {
    let mut refusals = Vec::new();
    for (_, check) in generated.program.checks().filter(|_| generated.options.assert_formats) {
        let Check::Library(Library { location, keyword, schema }) = check else { continue };
        each_schema(&mut schema.clone(), &mut |keywords| {
            let format = keywords.get("format").and_then(Value::as_str);
            let Some(format) = format.filter(|it| formats::UNDECIDABLE.contains(it)) else {
                return;
            };
            let reason = format!(
                "needs a check for `{format}`, which {language} lacks; generate it without `assert_formats`"
            );
            refusals
                .extend(Some(location.refuse(keyword, reason)).filter(|it| !refusals.contains(it)));
        });
    }
    if refusals.is_empty() { Ok(()) } else { Err(Refusals(refusals).into()) }
}
