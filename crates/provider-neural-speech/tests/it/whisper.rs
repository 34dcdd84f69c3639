//! whisper-tiny, as a listener that has not seen the text.

use std::f32::consts::PI;
use std::fs;

use candle_core::{Device, IndexOp, Result, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::whisper::{self, Config, audio, model};
use nearside_models::{Bundle, Source, Store};
use serde::Deserialize;
use tokenizers::Tokenizer;

use crate::support::Clip;

const MAX_TOKENS: usize = 60;

#[derive(Deserialize)]
struct Preprocessor {
    mel_filters: Vec<Vec<f32>>,
}

pub(crate) struct Whisper {
    model: model::Whisper,
    tokenizer: Tokenizer,
    filters: Vec<f32>,
}

impl Whisper {
    pub(crate) async fn load() -> Self {
        let source = Source::hub("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af");
        let names =
            ["config.json", "preprocessor_config.json", "tokenizer.json", "model.safetensors"];
        let bundle = names.into_iter().fold(Bundle::new(source), Bundle::file);
        let files = Store::from_env().fetch(&bundle, |_| ()).await.unwrap();
        let [config, preprocessor, tokenizer, weights] =
            names.map(|name| fs::read(files.path(name)).unwrap());
        let config: Config = serde_json::from_slice(&config).unwrap();
        let weights = VarBuilder::from_buffered_safetensors(weights, whisper::DTYPE, &Device::Cpu);
        Self {
            model: model::Whisper::load(&weights.unwrap(), config).unwrap(),
            tokenizer: Tokenizer::from_bytes(tokenizer).unwrap(),
            filters: serde_json::from_slice::<Preprocessor>(&preprocessor)
                .unwrap()
                .mel_filters
                .concat(),
        }
    }

    /// Greedy decoding of a clip in English.
    pub(crate) fn transcribe(&mut self, clip: &Clip) -> Result<String> {
        let bins = self.model.config.num_mel_bins;
        let mut sound = resample(clip);
        sound.resize(whisper::N_SAMPLES, 0.0);
        let mel = audio::pcm_to_mel(&self.model.config, &sound, &self.filters);
        let mel = Tensor::from_slice(&mel, (1, bins, mel.len() / bins), &Device::Cpu)?;
        let heard = self.model.encoder.forward(&mel.narrow(2, 0, whisper::N_FRAMES)?, true)?;

        let token = |name| self.tokenizer.token_to_id(name).unwrap();
        let end = token(whisper::EOT_TOKEN);
        let prompt =
            [whisper::SOT_TOKEN, "<|en|>", whisper::TRANSCRIBE_TOKEN, whisper::NO_TIMESTAMPS_TOKEN];
        let mut tokens = prompt.map(token).to_vec();
        while tokens.len() < MAX_TOKENS && tokens.last() != Some(&end) {
            let input = Tensor::new(&tokens[..], &Device::Cpu)?.unsqueeze(0)?;
            let states =
                self.model.decoder.forward(&input, &heard, tokens.len() == prompt.len())?;
            let logits = self.model.decoder.final_linear(&states.i((.., tokens.len() - 1..))?)?;
            tokens.push(logits.flatten_all()?.argmax(0)?.to_scalar()?);
        }
        Ok(self.tokenizer.decode(&tokens, true).unwrap())
    }
}

/// To Whisper's lower sample rate, with a windowed sinc filter.
fn resample(clip: &Clip) -> Vec<f32> {
    const REACH: usize = 16;
    let step = clip.rate as f32 / whisper::SAMPLE_RATE as f32;
    let sample = |index: usize| {
        let centre = index as f32 * step;
        let near =
            clip.samples.iter().enumerate().skip((centre as usize + 1).saturating_sub(REACH));
        let weighted = near.take(2 * REACH).map(|(i, &sample)| {
            let x = PI * (i as f32 - centre);
            let sinc = if x == 0.0 { 1.0 / step } else { (x / step).sin() / x };
            f32::from(sample) / 32_768.0 * sinc * (0.5 + 0.5 * (x / REACH as f32).cos())
        });
        weighted.sum()
    };
    (0..(clip.samples.len() as f32 / step) as usize).map(sample).collect()
}
