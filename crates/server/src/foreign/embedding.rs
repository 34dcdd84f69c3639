//! Embedding texts, for an API that gives one vector for each.

use nearside_engine::contracts::{
    EmbedInput, EmbedRequest, Embedding, NonEmptyString, NonEmptyVec, TaskKind, TaskOutput,
};

use super::fields::name_text;
use super::models;
use crate::context::Context;
use crate::error::ApiError;

/// The field of the texts.
const INPUT: &str = "input";

pub(crate) struct Vectors {
    /// In the order of the texts.
    pub(crate) vectors: Vec<Vec<f32>>,
    /// The model that made them.
    pub(crate) model: NonEmptyString,
    pub(crate) tokens: u64,
}

pub(crate) fn input(texts: Vec<String>) -> Result<EmbedInput, ApiError> {
    let texts = texts.into_iter().enumerate().map(|(index, text)| {
        NonEmptyString::new(text)
            .map_err(|_| ApiError::invalid(&format!("{INPUT}[{index}]"), "is empty"))
    });
    let texts = NonEmptyVec::new(texts.collect::<Result<_, _>>()?);
    Ok(EmbedInput::new(texts.map_err(|_| ApiError::invalid(INPUT, "is empty"))?))
}

pub(crate) async fn embed(
    context: &Context,
    model: &str,
    mut input: EmbedInput,
) -> Result<Vectors, ApiError> {
    let shared = &context.shared;
    input.model =
        models::provider_of(shared, model, TaskKind::Embed).and_then(|it| it.model.clone());
    let profile = if input.model.is_some() { None } else { models::profile(shared, model)? };
    let mut task = EmbedRequest::new(input);
    (task.model_profile, task.constraints) = (profile, context.constraints.clone());

    let result = context.run(task).await.map_err(|error| name_text(error, INPUT))?;
    let TaskOutput::Embeddings(output) = result.output else {
        unreachable!("embedding gives vectors")
    };
    Ok(Vectors {
        vectors: output.embeddings.chunk_by(|a, b| a.index == b.index).map(merged).collect(),
        model: output.model,
        tokens: result.usage.and_then(|usage| usage.input_tokens).unwrap_or(0),
    })
}

/// For a text that was split, it is the mean of its passages' vectors by their lengths, scaled to a
/// length of 1.
fn merged(passages: &[Embedding]) -> Vec<f32> {
    if let [only] = passages {
        return only.to_f32();
    }
    let mut sums = vec![0.0; passages[0].vector.len()];
    for Embedding { vector, span, .. } in passages {
        let weight = span.as_ref().map_or(1, |span| span.end - span.start) as f64;
        sums.iter_mut().zip(vector).for_each(|(sum, number)| *sum += weight * number.get());
    }
    let length = sums.iter().map(|sum| sum * sum).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
    sums.into_iter().map(|sum| (sum / length) as f32).collect()
}
