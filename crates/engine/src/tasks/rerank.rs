//! `rerank`: documents in their order of relevance to a query.

use nearside_contracts::{
    Float, RankedDocument, RerankInput, RerankOutput, RerankRequest, TaskKind, TaskOutput,
    TaskRequest,
};

use super::passages::{Coverage, Passage, Passages, check_count};
use crate::attempt::{Delivery, Failure};
use crate::kind::Kind;
use crate::limits::Limits;
use crate::provider::{TaskType, TypedAttempt};
use crate::validation::Issues;

const DOCUMENTS: &str = "/rerank/documents";

impl TaskType for RerankRequest {
    const KIND: TaskKind = TaskKind::Rerank;

    /// One of the attempt's [`passages`](TypedAttempt::passages), with its score. The engine sorts them.
    type Piece = (Passage, f64);

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::Rerank(request) = request { Some(request) } else { None }
    }
}

impl TypedAttempt<'_, RerankRequest> {
    /// The documents to score.
    pub fn passages(&self) -> Passages {
        let RerankInput { documents, overflow, max_chars, .. } = &self.request().rerank;
        Passages::new(documents.iter(), DOCUMENTS, *overflow, *max_chars)
    }
}

pub(crate) struct Rerank;

impl Kind for Rerank {
    type Request = RerankRequest;

    fn validate(request: &RerankRequest, limits: &Limits, issues: &mut Issues) -> Self {
        check_count(request.rerank.documents.len(), DOCUMENTS, limits, issues);
        if request.rerank.query.trim().is_empty() {
            issues.add("/rerank/query", "the query is only white space");
        }
        Self
    }

    async fn deliver(
        &self,
        request: &RerankRequest,
        mut delivery: Delivery<'_, RerankRequest>,
    ) -> Result<TaskOutput, Failure> {
        let RerankInput { documents, overflow, top_n, .. } = &request.rerank;
        let mut coverage = Coverage::new(documents.iter().map(String::as_str), *overflow);
        let mut ranking: Vec<RankedDocument> = Vec::new();
        while let Some((passage, score)) = delivery.next().await? {
            delivery.run.budget.stop();
            if !score.is_finite() {
                return Err(Failure::mismatch("a score is not finite"));
            }
            let mut ranked = RankedDocument::new(passage.index as u64, Float::saturating(score));
            ranked.span = coverage.add(&passage)?;
            let earlier = ranking.pop_if(|earlier| earlier.index == ranked.index);
            ranking.push(earlier.filter(|earlier| earlier.score.get() >= score).unwrap_or(ranked));
        }
        delivery.warn(coverage.finish(DOCUMENTS)?);
        ranking.sort_by(|a, b| b.score.get().total_cmp(&a.score.get()));
        ranking.truncate(top_n.map_or(usize::MAX, |it| it.get().try_into().unwrap_or(usize::MAX)));
        Ok(RerankOutput::new(delivery.run.record.model(), ranking).into())
    }
}
