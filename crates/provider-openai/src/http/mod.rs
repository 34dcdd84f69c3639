//! Talking to a server: where requests go, what they carry, and what a failure means.

mod base_url;
mod body;
mod error_body;
mod error_reply;
mod headers;
mod proxy;
mod reply;
mod send;
mod server;
mod session;
mod wait;

pub(crate) use base_url::{BaseUrl, Endpoint};
pub(crate) use body::Body;
pub(crate) use error_body::Scalar;
pub(crate) use error_reply::ErrorReply;
pub(crate) use headers::Headers;
pub(crate) use proxy::Proxy;
pub(crate) use reply::Reply;
pub(crate) use server::{Server, ServerOptions};
pub(crate) use session::Session;
pub(crate) use wait::before;
