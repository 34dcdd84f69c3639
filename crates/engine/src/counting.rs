//! How many tokens a prompt has, found without sending it anywhere.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use nearside_contracts::{InteractionMode, Locality, NonEmptyString};
use nearside_planner::locality;
use tokio::sync::mpsc;

use crate::controls::Controls;
use crate::keys::Keys;
use crate::kind::Admitted;
use crate::provider::Attempt;
use crate::routing::Routing;
use crate::shared::Shared;

/// Prose has four bytes to a token, and code and JSON about three. Too many does less harm.
const BYTES_PER_TOKEN: u64 = 3;

/// The length of a request's prompt.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TokenCount {
    /// Its tokens, with those of its tools and its template.
    pub tokens: u64,
    /// The provider that counted them. With none, they are estimated from the request's size.
    pub counted_by: Option<NonEmptyString>,
}

pub(crate) async fn count(shared: &Shared, request: &Admitted) -> TokenCount {
    exact(shared, request).await.unwrap_or_else(|| {
        let bytes = serde_json::to_vec(&*request.request).expect("a request encodes").len();
        TokenCount { tokens: (bytes as u64).div_ceil(BYTES_PER_TOKEN), counted_by: None }
    })
}

/// Asks the provider that would answer, if that works on the device.
async fn exact(shared: &Shared, request: &Admitted) -> Option<TokenCount> {
    let routing = Routing::for_request(shared, request, InteractionMode::Run).await;
    let first = &routing.provider(&routing.plan().selected_provider_id?).provider;
    if locality(&first.descriptor, &routing.query.task.kind, None) != Locality::OnDevice {
        return None;
    }
    let attempt = Attempt {
        request: Arc::clone(&request.request),
        expanded: request.for_providers(),
        inputs: Arc::clone(&request.inputs),
        kind: Arc::clone(&request.state),
        warnings: Arc::default(),
        voice: None,
        keys: Keys::default(),
        controls: Controls::default(),
        deadline: None,
        transfers: None,
        pieces: mpsc::channel(1).0,
    };
    let _in_use = first.in_use();
    let counted = AssertUnwindSafe(async { first.provider.count_tokens(&attempt).await });
    let tokens = counted.catch_unwind().await.ok()??;
    Some(TokenCount { tokens, counted_by: Some(first.id().clone()) })
}
