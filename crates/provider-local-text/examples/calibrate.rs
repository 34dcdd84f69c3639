//! Fits the weights of extraction's confidence to labelled texts.
//!
//! ```sh
//! cd crates/provider-local-text
//! cargo run --release --example calibrate observe < calibration/texts.jsonl > observed.jsonl
//! cargo run --release --example calibrate fit < observed.jsonl > weights.json && mv weights.json calibration/
//! ```
//!
//! `observe` runs the default model, or the one that is named after it, over lines of `schema`, `text` and
//! `answer`. `fit` maximises the likelihood of the right outcomes, with a penalty on large weights.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::stdin;

use futures_util::{StreamExt, stream};
use nearside_engine::contracts::{ExtractInput, JsonObject};
use nearside_provider_local_text::calibration::{Feature, Features, Observation};
use nearside_provider_local_text::{LocalText, Model};
use serde::{Deserialize, Serialize};
use serde_json::Value;

const PENALTY: f32 = 1.0;
const STEPS: usize = 3000;
const RATE: f32 = 0.3;

#[derive(Deserialize)]
struct Case {
    id: String,
    schema: JsonObject,
    text: String,
    answer: Value,
}

/// One field of a case.
#[derive(Serialize, Deserialize)]
struct Labelled {
    id: String,
    observation: Observation,
    /// `None` in an item that the list should not have.
    truth: Option<Label>,
}

#[derive(Serialize, Deserialize)]
struct Label {
    value: Value,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let lines = stdin().lines().collect::<Result<Vec<_>, _>>()?;
    match Vec::from_iter(arguments.iter().map(String::as_str)).as_slice() {
        ["observe"] => observe(Model::granite_4_350m(), &lines).await,
        ["observe", name] => observe(Model::named(name), &lines).await,
        ["fit"] => {
            let fields = lines.iter().map(|line| serde_json::from_str(line));
            println!(
                "{}",
                serde_json::to_string_pretty(&fit(&fields.collect::<Result<Vec<_>, _>>()?))?
            );
            Ok(())
        }
        _ => Err("usage: calibrate observe [MODEL] | calibrate fit".into()),
    }
}

async fn observe(model: Model, lines: &[String]) -> Result<(), Box<dyn Error>> {
    let provider = LocalText::builder("calibrated").model(model).auto_download(true).build();
    provider.gguf_path().await?;
    let observe = async |line: &String| {
        let case: Case = serde_json::from_str(line)?;
        let input = ExtractInput::new(&case.text, case.schema.clone());
        Ok::<_, Box<dyn Error>>((provider.observe(&input).await?, case))
    };
    let mut observed = std::pin::pin!(stream::iter(lines).map(observe).buffered(8));
    while let Some((observations, case)) = observed.next().await.transpose()? {
        for observation in observations {
            let is_listed = observation.pointer.split('/').any(|key| key.parse::<usize>().is_ok());
            let value =
                case.answer.pointer(&observation.pointer).or((!is_listed).then_some(&Value::Null));
            let truth = value.map(|value| Label { value: value.clone() });
            println!(
                "{}",
                serde_json::to_string(&Labelled { id: case.id.clone(), observation, truth })?
            );
        }
    }
    Ok(())
}

/// Punctuation and case do not make a value wrong.
fn is_same(a: &Value, b: &Value) -> bool {
    let bare = |text: &str| text.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    match (a.as_str().zip(b.as_str()), a.as_f64().zip(b.as_f64())) {
        (Some((a, b)), _) => bare(a) == bare(b),
        (_, Some((a, b))) => a == b,
        _ => a == b,
    }
}

/// Gradient ascent, with AdaGrad's step for each weight.
fn fit(fields: &[Labelled]) -> BTreeMap<Feature, f32> {
    let fields = Vec::from_iter(fields.iter().map(|Labelled { observation, truth, .. }| {
        let is_right = |value| truth.as_ref().is_some_and(|truth| is_same(value, &truth.value));
        let mut outcomes =
            Vec::from_iter(observation.values.iter().map(|it| (&it.1, is_right(&it.0))));
        outcomes.push((&observation.neither, !outcomes.iter().any(|it| it.1)));
        outcomes
    }));
    let features = fields.iter().flatten().flat_map(|outcome| outcome.0);
    let mut weights = BTreeMap::from_iter(features.map(|&(feature, _)| (feature, 0.0)));
    let mut squares = weights.clone();
    for _ in 0..STEPS {
        let mut gradient =
            BTreeMap::from_iter(weights.iter().map(|(&it, weight)| (it, -PENALTY * weight)));
        let odds = |features: &Features| {
            features.iter().map(|(it, value)| weights[it] * value).sum::<f32>().exp()
        };
        for outcomes in &fields {
            let odds = Vec::from_iter(outcomes.iter().map(|it| odds(it.0)));
            let all: f32 = odds.iter().sum();
            let right: f32 = odds.iter().zip(outcomes).filter(|it| it.1.1).map(|it| it.0).sum();
            for (odds, (features, is_right)) in odds.into_iter().zip(outcomes) {
                let surplus = if *is_right { odds / right } else { 0.0 } - odds / all;
                features
                    .iter()
                    .for_each(|(it, value)| *gradient.entry(*it).or_default() += surplus * value);
            }
        }
        for ((weight, square), slope) in
            weights.values_mut().zip(squares.values_mut()).zip(gradient.values())
        {
            *square += slope * slope;
            *weight += RATE * slope / (square.sqrt() + 1e-6);
        }
    }
    weights
        .into_iter()
        .map(|(feature, weight)| (feature, (weight * 100.0).round() / 100.0))
        .collect()
}
