//! The names that `model` can have: `auto`, each profile and each provider.

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use axum::http::StatusCode;
use axum::response::Response;
use nearside_engine::Engine;
use nearside_engine::contracts::{NonEmptyString, ProviderDescriptor, TaskKind};
use serde::Serialize;

use crate::context::Context;
use crate::error::{ApiError, quoted};
use crate::reply::json;

pub(super) const AUTO: &str = "auto";

#[derive(Serialize)]
struct Model<'a> {
    id: &'a str,
    object: &'static str,
    created: u64,
    owned_by: &'static str,
}

impl<'a> Model<'a> {
    fn new(id: &'a str) -> Self {
        Self { id, object: "model", created: 0, owned_by: "nearside" }
    }
}

fn names(engine: &Engine) -> impl Iterator<Item = &str> {
    let profiles = engine.profiles().map(|profile| profile.name.as_str());
    [AUTO].into_iter().chain(profiles).chain(engine.descriptors().map(|it| it.id.as_str()))
}

/// A profile hides a provider of the same name.
fn distinct_names(engine: &Engine) -> Vec<&str> {
    let mut seen = std::collections::HashSet::new();
    names(engine).filter(|name| seen.insert(*name)).collect()
}

/// The `modelProfile` that a request's `model` stands for.
pub(super) fn profile(engine: &Engine, model: &str) -> Result<Option<NonEmptyString>, ApiError> {
    if names(engine).any(|name| name == model) {
        return Ok((model != AUTO)
            .then(|| model.parse().expect("no profile or provider has an empty name")));
    }
    let known = distinct_names(engine).join(", ");
    let message = format!("the model `{}` does not exist; the models are: {known}", quoted(model));
    Err(ApiError::new(StatusCode::NOT_FOUND, "model_not_found", message).with_param("model"))
}

/// The first provider of a task whose model has this name, unless a profile or a provider has it.
/// So a client can send back the name that a reply gave.
pub(super) fn provider_of<'a>(
    engine: &'a Engine,
    model: &str,
    kind: TaskKind,
) -> Option<&'a ProviderDescriptor> {
    let is_it = |it: &&ProviderDescriptor| {
        it.model.as_deref() == Some(model) && it.tasks.iter().any(|it| **it == *kind.as_str())
    };
    engine.descriptors().find(is_it).filter(|_| names(engine).all(|name| name != model))
}

/// Like [`profile`], where `model` may also name a model of this task.
pub(super) fn profile_for(
    engine: &Engine,
    model: &str,
    kind: TaskKind,
) -> Result<Option<NonEmptyString>, ApiError> {
    provider_of(engine, model, kind)
        .map_or_else(|| profile(engine, model), |it| Ok(Some(it.id.clone())))
}

pub(super) async fn list(context: Context) -> Response {
    #[derive(Serialize)]
    struct List<'a> {
        object: &'static str,
        data: Vec<Model<'a>>,
    }
    let data = distinct_names(&context.shared.engine).into_iter().map(Model::new).collect();
    json(&List { object: "list", data })
}

pub(super) async fn retrieve(
    id: Result<Path<String>, PathRejection>,
    context: Context,
) -> Result<Response, ApiError> {
    let id = id.map(|Path(id)| id).unwrap_or_default();
    profile(&context.shared.engine, &id).map(|_| json(&Model::new(&id)))
}
