//! `GET /api/tags`, `POST /api/show` and `GET /api/version`.
//!
//! A name stands for providers and not for a file, so it has no size, family or date.

use axum::response::Response;
use nearside_engine::contracts::{JsonObject, ProviderDescriptor, TaskKind};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::context::Context;
use crate::error::ApiError;
use crate::foreign::fields::{self, required};
use crate::foreign::models::{self, serves};
use crate::foreign::stamps::NO_DATE;
use crate::reply::json;

/// The release of Ollama whose API this follows. Tools refuse a server whose version is low.
const API_VERSION: &str = "0.24.0";
const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Default, Serialize)]
struct Details {
    parent_model: &'static str,
    format: &'static str,
    family: &'static str,
    families: [&'static str; 0],
    parameter_size: &'static str,
    quantization_level: &'static str,
}

/// What any of the providers can do, of all that this API has routes for.
fn capabilities(providers: &[&ProviderDescriptor]) -> Vec<&'static str> {
    let any = |can: fn(&ProviderDescriptor) -> bool| providers.iter().any(|it| can(it));
    let writes = any(|it| serves(it, TaskKind::TextToText) || serves(it, TaskKind::Chat));
    let all = [
        ("completion", writes),
        ("tools", any(|it| it.supports.tools)),
        // `ollama run` answers with a vector from any model that has this.
        ("embedding", !writes && any(|it| serves(it, TaskKind::Embed))),
    ];
    all.into_iter().filter_map(|(name, has)| has.then_some(name)).collect()
}

pub(super) async fn list(context: Context) -> Result<Response, ApiError> {
    #[derive(Serialize)]
    struct List<'a> {
        models: Vec<Model<'a>>,
    }
    #[derive(Serialize)]
    struct Model<'a> {
        name: &'a str,
        model: &'a str,
        modified_at: &'static str,
        size: u64,
        /// Of the name. Clients tell models apart by it.
        digest: String,
        details: Details,
    }
    let mut list = List { models: Vec::new() };
    for name in models::names(&context.shared) {
        if !capabilities(&models::providers(&context.shared, name)?).is_empty() {
            let digest = Sha256::digest(name).iter().map(|byte| format!("{byte:02x}")).collect();
            let details = Details::default();
            list.models.push(Model {
                name,
                model: name,
                modified_at: NO_DATE,
                size: 0,
                digest,
                details,
            });
        }
    }
    Ok(json(&list))
}

pub(super) async fn show(context: Context) -> Result<Response, ApiError> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Request {
        model: Option<String>,
        /// What earlier clients call `model`.
        name: Option<String>,
    }
    #[derive(Default, Serialize)]
    struct Shown {
        modelfile: &'static str,
        parameters: &'static str,
        template: &'static str,
        details: Details,
        model_info: JsonObject,
        capabilities: Vec<&'static str>,
        modified_at: &'static str,
        nearside: &'static str,
    }
    let Request { model, name } = fields::parse(&context.body)?;
    let model = required(model.filter(|model| !model.is_empty()).or(name), "model")?;
    let capabilities = capabilities(&models::providers(&context.shared, &model)?);
    Ok(json(&Shown {
        capabilities,
        modified_at: NO_DATE,
        nearside: OWN_VERSION,
        ..Shown::default()
    }))
}

pub(super) async fn version() -> Response {
    #[derive(Serialize)]
    struct Version {
        version: &'static str,
        nearside: &'static str,
    }
    json(&Version { version: API_VERSION, nearside: OWN_VERSION })
}
