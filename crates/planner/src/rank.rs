//! The order in which providers are tried.

use nearside_contracts::{OptimizeFor, ProviderType};

use crate::assessment::Assessment;
use crate::criteria::Criteria;
use crate::offer::ProviderView;

/// One thing by which providers are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Key {
    /// The placement that the constraints favour: the cloud, the device or neither.
    Placement,
    Health,
    Profile,
    Private,
    Warm,
    Speed,
    Price,
    CloudFirst,
    LocalFirst,
    NamedVoice,
    ExactLocale,
}

const MAX_KEYS: usize = 8;

impl Key {
    /// The keys for a goal, most significant first. The provider's id breaks a tie.
    pub(crate) fn order(goal: OptimizeFor) -> &'static [Self] {
        use Key::*;
        let balanced = &[Placement, Health, Profile, NamedVoice, LocalFirst, ExactLocale];
        match goal {
            OptimizeFor::Privacy => &[Placement, Health, Profile, Private, NamedVoice, ExactLocale],
            OptimizeFor::Latency => {
                &[Placement, Health, Profile, Warm, Speed, CloudFirst, NamedVoice, ExactLocale]
            }
            OptimizeFor::Cost => {
                &[Placement, Health, Profile, Price, LocalFirst, NamedVoice, ExactLocale]
            }
            OptimizeFor::Balanced => balanced,
            _ => balanced,
        }
    }

    /// A provider's score on this key. The lower one goes first.
    pub(crate) fn score(self, provider: &Assessment<'_>) -> u64 {
        let first_if = |condition: bool| u64::from(!condition);
        let limits = provider.criteria.limits;
        match self {
            Self::Placement if limits.require_cloud() => {
                first_if(provider.placement() == ProviderType::Cloud)
            }
            Self::Placement => first_if(!limits.favour_device() || provider.private()),
            Self::Health => first_if(provider.health_issue().is_none()),
            Self::Profile => provider.position.map_or(u64::MAX, |position| position as u64),
            Self::Private => first_if(provider.private()),
            Self::Warm => first_if(!provider.cold()),
            // A provider with no measurement goes first, or it would never get one.
            Self::Speed => provider.first_content_ms().map_or(0, |ms| 1 + magnitude(ms)),
            Self::Price => provider.price().map_or(u64::MAX, magnitude),
            Self::CloudFirst => u64::MAX - distance(provider.placement()),
            Self::LocalFirst => distance(provider.placement()),
            Self::NamedVoice => first_if(provider.has_named_voice()),
            Self::ExactLocale => first_if(provider.search.exact_locale),
        }
    }
}

/// Assesses every provider, and returns them best first.
pub(crate) fn ranked<'a>(
    criteria: &'a Criteria<'a>,
    providers: impl Iterator<Item = ProviderView<'a>>,
) -> impl ExactSizeIterator<Item = Assessment<'a>> {
    let assessed: Vec<_> = providers.map(|provider| Assessment::new(criteria, provider)).collect();
    let scored: Vec<_> =
        assessed.iter().map(|provider| (scores(provider), provider.id().as_str())).collect();
    // Indices are much cheaper to move about than what they stand for.
    let mut order: Vec<_> = (0..assessed.len()).collect();
    order.sort_by_key(|&index| &scored[index]);
    order.into_iter().map(move |index| assessed[index])
}

fn scores(provider: &Assessment<'_>) -> [u64; MAX_KEYS] {
    let keys = Key::order(provider.criteria.goal);
    std::array::from_fn(|index| keys.get(index).map_or(0, |key| key.score(provider)))
}

/// An integer that sorts as a non-negative number does, with -0 equal to 0.
fn magnitude(number: f64) -> u64 {
    number.abs().to_bits()
}

fn distance(placement: ProviderType) -> u64 {
    match placement {
        ProviderType::Local => 0,
        ProviderType::Edge => 1,
        ProviderType::Cloud => 2,
        _ => 2,
    }
}
