//! A build that can't check an answer against a schema refuses the schema.

use nearside_contracts::JsonObject;
use serde_json::Value;

use crate::cancel::Cancellation;

pub(super) enum Validator {}

impl Validator {
    pub(super) fn new(_: &JsonObject, _: &Cancellation) -> Result<Self, (String, String)> {
        let fault =
            "this program was built without the `structured-output` feature, which schemas need";
        Err((String::new(), fault.to_owned()))
    }

    pub(super) fn mismatch(&self, _: &Value) -> Option<String> {
        match *self {}
    }
}
