//! What makes a request invalid, before any provider hears of it.

use nearside_contracts::{
    Constraints, InteractionMode, PrepareRequest, RouteTask, TaskRequest, ValidationIssue,
    non_empty,
};
use nearside_planner::{Query, contradict, locale};
use serde_json::Value;

use crate::cancel::Cancellation;
use crate::error::Error;
use crate::shared::{AUTO_PROFILE, Shared};
use crate::{misplaced, secrets, strings};

/// A request with more faults than this gets only the first ones back.
const MAX_ISSUES: usize = 20;

/// The faults of a request by the rules that all kinds share. It fails if it breaks its schema.
pub(crate) fn task_request(request: &TaskRequest, shared: &Shared) -> Result<Issues, Error> {
    request.validate()?;
    let mut issues = Issues::default();
    // The keys that the contract names are no secrets, and those within a chat are content.
    for member in request.unknown_members() {
        issues.secrets(&member.parent, member.name, member.value);
        if let Some(advice) = misplaced::advice(&member.parent, member.name, member.value) {
            issues.add(&member.pointer(), advice);
        }
    }
    for tag in
        request.telemetry().and_then(|it| it.tags.as_ref()).into_iter().flat_map(|it| it.keys())
    {
        issues.secrets("/telemetry/tags", tag, &Value::Null);
    }
    if let Some(constraints) = request.constraints() {
        issues.contradictions(constraints, &shared.floor);
    }
    if let Some(name) = request.model_profile()
        && name.as_str() != AUTO_PROFILE
        && shared.profile(name).is_none()
    {
        let known = shared.profiles.keys().map(String::as_str);
        let known: Vec<_> = std::iter::once(AUTO_PROFILE).chain(known).collect();
        let known = known.join(", ");
        issues.add("/modelProfile", format!("no profile has this name; the profiles are {known}"));
    }
    Ok(issues)
}

pub(crate) fn prepare_request(request: &PrepareRequest) -> Result<(), Error> {
    request.validate()?;
    let mut issues = Issues::default();
    let of_voice = request.voice.as_ref().map(|voice| ("/voice", &voice.extra));
    for (parent, extra) in [("", &request.extra)].into_iter().chain(of_voice) {
        extra.iter().for_each(|(key, value)| issues.secrets(parent, key, value));
    }
    if let Some(tag) = &request.locale {
        issues.locale("/locale", tag);
    }
    issues.finish()
}

pub(crate) fn locale(tag: &str) -> Result<(), Error> {
    let mut issues = Issues::default();
    issues.locale("/locale", tag);
    issues.finish()
}

/// Says how the constraints contradict each other, if they do.
pub(crate) fn contradiction(constraints: &Constraints) -> Option<String> {
    let (privacy, cloud) = (constraints.privacy?, constraints.cloud?);
    contradict(Some(privacy), Some(cloud))
        .then(|| format!("privacy `{privacy}` contradicts cloud `{cloud}`"))
}

/// Names the floor, if the constraints demand its opposite.
pub(crate) fn opposed(constraints: &Constraints, floor: &Constraints) -> Option<String> {
    if floor.privacy.is_none() && floor.cloud.is_none() {
        return None;
    }
    let mut query = Query::new(RouteTask::new(non_empty!("any")), InteractionMode::Run);
    (query.constraints.privacy, query.constraints.cloud) = (constraints.privacy, constraints.cloud);
    (!query.apply_floor(floor)).then(|| query.configured().join(" "))
}

/// The faults of one request, each at a JSON pointer.
#[derive(Default)]
pub(crate) struct Issues {
    found: Vec<ValidationIssue>,
    /// Cancelled once nobody waits for the verdict.
    pub(crate) cancellation: Cancellation,
}

impl Issues {
    pub(crate) fn add(&mut self, path: &str, message: impl Into<String>) {
        if self.found.len() < MAX_ISSUES {
            self.found.push(ValidationIssue::new(path, strings::non_empty(message)));
        }
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        if self.found.is_empty() { Ok(()) } else { Err(Error::invalid(self.found)) }
    }

    fn secrets(&mut self, parent: &str, key: &str, value: &Value) {
        secrets::search(parent, key, value, &mut |path| {
            let remedy = "keep it in a credential store and name it by authContextRef";
            self.add(path, format!("the key looks like a secret; {remedy}"));
        });
    }

    fn contradictions(&mut self, constraints: &Constraints, floor: &Constraints) {
        if let Some(contradiction) = contradiction(constraints) {
            self.add("/constraints", contradiction);
        } else if let Some(floor) = opposed(constraints, floor) {
            self.add("/constraints", format!("a request can't undo what is configured: {floor}"));
        }
    }

    pub(crate) fn locale(&mut self, path: &str, tag: &str) {
        if !locale::is_well_formed(tag) {
            self.add(path, "the locale is not a BCP 47 language tag, such as `en` or `de-AT`");
        }
    }
}
