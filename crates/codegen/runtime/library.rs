//! Keywords that have no Rust shape, checked by the jsonschema crate.

use std::sync::OnceLock;

use super::{DecodeError, Result};

pub(crate) struct Library {
    schema: &'static str,
    compiled: OnceLock<jsonschema::Validator>,
}

impl Library {
    pub(crate) const fn new(schema: &'static str) -> Self {
        Self { schema, compiled: OnceLock::new() }
    }

    pub(crate) fn check(&self, value: &impl serde::Serialize) -> Result<()> {
        let validator = self.compiled.get_or_init(|| {
            let schema =
                serde_json::from_str(self.schema).expect("the generator writes a schema as JSON");
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            options.build(&schema).expect("the generator has compiled it")
        });
        let json = serde_json::to_value(value).map_err(|it| DecodeError::new(it.to_string()))?;
        validator.validate(&json).map_err(|error| {
            let pointer = error.instance_path().to_string();
            let segments = pointer.split('/').skip(1).collect::<Vec<_>>().into_iter().rev();
            let keys = segments.map(|segment| segment.replace("~1", "/").replace("~0", "~"));
            keys.fold(DecodeError::new(error.masked().to_string()), DecodeError::within)
        })
    }
}

/// A `&'static Library` that belongs to the place where this is written.
macro_rules! library {
    ($schema:literal) => {{
        static COMPILED: rt::Library = rt::Library::new($schema);
        &COMPILED
    }};
}

pub(crate) use library;
