//! Talking to a server: where requests go, what they carry, and what a failure means.

mod base_url;
mod body;
mod headers;
mod refusal;
mod reply;
mod report;
mod server;
mod session;
mod wait;

pub(crate) use base_url::{BaseUrl, Endpoint};
pub(crate) use body::Body;
pub(crate) use headers::Headers;
pub(crate) use refusal::Refusal;
pub(crate) use reply::Reply;
pub(crate) use report::Scalar;
pub(crate) use server::{Manners, Server};
pub(crate) use session::Session;
pub(crate) use wait::before;
