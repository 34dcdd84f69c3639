//! What every request passes before its route, and every reply after it.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::header::EXPECT;
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::Semaphore;

use crate::access::{self, Access};
use crate::body::Unread;
use crate::call::Received;
use crate::constraints;
use crate::failure::Failure;
use crate::limits::ALL_BODIES_BYTES;
use crate::log::{Record, Sink};
use crate::native::{HEALTH, PREFIX};

pub(crate) struct Front {
    access: Access,
    log: Option<Sink>,
    room_for_bodies: Semaphore,
}

/// Who answered a request, and where.
const PROVIDER: &str = "x-nearside-provider";
const LOCALITY: &str = "x-nearside-locality";

impl Front {
    pub(crate) fn new(access: Access, log: Option<Sink>) -> Self {
        Self { access, log, room_for_bodies: Semaphore::new(ALL_BODIES_BYTES) }
    }
}

pub(crate) async fn handle(
    State(front): State<Arc<Front>>,
    request: Request,
    next: Next,
) -> Response {
    let (head, body) = request.into_parts();
    let route = head.extensions.get::<MatchedPath>().cloned();
    let record = Record::new(front.log.clone(), head.method.clone(), route);
    let is_native = head.uri.path().starts_with(PREFIX);
    // Such a client sends no body until it is read, so there is none to get out of the way.
    let is_waiting = head.headers.contains_key(EXPECT);

    let (mut body, mut origin) = (Unread::new(body), None);
    let passed = pass(&front, head, &mut body, &mut origin, &record, next).await;
    let mut reply = passed.unwrap_or_else(|failure| {
        if !is_waiting {
            body.discard();
        }
        failure.into_response()
    });
    if let Some(failure) = reply.extensions_mut().remove::<Failure>() {
        record.failed(&failure);
        *reply.body_mut() =
            if is_native { failure.native_body() } else { failure.openai_body() }.into();
    }
    if let Some((provider_id, locality)) = record.replied(reply.status()) {
        reply.headers_mut().insert(PROVIDER, header_text(&provider_id));
        reply.headers_mut().insert(LOCALITY, HeaderValue::from_static(locality.as_str()));
    }
    if let Some(origin) = origin {
        access::share(reply.headers_mut(), origin);
    }
    reply
}

/// Hands the request to its route, if it belongs. `origin` is set for an allowed web page.
async fn pass(
    front: &Front,
    mut head: Parts,
    body: &mut Unread,
    origin: &mut Option<HeaderValue>,
    record: &Arc<Record>,
    next: Next,
) -> Result<Response, Failure> {
    front.access.check_host(&head)?;
    *origin = front.access.check_origin(&head.headers)?;
    if origin.is_some() && head.method == Method::OPTIONS {
        return Ok(access::preflight(&head.headers));
    }
    if head.uri.path() != HEALTH {
        front.access.check_key(&head.headers)?;
    }
    let constraints = constraints::of(&head)?;
    let (body, _room) = body.read(&front.room_for_bodies).await?;
    head.extensions.insert(Received { body, constraints, record: Arc::clone(record) });
    Ok(next.run(Request::from_parts(head, Body::empty())).await)
}

/// Any text as a header's value, with what is not plain ASCII percent-encoded.
pub(crate) fn header_text(text: &str) -> HeaderValue {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');
    let encoded = percent_encoding::utf8_percent_encode(text, ESCAPED).to_string();
    HeaderValue::try_from(encoded).unwrap_or(HeaderValue::from_static(""))
}
