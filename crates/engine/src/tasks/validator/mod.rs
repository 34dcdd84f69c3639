//! A caller's JSON Schema, compiled by the jsonschema crate.

mod patterns;

use std::panic::resume_unwind;
use std::thread;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError};
use nearside_contracts::JsonObject;
use serde_json::Value;

use self::patterns::{CHECKPOINT, Checkpoint};
use crate::cancel::Cancellation;

/// More than validation puts on the stack for one subschema, even unoptimized.
const STACK_PER_SUBSCHEMA: usize = 4 << 10;
/// What any thread can spare.
const SPARE_STACK: usize = 512 << 10;

pub(super) struct Validator {
    compiled: Box<jsonschema::Validator>,
    /// No fewer than the subschemas that `$ref`s can lead through, one within another, for one value.
    subschemas: usize,
}

impl Validator {
    /// An error is a JSON pointer into the schema, and what is wrong there.
    pub(super) fn new(
        schema: &JsonObject,
        cancellation: &Cancellation,
    ) -> Result<Self, (String, String)> {
        let mut schema = schema.clone();
        let named = schema.shift_remove("$schema");
        let mut schema = Value::Object(schema);
        patterns::prepare(&mut schema);
        // Offline is said outright: another crate in the build may have switched fetching on.
        let options = || jsonschema::options().offline().should_validate_formats(false);
        let build = |draft| {
            let cancellation = cancellation.clone();
            let options = options().with_keyword(CHECKPOINT, move |_, _, _| {
                if cancellation.is_cancelled() {
                    return Err(ValidationError::custom("the request was given up"));
                }
                Ok(Box::new(Checkpoint))
            });
            options.with_draft(draft).build(&schema)
        };
        let built = match named.as_ref().and_then(Value::as_str).and_then(draft) {
            Some(draft) => build(draft),
            // Such a schema is often written for an older draft, with a boolean `exclusiveMinimum`
            // or a list for `items`.
            None => build(Draft::Draft202012).or_else(|error| {
                build(Draft::Draft7).or_else(|_| build(Draft::Draft4)).map_err(|_| error)
            }),
        };
        let compiled = Box::new(built.map_err(|error| fault(&error))?);
        Ok(Self { compiled, subschemas: objects(&schema) })
    }

    /// The first place where `value` breaks the schema. It repeats no value.
    ///
    /// Validation recurses through each `$ref`, so a long chain of them gets a stack of its own.
    pub(super) fn mismatch(&self, value: &Value) -> Option<String> {
        let stack =
            self.subschemas.saturating_mul(depth(value)).saturating_mul(STACK_PER_SUBSCHEMA);
        if stack <= SPARE_STACK {
            return self.first_mismatch(value);
        }
        thread::scope(|scope| {
            let roomy = thread::Builder::new().stack_size(stack.saturating_add(SPARE_STACK));
            match roomy.spawn_scoped(scope, || self.first_mismatch(value)) {
                Ok(thread) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
                Err(_) => Some("the value is nested too deeply for so large a schema".to_owned()),
            }
        })
    }

    fn first_mismatch(&self, value: &Value) -> Option<String> {
        let error = self.compiled.validate(value).err()?;
        let pointer = Some(error.instance_path().as_str()).filter(|path| !path.is_empty());
        let (pointer, keyword) = (pointer.unwrap_or("the top"), error.kind().keyword());
        Some(format!("at {pointer}, {} (`{keyword}`)", error.masked_with("the value")))
    }
}

fn objects(value: &Value) -> usize {
    usize::from(value.is_object()) + children(value).map(objects).sum::<usize>()
}

fn depth(value: &Value) -> usize {
    1 + children(value).map(depth).max().unwrap_or(0)
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let members = value.as_object().into_iter().flat_map(|members| members.values());
    members.chain(value.as_array().into_iter().flatten())
}

/// People write a draft's address with either scheme, and with or without the `#`.
fn draft(address: &str) -> Option<Draft> {
    let drafts = [
        ("/draft-04/", Draft::Draft4),
        ("/draft-06/", Draft::Draft6),
        ("/draft-07/", Draft::Draft7),
        ("/draft/2019-09/", Draft::Draft201909),
        ("/draft/2020-12/", Draft::Draft202012),
    ];
    drafts.into_iter().find(|(name, _)| address.contains(name)).map(|(_, draft)| draft)
}

fn fault(error: &ValidationError<'_>) -> (String, String) {
    if matches!(error.kind(), ValidationErrorKind::Referencing(_)) {
        let fault =
            format!("a `$ref` may point only within its schema, and nothing is fetched: {error}");
        return (String::new(), fault);
    }
    let fault = format!("the schema is not valid JSON Schema: {}", error.masked_with("the value"));
    (error.instance_path().to_string(), fault)
}
