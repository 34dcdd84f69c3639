//! Why each candidate has its rank.

use nearside_contracts::{NonEmptyString, ProviderType};

use crate::assessment::{Assessment, HealthIssue};
use crate::criteria::Criteria;
use crate::offer::ProviderView;
use crate::rank::{Key, ranked};

/// A candidate, and the reason for its rank.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The candidate.
    pub provider_id: NonEmptyString,
    /// One sentence for people: what put it behind the candidate before it, or the first ahead of the second.
    pub reason: String,
}

pub(crate) fn standings<'a>(
    criteria: &'a Criteria<'a>,
    providers: impl Iterator<Item = ProviderView<'a>>,
) -> Vec<Standing> {
    let candidates: Vec<_> =
        ranked(criteria, providers).filter(|provider| provider.rejections().is_empty()).collect();
    let standing = |(rank, candidate): (usize, &Assessment<'_>)| {
        let reason = match (rank.checked_sub(1), candidates.get(1)) {
            (Some(before), _) => compare(candidate, "Behind", &candidates[before]),
            (None, Some(second)) => compare(candidate, "Ahead of", second),
            (None, None) => {
                format!("The only provider that may serve the request{}.", health_note(candidate))
            }
        };
        Standing { provider_id: candidate.id().clone(), reason }
    };
    candidates.iter().enumerate().map(standing).collect()
}

fn compare(this: &Assessment<'_>, relation: &str, other: &Assessment<'_>) -> String {
    let id = other.id();
    let Some(&key) =
        Key::order(this.criteria.goal).iter().find(|key| key.score(this) != key.score(other))
    else {
        return format!(
            "{relation} `{id}` by name, as nothing else sets them apart{}.",
            health_note(this)
        );
    };
    let note = if key == Key::Health { String::new() } else { health_note(this) };
    format!(
        "{relation} `{id}` on {}: it {}, and `{id}` {}{note}.",
        subject(key),
        fact(key, this),
        fact(key, other)
    )
}

/// Poor health is worth knowing of even where it did not decide.
fn health_note(provider: &Assessment<'_>) -> String {
    let note = |_| format!("; `{}` {}", provider.id(), fact(Key::Health, provider));
    provider.health_issue().map(note).unwrap_or_default()
}

fn subject(key: Key) -> &'static str {
    match key {
        Key::Placement | Key::Private => "privacy",
        Key::Health => "health",
        Key::Profile => "the profile's order",
        Key::Warm | Key::Speed | Key::CloudFirst => "latency",
        Key::Price => "cost",
        Key::LocalFirst => "nearness",
        Key::NamedVoice => "voice",
        Key::ExactLocale => "locale",
    }
}

/// What is true of a provider under a key, as the rest of a sentence that starts with its name.
fn fact(key: Key, provider: &Assessment<'_>) -> String {
    let either =
        |condition: bool, yes: &str, no: &str| String::from(if condition { yes } else { no });
    match key {
        Key::Placement | Key::Private => either(
            provider.private(),
            "keeps the data on the device",
            "may send the data off the device",
        ),
        Key::Health => match provider.health_issue() {
            None => "is healthy".into(),
            Some(HealthIssue::CoolingDown) => {
                "is cooling down after a rate limit or repeated failures".into()
            }
            Some(HealthIssue::TooSlow { first_content_ms, timeout_ms }) => {
                let ms = rounded(first_content_ms, 1);
                format!("takes {ms} ms to start, against a budget of {timeout_ms} ms")
            }
        },
        Key::Profile => provider
            .position
            .map_or("is not listed".into(), |index| format!("is number {}", index + 1)),
        Key::Warm => either(provider.cold(), "is cold", "is warm"),
        Key::Speed => match provider.first_content_ms() {
            Some(ms) => format!("takes {} ms to start", rounded(ms, 1)),
            None => "has yet to be measured".into(),
        },
        Key::Price => match provider.price() {
            Some(0.0) => "is free".into(),
            Some(price) => format!("costs {} for a million tokens each way", rounded(price, 6)),
            None => "has no price set".into(),
        },
        Key::CloudFirst | Key::LocalFirst => match provider.placement() {
            ProviderType::Local => "is local".into(),
            ProviderType::Edge => "is an edge server".into(),
            ProviderType::Cloud => "is in the cloud".into(),
            _ => "is in the cloud".into(),
        },
        Key::NamedVoice => {
            either(provider.has_named_voice(), "has the voice that was named", "has another voice")
        }
        Key::ExactLocale => either(
            provider.search.exact_locale,
            "lists the exact locale",
            "does not list it exactly",
        ),
    }
}

/// Rounds away the noise of averages and sums, so that 0.1 + 0.2 prints as 0.3.
fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (number * scale).round() / scale
}
