//! What makes an extraction invalid.

use nearside_contracts::ExtractInput;

use crate::limits::{Limits, MAX_SCHEMA_BYTES};
use crate::tasks::validator::Validator;
use crate::validation::Issues;

/// The compiled schema, unless an issue was added for it.
pub(super) fn check(
    input: &ExtractInput,
    limits: &Limits,
    issues: &mut Issues,
) -> Option<Validator> {
    let (bytes, limit) = (input.text.len() as u64, limits.extraction_bytes);
    if bytes > limit {
        issues.add(
            "/extract/text",
            format!("the text has {bytes} bytes, which is over the limit of {limit}"),
        );
    }
    if serde_json::to_vec(&input.schema).expect("JSON encodes").len() > MAX_SCHEMA_BYTES {
        let fault = format!("the schema is over the limit of {} MiB", MAX_SCHEMA_BYTES >> 20);
        issues.add("/extract/schema", fault);
        return None;
    }
    let validator = Validator::new(&input.schema, &issues.cancellation)
        .map_err(|(pointer, fault)| issues.add(&format!("/extract/schema{pointer}"), fault))
        .ok()?;
    for (index, example) in input.examples.iter().flatten().enumerate() {
        if let Some(mismatch) = validator.mismatch(&example.json) {
            let fault = format!("the example does not fit the schema: {mismatch}");
            issues.add(&format!("/extract/examples/{index}/json"), fault);
        }
    }
    Some(validator)
}
