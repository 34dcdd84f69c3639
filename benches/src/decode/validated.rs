//! The jsonschema crate followed by serde, in each way that might be its fastest.

use anyhow::{Result, ensure};
use jsonschema::json::JsonText;
use jsonschema::{Registry, Validator};
use nearside::contracts::Contract;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Validators that are compiled into the program.
pub(super) mod compiled {
    #[jsonschema::validator(
        path = "../schemas/task-request.schema.json",
        resources = {
            "https://schemas.nearside.invalid/1.0/media-input.schema.json" =>
                { path = "../schemas/media-input.schema.json" },
            "https://schemas.nearside.invalid/1.0/provider-descriptor.schema.json" =>
                { path = "../schemas/provider-descriptor.schema.json" },
            "https://schemas.nearside.invalid/1.0/provider-dynamic-capabilities.schema.json" =>
                { path = "../schemas/provider-dynamic-capabilities.schema.json" },
            "https://schemas.nearside.invalid/1.0/task-result.schema.json" =>
                { schema = r#"{ "$defs": { "nonNegative": true } }"# },
        },
        methods = { is_valid = true, validate = false, iter_errors = false, evaluate = false }
    )]
    pub(crate) struct Request;

    #[jsonschema::validator(
        path = "../schemas/provider-dynamic-capabilities.schema.json",
        methods = { is_valid = true, validate = false, iter_errors = false, evaluate = false }
    )]
    pub(crate) struct Capabilities;
}

pub(super) struct Validators {
    compiled: fn(&Value) -> bool,
    of_text: Validator<JsonText>,
}

impl Validators {
    pub(super) fn new<T: Contract>(compiled: fn(&Value) -> bool) -> Result<Self> {
        let mut registry = Registry::new();
        for schema in nearside::contracts::schemas::ALL {
            let uri = format!("https://schemas.nearside.invalid/1.0/{}.schema.json", schema.name);
            registry = registry.add(uri, serde_json::from_str::<Value>(schema.text)?)?;
        }
        let registry = registry.prepare()?;
        let options = jsonschema::options_for::<JsonText>().with_registry(&registry);
        Ok(Self { compiled, of_text: options.build(&serde_json::from_str(T::SCHEMA)?)? })
    }

    /// Parses once, into a tree whose strings then move into the types.
    pub(super) fn through_tree<T: DeserializeOwned>(&self, json: &str) -> Result<T> {
        let tree = serde_json::from_str(json)?;
        ensure!((self.compiled)(&tree), "the document is invalid");
        Ok(serde_json::from_value(tree)?)
    }

    /// Validates the text where it lies, then parses it into the types.
    pub(super) fn in_place<T: DeserializeOwned>(&self, json: &str) -> Result<T> {
        let document = JsonText::parse(json.as_bytes())?;
        ensure!(self.of_text.is_valid(document.root()), "the document is invalid");
        Ok(serde_json::from_str(json)?)
    }
}
