//! Unknown members that were meant as constraints.
//!
//! The schema is open, so `"privacy": "local_required"` at the top of a request is valid and means
//! nothing. Running such a request would send it where its author forbade, so it is refused. An
//! application's own data has to pass, which is why the evidence needed grows with the distance
//! from where a constraint could be:
//!
//! | Where | Refused for |
//! |---|---|
//! | In `constraints` | A name that is near a constraint's, or has a word such as `cloud` in it |
//! | In another object of the contract | A name that is a constraint's, or says only that: `localOnly` |
//! | In a message, or deep within an unknown member | Such a name together with a constraint's kind of value |
//! | Anywhere | A value such as `local_required` |

use serde_json::Value;
use strsim::osa_distance;

const LEVELS: [&str; 5] =
    ["localrequired", "localpreferred", "cloudrequired", "cloudallowed", "localonly"];
const SWITCHES: [&str; 12] = [
    "forbidden",
    "allowed",
    "required",
    "never",
    "no",
    "off",
    "false",
    "true",
    "deny",
    "local",
    "private",
    "strict",
];
/// Words that speak of where data goes.
const SIGNALS: [&str; 7] =
    ["privacy", "private", "cloud", "local", "offline", "ondevice", "constraint"];
/// Words that add nothing to a signal.
const FILLERS: [&str; 24] = [
    "allowed",
    "allow",
    "data",
    "disable",
    "enable",
    "first",
    "forbidden",
    "forbid",
    "force",
    "is",
    "keep",
    "level",
    "mode",
    "never",
    "no",
    "only",
    "policy",
    "preferred",
    "prefer",
    "required",
    "require",
    "setting",
    "use",
    "x",
];
/// No name or value that is longer is compared.
const LONGEST: usize = 40;

const PRIVACY: &str = "the member looks like a constraint, and would be ignored here; it belongs in `/constraints/privacy`, \
    as `local_required`, `local_preferred`, `cloud_allowed` or `cloud_required`";
const CLOUD: &str = "the member looks like a constraint, and would be ignored here; it belongs in `/constraints/cloud`, \
    as `forbidden`, `allowed` or `required`";
const TIMEOUT: &str = "the member looks like a constraint, and would be ignored here; it belongs in `/constraints/timeoutMs`";
const CONSTRAINTS: &str = "the member looks like `/constraints`, and would be ignored here; that belongs at the top of the request";
const CONTROL: &str = "the control is required, and would be ignored here; the controls are `/speech/controls/speakingRate`, \
    `/speech/controls/pitch` and, for playback only, `/delivery/playback/volume`";

/// Whether a field that means nothing where it stands seems meant to say where data may go, as
/// `"privacy": "local_required"` or `"allow_cloud": false` do. The engine refuses a request with
/// such a member. Code that makes requests from another format should refuse such a field of that.
pub fn resembles_constraint(name: &str, value: &Value) -> bool {
    advice("", name, value).is_some_and(|advice| advice != TIMEOUT)
}

/// Says where a member of the object at `parent` belongs, if it was meant as a constraint or a
/// required control.
pub(crate) fn advice(parent: &str, name: &str, value: &Value) -> Option<&'static str> {
    let name = letters(name);
    let near = |word: &str, typos| osa_distance(&name, word) <= typos;
    let is_among_constraints = parent == "/constraints";
    let typos = 1 + usize::from(is_among_constraints);
    if parent.starts_with("/messages") {
        within(&name, value)
    } else if near("constraints", 2) {
        Some(CONSTRAINTS)
    } else if near("timeoutms", 1) || (is_among_constraints && name.contains("timeout")) {
        Some(TIMEOUT)
    } else if near("privacy", typos) {
        Some(PRIVACY)
    } else if says_only_that(&name)
        || (is_among_constraints && (near("cloud", typos) || has_signal(&name)))
        || value.as_str().is_some_and(|text| letters(text) == "forbidden")
    {
        Some(advice_for(&name, value))
    } else if (parent.starts_with("/speech") || parent.starts_with("/delivery"))
        && is_required(&name, value)
    {
        Some(CONTROL)
    } else {
        within(&name, value)
    }
}

/// Looks at a value, and at all that it holds.
fn within(name: &str, value: &Value) -> Option<&'static str> {
    let is_switch = match value {
        Value::Object(members) => {
            return members.iter().find_map(|(name, value)| within(&letters(name), value));
        }
        Value::Array(items) => return items.iter().find_map(|item| within(name, item)),
        Value::String(text) => {
            let text = letters(text);
            if LEVELS.iter().any(|level| {
                text.len().abs_diff(level.len()) <= 1 && osa_distance(&text, level) <= 1
            }) {
                return Some(PRIVACY);
            }
            SWITCHES.contains(&text.as_str())
        }
        Value::Bool(_) => true,
        Value::Null | Value::Number(_) => false,
    };
    // `loud` and `could` are a typo away from `cloud`, so a misspelling counts only beside a word.
    let is_misspelt =
        || value.is_string() && ["cloud", "privacy"].iter().any(|it| osa_distance(name, it) <= 1);
    // Applications mark their own data `private` or `local` all the time.
    let is_telling =
        says_only_that(name) && !matches!(name, "private" | "isprivate" | "local" | "islocal");
    (is_switch && (is_telling || is_misspelt())).then(|| advice_for(name, value))
}

fn advice_for(name: &str, value: &Value) -> &'static str {
    let is_policy =
        value.as_str().is_some_and(|text| SWITCHES[..3].contains(&letters(text).as_str()));
    if is_policy || name.contains("cloud") { CLOUD } else { PRIVACY }
}

/// `locale` has `local` in it, and is another word.
fn has_signal(name: &str) -> bool {
    let name = name.replace("locale", "");
    SIGNALS.iter().any(|signal| name.contains(signal))
}

/// Whether the name is made of signals and fillers alone, as `allowCloud` is and `cloudRegion` is not.
fn says_only_that(name: &str) -> bool {
    let mut rest = name;
    while let Some(after) = SIGNALS.iter().chain(&FILLERS).find_map(|word| rest.strip_prefix(word))
    {
        rest = after;
    }
    rest.is_empty() && has_signal(name)
}

fn is_required(name: &str, value: &Value) -> bool {
    match value {
        Value::Object(members) => {
            members.iter().any(|(name, value)| is_required(&letters(name), value))
        }
        Value::String(text) => text == "required" && osa_distance(name, "requirement") <= 2,
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::Array(_) => false,
    }
}

/// The text without case or punctuation. It is empty for a long one.
fn letters(text: &str) -> String {
    let short = if text.len() <= LONGEST { text } else { "" };
    short.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
