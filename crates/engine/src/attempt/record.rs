//! The history of a run, from which its provenance is written.

use nearside_contracts::{
    AttemptOutcome, DeviceOutcome, DeviceReason, ErrorCode, ExecutionProvenance,
    ExecutionProvenanceAttempt, ExecutionProvenanceRouteRejection, FailedAttempt, Locality,
    NonEmptyString, ProviderDescriptor, RejectionCode, RoutePlan,
};

use crate::error::Error;
use crate::shared::AUTO_PROFILE;
use crate::stream::Responder;
use crate::strings;

pub(crate) struct Record {
    profile: NonEmptyString,
    rejections: Vec<ExecutionProvenanceRouteRejection>,
    attempts: Vec<ExecutionProvenanceAttempt>,
    failures: Vec<(FailedAttempt, Option<ErrorCode>)>,
    /// The attempt under way. It stays here after its end if it won, committed or was cancelled.
    current: Option<Current>,
}

pub(crate) struct Current {
    provider_id: NonEmptyString,
    locality: Locality,
    configured_model: Option<NonEmptyString>,
    reported_model: Option<NonEmptyString>,
    committed: bool,
    ended: bool,
}

impl Record {
    pub(crate) fn new(profile: Option<&NonEmptyString>) -> Self {
        Self {
            profile: profile.cloned().unwrap_or_else(|| strings::non_empty(AUTO_PROFILE)),
            rejections: Vec::new(),
            attempts: Vec::new(),
            failures: Vec::new(),
            current: None,
        }
    }

    pub(crate) fn routed(&mut self, plan: &RoutePlan) {
        let rejections = plan.rejected_providers.iter().map(|rejected| {
            let codes = rejected.reasons.iter().map(|reason| reason.code).collect::<Vec<_>>();
            ExecutionProvenanceRouteRejection::new(rejected.provider_id.clone(), codes)
        });
        self.rejections = rejections.collect();
    }

    pub(crate) fn begin(&mut self, descriptor: &ProviderDescriptor, locality: Locality) {
        self.current = Some(Current {
            provider_id: descriptor.id.clone(),
            locality,
            configured_model: descriptor.model.clone(),
            reported_model: None,
            committed: false,
            ended: false,
        });
    }

    /// Takes the attempt that has succeeded, to make room for another that may improve on it.
    pub(crate) fn set_aside(&mut self) -> Current {
        self.current.take().expect("an attempt has succeeded")
    }

    /// The other has failed, so the one that was set aside is the answer's again.
    pub(crate) fn restore(&mut self, succeeded: Current) {
        self.current = Some(succeeded);
    }

    pub(crate) fn relocate(&mut self, locality: Locality) {
        self.current().locality = locality;
    }

    pub(crate) fn commit(&mut self) {
        self.current().committed = true;
    }

    fn current(&mut self) -> &mut Current {
        self.current.as_mut().expect("an attempt is under way")
    }

    pub(crate) fn responder(&mut self) -> Responder {
        let Current { provider_id, locality, .. } = self.current();
        Responder { provider_id: provider_id.clone(), locality: *locality }
    }

    /// The model of the attempt under way, as routing knows it.
    pub(crate) fn model(&mut self) -> NonEmptyString {
        let Current { provider_id, configured_model, .. } = self.current();
        configured_model.as_ref().unwrap_or(provider_id).clone()
    }

    pub(crate) fn has_committed(&self) -> bool {
        self.current.as_ref().is_some_and(|current| current.committed)
    }

    pub(crate) fn succeeded(&mut self, reported_model: Option<NonEmptyString>) {
        self.current().reported_model = reported_model;
        self.commit();
        self.end(AttemptOutcome::Succeeded);
    }

    /// Ends the attempt under way, if there is one.
    pub(crate) fn failed(&mut self, error: &Error) {
        if let Some(attempt) = self.end(AttemptOutcome::Failed) {
            attempt.error_class = Some(error.class());
            let (id, message) = (attempt.provider_id.clone(), strings::non_empty(error.message()));
            self.failures.push((FailedAttempt::new(id, error.class(), message), error.code()));
        }
        self.current.take_if(|current| !current.committed);
    }

    /// Ends the attempt under way, if there is one.
    pub(crate) fn cancelled(&mut self) {
        self.end(AttemptOutcome::Cancelled);
    }

    fn end(&mut self, outcome: AttemptOutcome) -> Option<&mut ExecutionProvenanceAttempt> {
        let current = self.current.as_mut().filter(|current| !current.ended)?;
        current.ended = true;
        let attempt = ExecutionProvenanceAttempt::new(current.provider_id.clone(), outcome);
        self.attempts
            .push(attempt.with_committed(current.committed).with_locality(current.locality));
        self.attempts.last_mut()
    }

    pub(crate) fn rejections(&self) -> Vec<ExecutionProvenanceRouteRejection> {
        self.rejections.clone()
    }

    /// Why the attempt under way is not this provider's. `None` if it does not have the task.
    pub(crate) fn why_not(&self, id: &NonEmptyString) -> Option<DeviceReason> {
        let reason = |outcome| DeviceReason::new(id.clone(), outcome);
        if let Some(rejection) = self.rejections.iter().find(|it| it.provider_id == *id) {
            let has_task = !rejection.codes.contains(&RejectionCode::TaskNotSupported);
            has_task.then(|| reason(DeviceOutcome::Rejected).with_codes(rejection.codes.clone()))
        } else if let Some((failure, code)) =
            self.failures.iter().find(|it| it.0.provider_id == *id)
        {
            let mut reason = reason(DeviceOutcome::Failed);
            (reason.error_class, reason.error_code) = (Some(failure.error_class), *code);
            Some(reason)
        } else if self.attempts.iter().any(|it| it.provider_id == *id) {
            Some(reason(DeviceOutcome::Doubted))
        } else {
            Some(reason(DeviceOutcome::RankedLower))
        }
    }

    pub(crate) fn provenance(&self) -> ExecutionProvenance {
        let current = self.current.as_ref();
        let mut provenance = ExecutionProvenance::new(
            self.profile.clone(),
            current.map_or(Locality::Unknown, |current| current.locality),
            self.attempts.len() as u64,
            self.attempts.len() > 1,
            self.attempts.clone(),
            self.rejections(),
        );
        if let Some(current) = current {
            provenance.provider_id = Some(current.provider_id.clone());
            provenance.configured_model.clone_from(&current.configured_model);
            provenance.reported_model.clone_from(&current.reported_model);
        }
        provenance
    }

    /// Adds the provenance and each attempt's message to the error that ends the run.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let failures = self.failures.iter().map(|(failure, _)| failure.clone());
        error.with_history(self.provenance(), failures.collect())
    }
}
