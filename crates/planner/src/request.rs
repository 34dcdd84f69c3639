//! From a request to the question that the planner answers.

use nearside_contracts::{InteractionMode, PrepareRequest, RouteTask, TaskRequest};

use crate::query::Query;

impl Query {
    /// The query for a request, with its constraints and preferences and none of its content. `task` is
    /// what its kind requires of a provider.
    pub fn for_request(request: &TaskRequest, task: RouteTask, mode: InteractionMode) -> Self {
        let mut query = Self::new(task, mode);
        if let Some(constraints) = request.constraints() {
            query.constraints.privacy = constraints.privacy;
            query.constraints.cloud = constraints.cloud;
            query.constraints.timeout_ms = constraints.timeout_ms;
        }
        query.preferences.optimize_for =
            request.preferences().and_then(|preferences| preferences.optimize_for);
        query
    }

    /// The query for preparing the providers of `task`.
    pub fn for_preparation(request: &PrepareRequest, task: RouteTask) -> Self {
        let mut query = Self::new(task, InteractionMode::Prepare);
        query.constraints.privacy = request.privacy;
        query
    }
}
