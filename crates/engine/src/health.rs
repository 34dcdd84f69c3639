//! What runs teach the engine about a provider.
//!
//! A provider that is cooling down ranks last, which can send a request to the cloud. So a failure
//! counts only for the requests that it says something about: its [`FailureScope`].

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::time::Duration;

use nearside_contracts::{NonEmptyString, ProviderObservations};
use tokio::time::Instant;

use crate::clock;

/// The weight of the newest measurement in the moving average.
const SMOOTHING: f64 = 0.3;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(600);
const FAILURES_BEFORE_COOLDOWN: u32 = 3;
const COOLDOWN: Duration = Duration::from_secs(30);
/// Callers name the auth contexts, so there has to be an end to how many are remembered.
const MAX_CONTEXTS: usize = 1024;

/// Which requests a failure speaks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FailureScope {
    /// All: the provider is at fault.
    Provider,
    /// Those in the same auth context: its key is refused, or has used up its share.
    Key,
    /// Those whose time limit is as short.
    Deadline,
}

/// What sets one request's view of a provider's health apart from another's.
#[derive(Clone, Copy, Default)]
pub(crate) struct Caller<'a> {
    pub(crate) auth_context: Option<&'a NonEmptyString>,
    pub(crate) timeout_ms: Option<NonZeroU64>,
}

impl Caller<'_> {
    /// No context has the empty name, so that stands for the default one.
    fn context(&self) -> &str {
        self.auth_context.map_or("", NonEmptyString::as_str)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Health {
    first_content: Option<Duration>,
    own: Failures,
    by_context: HashMap<String, Failures>,
    /// The time limits that it has overrun, and the shortest of them.
    overruns: Option<(Failures, NonZeroU64)>,
}

#[derive(Debug, Default)]
struct Failures {
    in_a_row: u32,
    cooldown_ends: Option<Instant>,
    /// Apart from the cooldown, because another run's success does not lift a rate limit.
    retry_at: Option<Instant>,
}

impl Health {
    pub(crate) fn measured(&mut self, wait: Duration) {
        let average = self.first_content.unwrap_or(wait);
        self.first_content = Some(average.mul_f64(1.0 - SMOOTHING) + wait.mul_f64(SMOOTHING));
    }

    pub(crate) fn succeeded(&mut self, caller: Caller<'_>) {
        self.own.forgive();
        self.by_context.get_mut(caller.context()).into_iter().for_each(Failures::forgive);
        if caller.timeout_ms.is_some() {
            self.overruns = None;
        }
    }

    pub(crate) fn failed(
        &mut self,
        scope: FailureScope,
        caller: Caller<'_>,
        pause: Option<Duration>,
    ) {
        match (scope, caller.timeout_ms) {
            (FailureScope::Provider, _) => self.own.add(pause),
            (FailureScope::Key, _) => {
                if self.by_context.len() >= MAX_CONTEXTS {
                    self.by_context.retain(|_, failures| failures.is_cooling_down());
                }
                if self.by_context.len() < MAX_CONTEXTS {
                    self.by_context.entry(caller.context().to_owned()).or_default().add(pause);
                }
            }
            (FailureScope::Deadline, Some(limit)) => {
                let (failures, shortest) =
                    self.overruns.get_or_insert((Failures::default(), limit));
                *shortest = limit.min(*shortest);
                failures.add(None);
            }
            (FailureScope::Deadline, None) => {}
        }
    }

    pub(crate) fn observations(&self, caller: Caller<'_>) -> ProviderObservations {
        let overruns = self
            .overruns
            .as_ref()
            .and_then(|(failures, shortest)| (caller.timeout_ms? <= *shortest).then_some(failures));
        let relevant = [Some(&self.own), self.by_context.get(caller.context()), overruns];
        let mut observed = ProviderObservations::default();
        observed.first_content_ms = self.first_content.map(clock::millis);
        observed.cooling_down = Some(relevant.into_iter().flatten().any(Failures::is_cooling_down));
        observed
    }
}

impl Failures {
    fn add(&mut self, pause: Option<Duration>) {
        let now = Instant::now();
        self.in_a_row = self.in_a_row.saturating_add(1);
        if let Some(pause) = pause {
            self.retry_at = self.retry_at.max(Some(now + pause.min(MAX_RETRY_AFTER)));
        }
        if self.in_a_row >= FAILURES_BEFORE_COOLDOWN {
            self.cooldown_ends = Some(now + COOLDOWN);
        }
    }

    fn forgive(&mut self) {
        (self.in_a_row, self.cooldown_ends) = (0, None);
    }

    fn is_cooling_down(&self) -> bool {
        self.retry_at.max(self.cooldown_ends).is_some_and(|until| Instant::now() < until)
    }
}
