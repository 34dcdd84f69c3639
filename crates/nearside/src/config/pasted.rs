//! Finding a key that was pasted into the file, before any other error can quote it.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::error::SpannedError;

const ADVICE: &str = "the value looks like a key, and keys don't belong in this file. Put it \
                      in an environment variable, and name that: `api_key_env = \"MY_KEY\"` for a \
                      provider, or `{ env = \"MY_KEY\" }` for a header or in an auth context";

/// Names under which people expect to write a key, in lower case and without separators.
const KEY_NAMES: &[&str] =
    &["apikey", "key", "token", "apitoken", "accesstoken", "secret", "password", "authorization"];

/// The settings that say where a key is kept, and so invite the key itself.
const KEY_SOURCES: &[&str] = &["api_key_env", "api_key_keyring", "env", "keyring"];

pub(super) fn refuse(root: &DeTable<'_>) -> Result<(), SpannedError> {
    root.iter().try_for_each(|(name, value)| search(value, name.get_ref(), &[]))
}

fn search(value: &Spanned<DeValue<'_>>, name: &str, parents: &[&str]) -> Result<(), SpannedError> {
    match value.get_ref() {
        DeValue::String(text) if is_key(text, name, parents) => {
            Err(SpannedError::new(value.span(), ADVICE))
        }
        // The error for a wrong type would quote the number.
        DeValue::Integer(_) | DeValue::Float(_)
            if KEY_SOURCES.contains(&name) && !parents.contains(&"body") =>
        {
            Err(SpannedError::new(value.span(), ADVICE))
        }
        DeValue::Table(table) => {
            let parents = [parents, &[name]].concat();
            table.iter().try_for_each(|(name, value)| search(value, name.get_ref(), &parents))
        }
        DeValue::Array(items) => items.iter().try_for_each(|item| search(item, name, parents)),
        DeValue::String(_)
        | DeValue::Integer(_)
        | DeValue::Float(_)
        | DeValue::Boolean(_)
        | DeValue::Datetime(_) => Ok(()),
    }
}

fn is_key(text: &str, name: &str, parents: &[&str]) -> bool {
    if parents == ["profiles"] || parents == ["aliases"] && !text.starts_with("sk-") {
        return false;
    }
    let plain_name = name.to_lowercase().replace(['_', '-'], "");
    let is_source = KEY_SOURCES.contains(&name);
    // Slovak voices have names such as `sk-SK-…`.
    let is_voice = parents.last() == Some(&"voices");
    // Such as `X-Api-Key`, `Helicone-Auth` and `Proxy-Authorization`.
    let is_secret_header = parents.last() == Some(&"headers")
        && KEY_NAMES.iter().chain(&["auth", "cookie"]).any(|word| plain_name.ends_with(word));
    KEY_NAMES.contains(&plain_name.as_str())
        || is_secret_header
        || (parents.first() == Some(&"auth") && !is_source)
        || (text.starts_with("sk-") && text.len() >= 20 && !is_voice)
        || (is_source && text.split(['_', '-', '/', '.']).any(is_random))
}

/// Whether a word is too long, and too mixed, for a person to have chosen it.
fn is_random(word: &str) -> bool {
    word.len() >= 20
        && word.contains(|letter: char| letter.is_ascii_lowercase())
        && word.contains(|digit: char| digit.is_ascii_digit())
}
