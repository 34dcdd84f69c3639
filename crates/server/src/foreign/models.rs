//! The names that `model` can have: `auto`, each profile, each provider and each alias.

use std::collections::HashSet;

use axum::http::StatusCode;
use nearside_engine::Engine;
use nearside_engine::contracts::{NonEmptyString, ProviderDescriptor, TaskKind};

use crate::context::Shared;
use crate::error::{ApiError, quoted};

pub(crate) const AUTO: &str = "auto";
/// Ollama's clients add it to a name that has no tag.
const DEFAULT_TAG: &str = ":latest";

fn own(engine: &Engine) -> impl Iterator<Item = &str> {
    let profiles = engine.profiles().map(|profile| profile.name.as_str());
    [AUTO].into_iter().chain(profiles).chain(engine.descriptors().map(|it| it.id.as_str()))
}

/// Those that are no alias. A profile hides a provider of the same name.
pub(crate) fn own_names(engine: &Engine) -> Vec<&str> {
    let mut seen = HashSet::new();
    own(engine).filter(|name| seen.insert(*name)).collect()
}

/// All that can be listed.
pub(crate) fn names(shared: &Shared) -> Vec<&str> {
    own_names(&shared.engine).into_iter().chain(shared.aliases.names()).collect()
}

/// The profile or provider that is meant, as far as that takes no pattern.
fn exact<'a>(shared: &'a Shared, model: &str) -> Option<&'a str> {
    let find = |model: &str| {
        own(&shared.engine).find(|name| *name == model).or_else(|| shared.aliases.exact(model))
    };
    find(model).or_else(|| find(model.strip_suffix(DEFAULT_TAG)?))
}

/// The `modelProfile` that a request's `model` stands for.
pub(crate) fn profile(shared: &Shared, model: &str) -> Result<Option<NonEmptyString>, ApiError> {
    if let Some(name) = exact(shared, model).or_else(|| shared.aliases.matching(model)) {
        return Ok(
            (name != AUTO).then(|| name.parse().expect("no profile or provider has an empty name"))
        );
    }
    let message = format!(
        "the model `{}` does not exist; the models are: {}. The server's operator can add a name \
         with `--alias NAME=auto`",
        quoted(model),
        names(shared).join(", ")
    );
    Err(ApiError::new(StatusCode::NOT_FOUND, "model_not_found", message).with_param("model"))
}

/// The providers that `model` stands for.
pub(crate) fn providers<'a>(
    shared: &'a Shared,
    model: &str,
) -> Result<Vec<&'a ProviderDescriptor>, ApiError> {
    let all = shared.engine.descriptors();
    let Some(name) = profile(shared, model)? else { return Ok(all.collect()) };
    Ok(match shared.engine.profiles().find(|profile| profile.name == name) {
        Some(profile) => all.filter(|it| profile.target_ids.contains(&it.id)).collect(),
        None => all.filter(|it| it.id == name).collect(),
    })
}

pub(crate) fn serves(provider: &ProviderDescriptor, kind: TaskKind) -> bool {
    provider.tasks.iter().any(|task| **task == *kind.as_str())
}

/// The first provider of a task whose model has this name, unless a profile, a provider or an alias has
/// it. So a client can send back the name that a reply gave.
pub(crate) fn provider_of<'a>(
    shared: &'a Shared,
    model: &str,
    kind: TaskKind,
) -> Option<&'a ProviderDescriptor> {
    let is_it = |it: &&ProviderDescriptor| it.model.as_deref() == Some(model) && serves(it, kind);
    shared.engine.descriptors().find(is_it).filter(|_| exact(shared, model).is_none())
}

/// Like [`profile`], where `model` may also name a model of this task.
pub(crate) fn profile_for(
    shared: &Shared,
    model: &str,
    kind: TaskKind,
) -> Result<Option<NonEmptyString>, ApiError> {
    provider_of(shared, model, kind)
        .map_or_else(|| profile(shared, model), |it| Ok(Some(it.id.clone())))
}
