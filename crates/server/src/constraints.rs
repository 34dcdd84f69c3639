//! The constraints that a request gives in its headers.

use axum::http::request::Parts;
use nearside_engine::contracts::Constraints;
use nearside_engine::resembles_constraint;
use nearside_planner::tightened;
use serde_json::Value;

use crate::error::{ApiError, parse};

const PRIVACY: &str = "x-nearside-privacy";
const CLOUD: &str = "x-nearside-cloud";
const TIMEOUT: &str = "x-nearside-timeout-ms";

/// Reads the headers, and refuses any header or query that seems meant as one of them: a typo
/// must not send a prompt to the cloud.
pub(crate) fn of(request: &Parts) -> Result<Option<Constraints>, ApiError> {
    let mut all = None;
    for (name, value) in &request.headers {
        let (name, mut given) = (name.as_str(), Constraints::new());
        let text = || value.to_str().unwrap_or_default().trim();
        match name {
            PRIVACY => {
                let levels =
                    "`local_required`, `local_preferred`, `cloud_allowed` or `cloud_required`";
                given.privacy = Some(parse(name, text(), levels)?);
            }
            CLOUD => {
                given.cloud = Some(parse(name, text(), "`forbidden`, `allowed` or `required`")?)
            }
            TIMEOUT => given.timeout_ms = Some(parse(name, text(), "a whole number above 0")?),
            _ if name.contains("nearside") || is_privacy_level(text()) => {
                return Err(misplaced(name));
            }
            _ => continue,
        }
        all = Some(join(all, &given)?);
    }
    for (name, value) in url::form_urlencoded::parse(request.uri.query().unwrap_or("").as_bytes()) {
        if resembles_constraint(&name, &value.as_ref().into()) {
            return Err(misplaced(&name));
        }
    }
    Ok(all)
}

/// Constraints that were given twice both hold.
pub(crate) fn join(own: Option<Constraints>, more: &Constraints) -> Result<Constraints, ApiError> {
    let Some(own) = own else { return Ok(more.clone()) };
    tightened(&own, more)
        .ok_or_else(|| ApiError::invalid(PRIVACY, "contradicts the request's other constraints"))
}

/// The refusal of a field that would be ignored, and seems to say where the data may go.
pub(crate) fn misplaced(name: &str) -> ApiError {
    let advice = format!(
        "looks like a constraint, and would be ignored; the headers for those are \
         `{PRIVACY}`, `{CLOUD}` and `{TIMEOUT}`"
    );
    ApiError::invalid(name, advice)
}

/// Other people's headers have all sorts of names, so only a value such as `local_required` tells.
fn is_privacy_level(text: &str) -> bool {
    text.get(..5).is_some_and(|start| start.eq_ignore_ascii_case("local"))
        && resembles_constraint("header", &Value::from(text))
}
