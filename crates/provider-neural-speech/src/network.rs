//! A voice's neural network: phoneme ids in, samples out.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use rten::{Model, NodeId, Value};
use rten_onnx::onnx::ModelProto;

use crate::error::Error;
use crate::settings::Inference;
use crate::vocoder::Vocoder;

/// A sentence's loudest sample is brought to this share of full scale.
const PEAK: f32 = 0.9;
/// A sentence that is nearly silent is not amplified into noise.
const MAX_GAIN: f32 = 10.0;

pub(crate) struct Network {
    model: Model,
    ids: NodeId,
    length: NodeId,
    scales: NodeId,
    speaker: Option<NodeId>,
    /// Where rten stops: at the vocoder's input, or at the sound if there is no vocoder.
    output: NodeId,
    vocoder: Option<Vocoder>,
}

impl Network {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let invalid = |cause: String| Error::Invalid { path: path.to_owned(), cause };
        let vocoder = ModelProto::parse_file(fs_err::File::open(path)?.into_file())
            .map_err(|error| invalid(format!("the file is not an ONNX model ({error})")))?
            .graph
            .and_then(|graph| Vocoder::find(&graph));
        let model = Model::load_file(path).map_err(|error| invalid(error.to_string()))?;
        let input = |name| {
            model
                .find_node(name)
                .ok_or_else(|| invalid(format!("the model has no input named {name:?}")))
        };
        let sound =
            model.output_ids().first().ok_or_else(|| invalid("the model has no output".into()))?;
        let frames = vocoder.as_ref().and_then(|vocoder| model.find_node(vocoder.input()));
        Ok(Self {
            ids: input("input")?,
            length: input("input_lengths")?,
            scales: input("scales")?,
            // With one speaker, the exporter gives this name to a table of weights.
            speaker: model.find_node("sid").filter(|node| model.input_ids().contains(node)),
            output: frames.unwrap_or(*sound),
            vocoder: frames.and(vocoder),
            model,
        })
    }

    /// The sound of one sentence, or none of it once `stop` is set.
    pub(crate) fn speak(
        &self,
        ids: Vec<i32>,
        speaker: u16,
        inference: Inference,
        stop: &AtomicBool,
    ) -> Result<Vec<i16>, Error> {
        let mut sound = self
            .run_model(ids, speaker, inference)
            .map_err(|error| Error::Inference(error.to_string()))?;
        if let Some(vocoder) = &self.vocoder {
            sound = vocoder.run(&sound, stop).unwrap_or_default();
        }
        let loudest = sound.iter().fold(0.0, |loudest, x| x.abs().max(loudest));
        let gain = (PEAK / loudest).min(MAX_GAIN) * f32::from(i16::MAX);
        Ok(sound.iter().map(|x| (x * gain) as i16).collect())
    }

    fn run_model(
        &self,
        ids: Vec<i32>,
        speaker: u16,
        Inference { noise_scale, length_scale, noise_w }: Inference,
    ) -> Result<Vec<f32>, Box<dyn std::error::Error>> {
        let count = ids.len();
        let mut inputs = vec![
            (self.ids, Value::from_shape([1, count], ids)?.into()),
            (self.length, Value::from_shape([1], vec![i32::try_from(count)?])?.into()),
            (self.scales, Value::from_shape([3], vec![noise_scale, length_scale, noise_w])?.into()),
        ];
        if let Some(input) = self.speaker {
            inputs.push((input, Value::from_shape([1], vec![i32::from(speaker)])?.into()));
        }
        let output = self.model.run(inputs, &[self.output], None)?.pop();
        Ok(output
            .and_then(Value::into_tensor)
            .ok_or("the output is not a tensor of floats")?
            .into_data())
    }
}

#[cfg(test)]
mod tests {
    use nearside_models::Store;

    use super::*;
    use crate::settings::Settings;
    use crate::voice::Voice;

    const STEADY: Inference = Inference { noise_scale: 0.0, length_scale: 1.0, noise_w: 0.0 };

    async fn load(name: &str) -> (Network, Vec<i32>) {
        let files = Voice::piper(name).files;
        let found = Store::from_env().fetch(&files.bundle, |_| ()).await.unwrap();
        let settings = Settings::read(&found.path(&files.settings())).unwrap();
        (Network::load(&found.path(&files.model)).unwrap(), settings.ids("ɡˈʊd mˈɔːnɪŋ."))
    }

    /// The two qualities have different residual blocks.
    #[tokio::test]
    async fn the_vocoder_gives_the_samples_that_rten_does() {
        for name in ["en_US-ljspeech-medium", "en_GB-cori-high"] {
            let (mut network, ids) = load(name).await;
            let stop = AtomicBool::new(false);
            let ours = network.speak(ids.clone(), 0, STEADY, &stop).unwrap();
            assert!(network.vocoder.take().is_some(), "{name} has the usual architecture");
            network.output = network.model.output_ids()[0];
            let rtens = network.speak(ids, 0, STEADY, &stop).unwrap();
            assert!(ours.len() > 12_000 && ours.len() == rtens.len());
            let worst = ours.iter().zip(&rtens).map(|(a, b)| a.abs_diff(*b)).max();
            assert!(worst <= Some(2), "{name} is off by {worst:?}");
        }
    }

    #[tokio::test]
    async fn a_stopped_sentence_is_not_finished() {
        let (network, ids) = load("en_US-ljspeech-medium").await;
        assert_eq!(network.speak(ids, 0, STEADY, &AtomicBool::new(true)).unwrap(), [0; 0]);
    }
}
