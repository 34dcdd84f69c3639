//! The data in a text, as a value of the caller's own type.

use nearside_contracts::{ErrorCode, FieldEvidence, JsonObject, RunWarning, TaskOutput};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;

use super::Options;
use crate::engine::Engine;
use crate::error::Error;

/// A value that was read out of a text, with the evidence for each of its fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted<T> {
    /// The data, doubtful fields included.
    pub value: T,
    /// One for each leaf, in the type's order.
    pub fields: Vec<FieldEvidence>,
    /// What a person should know about the run, such as that an escalation failed.
    pub warnings: Vec<RunWarning>,
}

impl<T> Extracted<T> {
    /// The evidence for the field at a JSON pointer, such as `/lines/0/price`.
    pub fn field(&self, pointer: &str) -> Option<&FieldEvidence> {
        self.fields.iter().find(|field| field.pointer == pointer)
    }

    /// The fields that a person should check.
    pub fn doubtful(&self) -> impl Iterator<Item = &FieldEvidence> {
        self.fields.iter().filter(|field| field.doubtful)
    }
}

impl Engine {
    /// Reads a `T` out of `text`. The model sees the type's field names and doc comments.
    ///
    /// Every string, number and date is one that the text states. An `Option` is `None` where the
    /// text does not give it, and any other field that it lacks is an error that names the field.
    ///
    /// ```no_run
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Booking {
    ///     guest: String,
    ///     nights: u8,
    ///     phone: Option<String>,
    ///     /// What the guest wants, in one sentence.
    ///     #[schemars(extend("x-free" = true))]
    ///     summary: String,
    /// }
    ///
    /// # async fn example(engine: nearside_engine::Engine) -> Result<(), nearside_engine::Error> {
    /// let booking: Booking = engine.extract("A room for Ada Byron, please, for 3 nights.").await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// Enums and booleans are the model's judgements. [`Options::system`] adds instructions.
    pub async fn extract<T>(&self, text: impl Into<String>) -> Result<T, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        self.options().extract(text).await
    }

    /// Like [`extract`](Self::extract), with each field's passage and confidence. A value that the
    /// text does not bear out stays, and is marked as doubtful.
    pub async fn extract_with_evidence<T>(
        &self,
        text: impl Into<String>,
    ) -> Result<Extracted<T>, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        self.options().extract_with_evidence(text).await
    }
}

impl Options {
    /// [`Engine::extract`], with these options.
    pub async fn extract<T>(&self, text: impl Into<String>) -> Result<T, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        Ok(self.extracted(text.into(), true).await?.value)
    }

    /// [`Engine::extract_with_evidence`], with these options.
    pub async fn extract_with_evidence<T>(
        &self,
        text: impl Into<String>,
    ) -> Result<Extracted<T>, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        self.extracted(text.into(), false).await
    }

    async fn extracted<T>(&self, text: String, is_stated_only: bool) -> Result<Extracted<T>, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        let mut request = self.extract_request(text, schema_of::<T>())?;
        request.extract.stated_only = Some(is_stated_only);
        let result = self.engine.run(request).await?;
        let TaskOutput::Extraction(output) = result.output else {
            unreachable!("an extraction has data for its output");
        };
        // A type can ask for more than its schema says.
        let value = T::deserialize(&output.json).map_err(|error| {
            let message = format!("the answer fits the schema, but not the type: {error}");
            let mismatch = Error::coded(ErrorCode::OutputMismatch, message).with_source(error);
            mismatch.with_provider(&result.telemetry.provider_used).with_run(Some(&result.run_id))
        })?;
        Ok(Extracted {
            value,
            fields: output.fields,
            warnings: result.warnings.unwrap_or_default(),
        })
    }
}

/// The schema of a type, as short as can be and in one piece, since a model has to read it.
pub(super) fn schema_of<T: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object())
}
