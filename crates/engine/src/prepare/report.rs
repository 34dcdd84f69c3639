//! What came of each preparation.

use nearside_contracts::{
    NonEmptyString, PreparationItem, PreparationStatus, PreparedOutput, RoutePlan, TaskOutput,
};

use super::job::Outcome;
use crate::error::Error;
use crate::provider::Target;
use crate::strings;

#[derive(Default)]
pub(crate) struct Report {
    items: Vec<PreparationItem>,
    last_failure: Option<Error>,
}

impl Report {
    pub(super) fn add(&mut self, provider_id: &NonEmptyString, target: &Target, outcome: Outcome) {
        let (status, reason) = match outcome {
            Outcome::AlreadyReady => (PreparationStatus::AlreadyReady, None),
            Outcome::Prepared => (PreparationStatus::Prepared, None),
            Outcome::Skipped(reason) => (PreparationStatus::Skipped, Some(reason)),
            Outcome::Failed(error) => {
                let reason = error.to_string();
                self.last_failure = Some(error.into_error().with_provider(provider_id));
                (PreparationStatus::Failed, Some(reason))
            }
        };
        let mut item = PreparationItem::new(provider_id.clone(), target.task.clone(), status);
        item.reason = reason.map(strings::reason);
        item.voice_id = target.voice.as_ref().and_then(|voice| voice.id.clone());
        self.items.push(item);
    }

    pub(super) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Whether the latest preparation left its target ready.
    pub(crate) fn has_succeeded(&self) -> bool {
        self.items.last().is_some_and(|item| {
            matches!(item.status, PreparationStatus::Prepared | PreparationStatus::AlreadyReady)
        })
    }

    pub(super) fn into_output(self) -> TaskOutput {
        PreparedOutput::new(self.items).into()
    }

    /// The error of a run that still has no candidate: the failed preparation's, if there was one.
    pub(crate) fn into_error(self, plan: &RoutePlan) -> Error {
        let notes = self.items.into_iter().filter_map(|item| item.reason).map(String::from);
        match self.last_failure {
            Some(error) => error.with_rejections(plan),
            None => Error::no_route(plan, notes),
        }
    }
}
