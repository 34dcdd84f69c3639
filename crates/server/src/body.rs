//! Reading a request's body, within the limits on its size and its time.

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::StatusCode;
use futures_util::StreamExt;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::failure::Failure;
use crate::limits::{ALL_BODIES_BYTES, BODY_BYTES, BODY_WAIT, LINGER};

const MARK: &[u8] = "\u{feff}".as_bytes();

/// A body that has not been read to its end.
pub(crate) struct Unread {
    declared_bytes: u64,
    chunks: BodyDataStream,
}

impl Unread {
    pub(crate) fn new(body: Body) -> Self {
        Self { declared_bytes: body.size_hint().lower(), chunks: body.into_data_stream() }
    }

    /// `room` has a permit for each byte that the server can still take. They are taken as the bytes
    /// come, so a client can't use them up by just announcing large bodies.
    pub(crate) async fn read<'a>(
        &mut self,
        room: &'a Semaphore,
    ) -> Result<(Bytes, SemaphorePermit<'a>), Failure> {
        if self.declared_bytes > BODY_BYTES as u64 {
            return Err(too_large());
        }
        let take = |bytes: usize| {
            room.try_acquire_many(bytes as u32).map_err(|_| {
                let limit = ALL_BODIES_BYTES >> 20;
                Failure::busy(format!("the server holds its limit of {limit} MiB of requests"))
            })
        };
        let collect = async {
            let (mut body, mut taken) = (Vec::new(), take(0)?);
            while let Some(chunk) = self.chunks.next().await {
                let chunk = chunk.map_err(|_| Failure::malformed("the body broke off"))?;
                if body.len() + chunk.len() > BODY_BYTES {
                    return Err(too_large());
                }
                taken.merge(take(chunk.len())?);
                body.extend_from_slice(&chunk);
            }
            // A file that was saved on Windows may start with a byte-order mark.
            let start = if body.starts_with(MARK) { MARK.len() } else { 0 };
            Ok((Bytes::from(body).slice(start..), taken))
        };
        timeout(BODY_WAIT, collect).await.unwrap_or_else(|_| {
            let message = format!("the body did not arrive within {} s", BODY_WAIT.as_secs());
            Err(Failure::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", message))
        })
    }

    /// Drops the rest as it comes, while the refusal is on its way.
    pub(crate) fn discard(mut self) {
        let drain = async move { while let Some(Ok(_)) = self.chunks.next().await {} };
        tokio::spawn(timeout(LINGER, drain));
    }
}

fn too_large() -> Failure {
    let message = format!("the body is over the limit of {} MiB", BODY_BYTES >> 20);
    Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "request_too_large", message)
}
