//! `GET /v1/models`. Anthropic's API has that route too, so an entry has the members of both.

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::response::Response;
use serde::Serialize;

use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::models;
use crate::foreign::stamps::NO_DATE;
use crate::reply::json;

#[derive(Serialize)]
struct Model<'a> {
    id: &'a str,
    object: &'static str,
    created: u64,
    owned_by: &'static str,
    /// This and the rest are Anthropic's.
    #[serde(rename = "type")]
    kind: &'static str,
    display_name: &'a str,
    created_at: &'static str,
    lifecycle: &'static str,
}

impl<'a> Model<'a> {
    fn new(id: &'a str) -> Self {
        Self {
            id,
            object: "model",
            created: 0,
            owned_by: "nearside",
            kind: "model",
            display_name: id,
            created_at: NO_DATE,
            lifecycle: "active",
        }
    }
}

pub(super) async fn list(context: Context) -> Response {
    #[derive(Serialize)]
    struct List<'a> {
        object: &'static str,
        data: Vec<Model<'a>>,
        has_more: bool,
        first_id: Option<&'a str>,
        last_id: Option<&'a str>,
    }
    let names = models::names(&context.shared);
    let (first_id, last_id) = (names.first().copied(), names.last().copied());
    let data = names.into_iter().map(Model::new).collect();
    json(&List { object: "list", data, has_more: false, first_id, last_id })
}

pub(super) async fn retrieve(
    id: Result<Path<String>, PathRejection>,
    context: Context,
) -> Result<Response, ApiError> {
    let id = id.map(|Path(id)| id).unwrap_or_default();
    models::profile(&context.shared, &id).map(|_| json(&Model::new(&id)))
}
