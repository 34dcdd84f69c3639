//! What makes a request invalid, before any provider hears of it.

use std::fmt::Write as _;

use nearside_contracts::{
    CloudPolicy, Constraints, PrepareRequest, Privacy, SpeechInput, TaskRequest, ValidationIssue,
};
use nearside_planner::locale;
use serde_json::Value;

use crate::error::Error;
use crate::shared::Shared;
use crate::words;

/// A request with more faults than this gets only the first ones back.
const MAX_ISSUES: usize = 20;

pub(crate) fn task_request(request: &TaskRequest, shared: &Shared) -> Result<(), Error> {
    request.validate()?;
    let mut issues = Issues::default();
    issues.secrets(serde_json::to_value(request));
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
    issues.finish()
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
            Ok(document) => self.secrets_in(&document, &mut String::new()),
            Err(error) => self.add("", error.to_string()),
        }
    }

    fn secrets_in(&mut self, value: &Value, path: &mut String) {
        let parent = path.len();
        match value {
            Value::Object(fields) => {
                for (key, value) in fields {
                    path.push('/');
                    for character in key.chars() {
                        match character {
                            '~' => path.push_str("~0"),
                            '/' => path.push_str("~1"),
                            _ => path.push(character),
                        }
                    }
                    if looks_secret(key) {
                        let remedy = "keep it in a credential store and name it by authContextRef";
                        self.add(path, format!("this key looks like a secret; {remedy}"));
                    } else {
                        self.secrets_in(value, path);
                    }
                    path.truncate(parent);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    let _ = write!(path, "/{index}");
                    self.secrets_in(item, path);
                    path.truncate(parent);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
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

fn looks_secret(key: &str) -> bool {
    let mut key = key.to_lowercase();
    key.retain(|it| it.is_ascii_alphanumeric());
    // Keys are short, and `str::contains` takes longer to prepare than this does to search.
    let has = |word: &str| key.as_bytes().windows(word.len()).any(|part| part == word.as_bytes());
    ["authorization", "password", "secret"].into_iter().any(has)
        || (has("api") && has("key"))
        || key.ends_with("token")
}
