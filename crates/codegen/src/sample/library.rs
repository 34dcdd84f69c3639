//! Values for the keywords that are left to the jsonschema crate, which no plain sample would satisfy.

use serde_json::{Value, json};

use crate::ir::Library;
use crate::schema::{Keyword, normalise};

/// For each `format` that the jsonschema crate asserts: a usual value, and then any that its narrower
/// relatives refuse.
const FORMATS: [(&str, &[&str]); 19] = [
    ("date", &["2024-02-29"]),
    ("date-time", &["2024-02-29T12:30:00Z"]),
    ("duration", &["P1DT2H"]),
    ("email", &["a@example.com"]),
    ("hostname", &["example.com"]),
    ("idn-email", &["a@example.com", "é@example.com"]),
    ("idn-hostname", &["example.com", "é.example"]),
    ("ipv4", &["192.0.2.1"]),
    ("ipv6", &["2001:db8::1"]),
    ("iri", &["https://example.com/a", "https://example.com/é"]),
    ("iri-reference", &["a/b", "é"]),
    ("json-pointer", &["/a/0"]),
    ("regex", &["^a+$"]),
    ("relative-json-pointer", &["1/a"]),
    ("time", &["12:30:00Z"]),
    ("uri", &["https://example.com/a"]),
    ("uri-reference", &["a/b"]),
    ("uri-template", &["/a/{b}"]),
    ("uuid", &["123e4567-e89b-42d3-a456-426614174000"]),
];

/// Whether asserting the `format` can refuse a string.
pub(crate) fn is_known_format(format: &str) -> bool {
    FORMATS.iter().any(|(name, _)| *name == format)
}

/// Candidates that may pass the check, and for a step those that lie between. `bounds` are those that the value has beside it.
pub(super) fn candidates(library: &Library, bounds: &[f64]) -> Vec<Value> {
    let argument = &library.schema[library.keyword.name()];
    if library.keyword == Keyword::AssertedFormat {
        let known = FORMATS.iter().filter(|(name, _)| argument == name);
        return known.flat_map(|(_, values)| values.iter().map(|it| json!(it))).collect();
    }
    let Some(step) = argument.as_f64().filter(|_| library.keyword == Keyword::MultipleOf) else {
        return Vec::new();
    };
    let counts = bounds
        .iter()
        .map(|bound| (bound / step).round())
        .flat_map(|it| [it, it + 1.0, it - 1.0, it + 0.5, it - 0.5]);
    // Rounded to fewer digits than a double has, so that 3 × 0.1 is 0.3.
    let multiples = [1.0, 2.0, 10.0, 0.5]
        .into_iter()
        .chain(counts)
        .map(|count| format!("{:.14e}", count * step));
    multiples
        .filter_map(|text| text.parse::<f64>().ok())
        .filter(|it| it.is_finite())
        .map(|it| normalise(&json!(it)))
        .collect()
}
