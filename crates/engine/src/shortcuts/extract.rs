//! An answer as a value of the caller's own type.

use nearside_contracts::{ChatInput, ErrorCode, JsonObject, Message, NonEmptyVec, ResponseFormat};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;

use super::Options;
use crate::engine::Engine;
use crate::error::Error;

const INSTRUCTIONS: &str = "Extract the data from the user's text.";

impl Engine {
    /// Reads a `T` out of `text`. The model sees the type's schema, with its names and doc comments.
    ///
    /// ```no_run
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Booking {
    ///     guest: String,
    ///     nights: u8,
    /// }
    ///
    /// # async fn example(engine: nearside_engine::Engine) -> Result<(), nearside_engine::Error> {
    /// let booking: Booking = engine.extract("A room for Ada Byron, please, for 3 nights.").await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// For other work than extracting, such as classifying, say so with [`Options::system`].
    pub async fn extract<T>(&self, text: impl Into<String>) -> Result<T, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        self.options().extract(text).await
    }
}

impl Options {
    /// [`Engine::extract`], with these options.
    pub async fn extract<T>(&self, text: impl Into<String>) -> Result<T, Error>
    where
        T: DeserializeOwned + JsonSchema,
    {
        let instructions = Message::system(self.system.as_deref().unwrap_or(INSTRUCTIONS));
        let chat = ChatInput::new(NonEmptyVec::from([instructions, Message::user(text)]))
            .with_response_format(ResponseFormat::json_schema(schema_of::<T>()));
        let result = self.engine.run(self.chat_request(chat)?).await?;
        // A type can ask for more than its schema says.
        T::deserialize(result.json().expect("an answer under a response format has its JSON"))
            .map_err(|error| {
                let message = format!("the answer fits the schema, but not the type: {error}");
                let mismatch = Error::coded(ErrorCode::OutputMismatch, message).with_source(error);
                mismatch
                    .with_provider(&result.telemetry.provider_used)
                    .with_run(Some(&result.run_id))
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
