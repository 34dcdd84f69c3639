//! What providers are checked and ranked by: a query, borrowed and with its defaults filled in.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use nearside_contracts::{
    InteractionMode, ModelProfile, OptimizeFor, Preferences, RequirementLevel, RouteConstraints,
    RouteTask, VoiceRequirement,
};

use crate::privacy::{Limits, Origins};

#[derive(Debug)]
pub(crate) struct Criteria<'a> {
    pub(crate) task: &'a RouteTask,
    pub(crate) mode: InteractionMode,
    pub(crate) limits: Limits,
    pub(crate) origins: Origins,
    pub(crate) goal: OptimizeFor,
    pub(crate) timeout_ms: Option<NonZeroU64>,
    pub(crate) profile: Option<&'a ModelProfile>,
    positions: BTreeMap<&'a str, usize>,
}

impl<'a> Criteria<'a> {
    pub(crate) fn new(
        task: &'a RouteTask,
        mode: InteractionMode,
        constraints: &RouteConstraints,
        preferences: &Preferences,
        profile: Option<&'a ModelProfile>,
        origins: Origins,
    ) -> Self {
        let mut positions = BTreeMap::new();
        for (position, id) in profile.iter().flat_map(|it| it.target_ids.iter()).enumerate() {
            positions.entry(&**id).or_insert(position);
        }
        Self {
            task,
            mode,
            limits: Limits::new(constraints),
            origins,
            goal: preferences.optimize_for.unwrap_or(OptimizeFor::Balanced),
            timeout_ms: constraints.timeout_ms,
            profile,
            positions,
        }
    }

    /// Where the profile first lists a provider.
    pub(crate) fn position(&self, provider_id: &str) -> Option<usize> {
        self.positions.get(provider_id).copied()
    }

    pub(crate) fn preparing(&self) -> bool {
        self.mode == InteractionMode::Prepare
    }

    /// The voice that was asked for, if no other will do.
    pub(crate) fn required_voice(&self) -> Option<&'a VoiceRequirement> {
        self.task.voice.as_ref().filter(|voice| voice.requirement == RequirementLevel::Required)
    }
}

/// Whether a voice is chosen for the task, on providers that list theirs.
pub(crate) fn binds_voice(task: &RouteTask) -> bool {
    task.locale.is_some() || task.voice.is_some()
}
