//! The search for keys that look like credentials, which have no place in a request.

use std::fmt::Write as _;

use serde_json::Value;

/// A key names a secret if one of these ends where a word of the key does.
const NAMES: [&str; 4] = ["apikey", "authorization", "password", "secret"];
/// What may follow such a name within one word, as in `secrets` or `SECRETKEY`.
const ENDINGS: [&str; 9] = ["", "s", "accesskey", "hash", "header", "id", "key", "token", "value"];
/// The kinds of token that open no door.
const HARMLESS_TOKENS: [&str; 8] =
    ["bos", "continuation", "eos", "next", "pad", "page", "stop", "sync"];

/// Words that make a key about a model's tokens, wherever they stand, as in `cost_per_token`.
const MEASURES: [&str; 5] = ["cost", "each", "latency", "per", "price"];
/// Words that do so just before `token`. Unlike those above, they end many other words.
const MODEL_TOKENS: [&str; 12] =
    ["cls", "end", "first", "inter", "last", "mask", "max", "min", "output", "sep", "start", "unk"];

/// Reports the JSON pointer of each such key in a member of the object at `parent`, the member's own
/// included. It does not look beneath one.
pub(crate) fn search(parent: &str, key: &str, value: &Value, found: &mut dyn FnMut(&str)) {
    member(key, value, &mut parent.to_owned(), found);
}

fn member(key: &str, value: &Value, path: &mut String, found: &mut dyn FnMut(&str)) {
    let parent = path.len();
    path.push('/');
    for character in key.chars() {
        match character {
            '~' => path.push_str("~0"),
            '/' => path.push_str("~1"),
            _ => path.push(character),
        }
    }
    if looks_secret(key) {
        found(path);
    } else {
        descend(value, path, found);
    }
    path.truncate(parent);
}

fn descend(value: &Value, path: &mut String, found: &mut dyn FnMut(&str)) {
    let parent = path.len();
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| member(key, value, path, found))
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                let _ = write!(path, "/{index}");
                descend(item, path, found);
                path.truncate(parent);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
    }
}

fn looks_secret(key: &str) -> bool {
    let (mut letters, mut is_mentioned, mut is_api, mut is_key) =
        (String::new(), false, false, false);
    let (mut word_start, mut is_measure, mut harmless_before) = (0, false, None);
    for (at, byte) in key.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_alphabetic()) {
        letters.push(byte.to_ascii_lowercase().into());
        if ends_word(&key.as_bytes()[at..]) {
            let word = &letters[std::mem::replace(&mut word_start, letters.len())..];
            is_measure |= MEASURES.contains(&word);
            if MODEL_TOKENS.contains(&word) {
                harmless_before = Some(letters.len());
            }
            is_api |= word == "api";
            is_key |= matches!(word, "key" | "keys");
            let mut stems = ENDINGS.iter().filter_map(|ending| letters.strip_suffix(ending));
            is_mentioned |= stems.any(|stem| NAMES.iter().any(|name| stem.ends_with(name)));
        }
    }
    let token =
        letters.strip_suffix("token").filter(|_| !key.ends_with(|it: char| it.is_ascii_digit()));
    let token = token.filter(|kind| !is_measure && harmless_before != Some(kind.len()));
    is_mentioned
        || (is_api && is_key)
        || token
            .is_some_and(|kind| !HARMLESS_TOKENS.iter().any(|harmless| kind.ends_with(harmless)))
}

/// Whether the first of these bytes, a letter, is the last of a word: as `i` in `api_key` and
/// `apiKey`, or `I` in `APIKey`.
fn ends_word(bytes: &[u8]) -> bool {
    match bytes {
        [_, next, ..] if !next.is_ascii_alphabetic() => true,
        [this, next, rest @ ..] => {
            next.is_ascii_uppercase()
                && (this.is_ascii_lowercase() || rest.first().is_some_and(u8::is_ascii_lowercase))
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::looks_secret;

    #[test]
    fn a_secret_is_told_from_a_word_that_only_contains_one() {
        let secrets = "apiKey APIKEY X-API-Key OPENAI_API_KEY apiAccessKey key_for_api Authorization \
            Pass-Word dbpassword password2 passwordHash clientSecrets clientsecret SECRETKEY \
            awssecretaccesskey mySecretValue token hfToken access_token accesstoken \
            developerToken admin_token backendToken one_time_token per_user_api_key";
        let others = "secretary Secretariat secretion passwordless capitalKeyword rapidKeys keyboard \
            tokenizer maxOutputTokens pageToken next_page_token eos_token 秘密 \
            cost_per_token pricePer1kToken time_to_first_token max_token unk_token";
        for key in secrets.split(' ') {
            assert!(looks_secret(key), "{key}");
        }
        for key in others.split(' ') {
            assert!(!looks_secret(key), "{key}");
        }
    }
}
