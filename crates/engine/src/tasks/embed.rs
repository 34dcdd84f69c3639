//! `embed`: a vector for each text.

use nearside_contracts::{
    EmbedInput, EmbedOutput, EmbedRequest, Embedding, ErrorClass, Float, RouteTask, TaskKind,
    TaskOutput, TaskRequest,
};

use super::passages::{Coverage, Passage, Passages, check_count};
use crate::attempt::{Delivery, Failure};
use crate::error::Error;
use crate::kind::Kind;
use crate::limits::Limits;
use crate::provider::{TaskType, TypedAttempt};
use crate::validation::Issues;

const TEXTS: &str = "/embed/texts";

impl TaskType for EmbedRequest {
    const KIND: TaskKind = TaskKind::Embed;

    /// One of the attempt's [`passages`](TypedAttempt::passages), with its whole vector. The engine sees
    /// to `dimensions`.
    type Piece = (Passage, Vec<f32>);

    fn of(request: &TaskRequest) -> Option<&Self> {
        if let TaskRequest::Embed(request) = request { Some(request) } else { None }
    }
}

impl TypedAttempt<'_, EmbedRequest> {
    /// The texts to embed.
    pub fn passages(&self) -> Passages {
        let EmbedInput { texts, overflow, max_chars, .. } = &self.request().embed;
        Passages::new(texts.iter(), TEXTS, *overflow, *max_chars)
    }
}

pub(crate) struct Embed;

impl Kind for Embed {
    type Request = EmbedRequest;

    const KEEPS_MODEL: bool = true;

    fn validate(request: &EmbedRequest, limits: &Limits, issues: &mut Issues) -> Self {
        check_count(request.embed.texts.len(), TEXTS, limits, issues);
        Self
    }

    fn require(request: &EmbedRequest, task: &mut RouteTask) {
        task.model.clone_from(&request.embed.model);
    }

    async fn deliver(
        &self,
        request: &EmbedRequest,
        mut delivery: Delivery<'_, EmbedRequest>,
    ) -> Result<TaskOutput, Failure> {
        let EmbedInput { texts, overflow, dimensions, .. } = &request.embed;
        let mut coverage = Coverage::new(texts.iter().map(|text| text.as_str()), *overflow);
        let (mut embeddings, mut width) = (Vec::new(), None);
        while let Some((passage, mut vector)) = delivery.next().await? {
            delivery.run.budget.stop();
            if vector.is_empty() || *width.get_or_insert(vector.len()) != vector.len() {
                return Err(Failure::mismatch("the vectors are empty, or differ in length"));
            } else if !vector.iter().all(|number| number.is_finite()) {
                return Err(Failure::mismatch("a vector has a number that is not finite"));
            }
            if let Some(dimensions) = dimensions {
                shorten(&mut vector, dimensions.get())?;
            }
            let mut embedding =
                Embedding::new(passage.index as u64, vector.into_iter().map(Float::of).collect());
            embedding.span = coverage.add(&passage)?;
            embeddings.push(embedding);
        }
        delivery.warn(coverage.finish(TEXTS)?);
        Ok(EmbedOutput::new(delivery.run.record.model(), embeddings).into())
    }
}

fn shorten(vector: &mut Vec<f32>, dimensions: u64) -> Result<(), Failure> {
    if dimensions > vector.len() as u64 {
        let message =
            format!("`dimensions` is {dimensions}, and the model has only {}", vector.len());
        return Err(Failure::fatal(Error::new(ErrorClass::CapabilityMismatch, message)));
    }
    vector.truncate(dimensions as usize);
    let length =
        vector.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
    vector.iter_mut().for_each(|number| *number = (f64::from(*number) / length) as f32);
    Ok(())
}
