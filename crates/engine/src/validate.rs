//! What makes a request invalid, before any provider hears of it.

use nearside_contracts::{
    CloudPolicy, Constraints, PrepareRequest, Privacy, SpeechInput, TaskRequest, ValidationIssue,
};
use nearside_planner::locale;
use serde_json::Value;

use crate::chat::Expectation;
use crate::error::Error;
use crate::shared::Shared;
use crate::{secrets, words};

/// A request with more faults than this gets only the first ones back.
const MAX_ISSUES: usize = 20;

/// A valid request.
pub(crate) struct Admitted {
    pub(crate) request: TaskRequest,
    pub(crate) expectation: Expectation,
}

/// Validating a chat's schemas compiles them, so this returns them for checking the answer.
pub(crate) fn task_request(request: &TaskRequest, shared: &Shared) -> Result<Expectation, Error> {
    request.validate()?;
    let mut issues = Issues::default();
    issues.secrets(serde_json::to_value(request).map(|mut document| {
        // A chat's own members are fixed. The keys in it are those of schemas and arguments, which
        // are content as much as the messages are.
        if let (TaskRequest::Chat(_), Some(chat)) = (request, document.get_mut("chat")) {
            chat.take();
        }
        document
    }));
    if let Some(constraints) = request.constraints() {
        issues.contradictions(constraints);
    }
    if let Some(name) = request.model_profile()
        && name.as_str() != crate::builder::AUTO_PROFILE
        && !shared.profiles.contains_key(name.as_str())
    {
        let known = shared.profiles.keys().map(String::as_str);
        let known: Vec<_> = std::iter::once(crate::builder::AUTO_PROFILE).chain(known).collect();
        let known = known.join(", ");
        issues.add("/modelProfile", format!("there is no such profile; the profiles are {known}"));
    }
    if let TaskRequest::TextToSpeech(request) = request {
        issues.speech(&request.speech, shared.limits.speech_chars);
    }
    let mut expectation = Expectation::default();
    if let TaskRequest::Chat(request) = request {
        expectation = Expectation::new(&request.chat, &mut |path, fault| issues.add(path, fault));
    }
    issues.finish().map(|()| expectation)
}

pub(crate) fn prepare_request(request: &PrepareRequest) -> Result<(), Error> {
    request.validate()?;
    let mut issues = Issues::default();
    issues.secrets(serde_json::to_value(request));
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

#[derive(Default)]
struct Issues(Vec<ValidationIssue>);

impl Issues {
    fn add(&mut self, path: &str, message: impl Into<String>) {
        if self.0.len() < MAX_ISSUES {
            self.0.push(ValidationIssue::new(path, words::non_empty(message)));
        }
    }

    fn finish(self) -> Result<(), Error> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::invalid(self.0)) }
    }

    /// Unknown fields may hold anything at any depth, so this looks at the encoded document.
    fn secrets(&mut self, document: serde_json::Result<Value>) {
        match document {
            Ok(document) => secrets::search(&document, &mut |path| {
                let remedy = "keep it in a credential store and name it by authContextRef";
                self.add(path, format!("this key looks like a secret; {remedy}"));
            }),
            Err(error) => self.add("", error.to_string()),
        }
    }

    fn contradictions(&mut self, constraints: &Constraints) {
        if let (Some(privacy @ Privacy::LocalRequired), Some(cloud @ CloudPolicy::Required))
        | (Some(privacy @ Privacy::CloudRequired), Some(cloud @ CloudPolicy::Forbidden)) =
            (constraints.privacy, constraints.cloud)
        {
            self.add("/constraints", format!("privacy `{privacy}` contradicts cloud `{cloud}`"));
        }
    }

    fn speech(&mut self, speech: &SpeechInput, max_chars: u64) {
        let chars = speech.text.chars().count() as u64;
        if speech.text.trim().is_empty() {
            self.add("/speech/text", "there is only white space to speak");
        } else if chars > max_chars {
            let message = format!("{chars} characters are over the speech limit of {max_chars}");
            self.add("/speech/text", message);
        }
        self.locale("/speech/locale", &speech.locale);
    }

    fn locale(&mut self, path: &str, tag: &str) {
        if !locale::is_well_formed(tag) {
            self.add(path, "this is not a BCP 47 language tag, such as `en` or `de-AT`");
        }
    }
}
