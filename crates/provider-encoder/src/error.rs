//! The errors of the store and of the models, in the engine's terms.

use nearside_engine::provider::ProviderError;

pub(crate) fn of_store(error: nearside_models::Error) -> ProviderError {
    ProviderError::unavailable(error.to_string())
        .with_retryable(error.is_retryable())
        .with_source(error)
}

pub(crate) fn of_model(error: nearside_transformer::Error) -> ProviderError {
    if let nearside_transformer::Error::Failed(cause) = &error {
        return ProviderError::internal(format!("the model failed: {cause}"));
    }
    ProviderError::unavailable(error.to_string()).with_retryable(false).with_source(error)
}
