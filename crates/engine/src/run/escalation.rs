//! Putting an output that its kind doubts to the route's later providers.

use nearside_contracts::{RouteCandidate, RunWarning, Usage, WarningCode};
use nearside_planner::locality;

use super::attempt::Success;
use super::state::Run;
use crate::error::Error;
use crate::routing::Routing;

impl Run {
    /// The final output. A later provider that fails costs the run nothing but a warning.
    pub(super) async fn escalate(
        &mut self,
        mut success: Success,
        routing: &Routing,
        later: &[RouteCandidate],
    ) -> Result<Success, Error> {
        for candidate in later {
            let (provider, voice) =
                (routing.provider(&candidate.provider_id), candidate.voice.as_ref());
            let task = &routing.query.task.kind;
            if !self.admitted.kind.escalates_to(locality(
                &provider.provider.descriptor,
                task,
                voice,
            )) {
                continue;
            }
            self.state.budget.resume();
            let responder = self.state.record.set_aside();
            match self.attempt(&routing.query, provider, voice).await {
                Ok(Success { provider_id, output, mut completion, .. }) => {
                    completion.usage = sum(success.completion.usage, completion.usage);
                    completion.warnings.splice(..0, success.completion.warnings);
                    success = Success { provider_id, output, completion, ..success };
                }
                Err(failure) => {
                    self.state.record.restore(responder);
                    let (id, cause) = (&candidate.provider_id, failure.error.message());
                    let message =
                        format!("The doubtful fields stay so, since {id} failed: {cause}");
                    let warning = RunWarning::new(WarningCode::EscalationFailed, message);
                    success.completion.warnings.push(warning);
                }
            }
        }
        let output = self.admitted.kind.finish(success.output);
        let output = output.map_err(|error| error.with_provider(&success.provider_id))?;
        Ok(Success { output, ..success })
    }
}

/// A count is known only if both know it.
fn sum(first: Option<Usage>, second: Option<Usage>) -> Option<Usage> {
    let (mut sum, second) = (first?, second?);
    let add = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_add(b?));
    sum.input_tokens = add(sum.input_tokens, second.input_tokens);
    sum.output_tokens = add(sum.output_tokens, second.output_tokens);
    sum.total_tokens = add(sum.total_tokens, second.total_tokens);
    Some(sum)
}
