//! A pointer to a provider is a provider, so that one can be chosen at run time, or kept and shared.

use std::sync::Arc;

use nearside_contracts::ProviderDynamicCapabilities;

use super::{
    Attempt, Check, Completion, Declaration, Download, Preparation, Provider, ProviderError,
    Target, async_trait,
};

macro_rules! forward {
    ($pointer:ident) => {
        #[async_trait]
        impl<P: Provider + ?Sized> Provider for $pointer<P> {
            fn declare(&self) -> Declaration {
                P::declare(self)
            }

            async fn check(&self, check: &Check) -> ProviderDynamicCapabilities {
                P::check(self, check).await
            }

            async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
                P::execute(self, attempt).await
            }

            async fn download(&self, target: &Target) -> Option<Download> {
                P::download(self, target).await
            }

            async fn prepare(&self, preparation: &Preparation) -> Result<(), ProviderError> {
                P::prepare(self, preparation).await
            }

            async fn verify(&self, target: &Target) -> Result<(), ProviderError> {
                P::verify(self, target).await
            }

            async fn unload(&self) {
                P::unload(self).await;
            }

            async fn close(&self) {
                P::close(self).await;
            }
        }
    };
}

forward!(Box);
forward!(Arc);
