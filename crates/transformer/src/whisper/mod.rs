//! Whisper, from a folder as `transformers` saves it. It hears 30 seconds at a time; cutting a
//! recording into those, and judging what was heard, is left to the caller.
//!
//! ```text
//! samples ─▶ mel ─▶ encoder ─▶ Window ─▶ search ─▶ Phrases ─▶ align ─▶ Words
//!                                ╰▶ languages       (the decoder, greedily)
//! ```

mod align;
mod config;
mod decoder;
mod encoder;
mod mel;
mod search;
mod vocabulary;

use std::path::{Path, PathBuf};

use nearside_kernels::Weights;
use rayon::ThreadPool;

pub use self::align::Word;
use self::config::Config;
use self::decoder::{Decoder, Heard, Hypothesis};
use self::encoder::Encoder;
pub use self::mel::{SAMPLE_RATE, WINDOW_SAMPLES};
pub use self::search::{Phrase, Reading};
pub use self::vocabulary::Language;
use self::vocabulary::Vocabulary;
use crate::block::Loader;
use crate::threads::{self, IsCancelled};
use crate::{Error, Quantization, Token, log_sum_exp};

/// That of PyTorch's LayerNorm.
const EPSILON: f32 = 1e-5;

/// A Whisper model in memory.
pub struct Whisper {
    weights: Weights,
    encoder: Encoder,
    decoder: Decoder,
    vocabulary: Vocabulary,
    pool: ThreadPool,
}

/// Up to 30 seconds of sound, encoded.
pub struct Window {
    heard: Heard,
    /// The model's probability that nobody speaks.
    pub no_speech: f32,
    /// Each language with its probability, the likeliest first.
    pub languages: Vec<(Language, f32)>,
}

/// The tokens of a text that the model takes to have come just before each window.
#[derive(Debug, Clone, Default)]
pub struct Prompt(Vec<Token>);

impl Prompt {
    /// Whether it has no text.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Whisper {
    /// Refuses a model that can't work, from its small files alone.
    pub fn check(folder: &Path) -> Result<(), Error> {
        Config::read(folder).map(drop)
    }

    /// Loads a model, whose weights are in these safetensors files.
    pub fn load(
        folder: &Path,
        shards: &[PathBuf],
        quantization: Quantization,
    ) -> Result<Self, Error> {
        let (config, pool) = (Config::read(folder)?, threads::pool()?);
        let mut loader = Loader::new(folder, shards, quantization, EPSILON)?;
        let (vocabulary, network) = pool.join(
            || Vocabulary::load(folder, &config),
            || {
                Ok::<_, Error>((
                    Encoder::load(&mut loader, &config)?,
                    Decoder::load(&mut loader, &config)?,
                ))
            },
        );
        let (encoder, decoder) = network?;
        Ok(Self { weights: loader.finish(), encoder, decoder, vocabulary: vocabulary?, pool })
    }

    /// The language of a BCP 47 tag, if the model knows it.
    pub fn language(&self, tag: &str) -> Option<Language> {
        self.vocabulary.language(tag)
    }

    /// The most tokens in a prompt: it shares the decoder's window with the transcript.
    pub fn max_prompt_tokens(&self) -> usize {
        self.decoder.window() / 2 - 1
    }

    /// `None` if the text has more than [`max_prompt_tokens`](Self::max_prompt_tokens).
    pub fn prompt(&self, text: &str) -> Result<Option<Prompt>, Error> {
        /// No token has this many bytes.
        const LONGEST_TOKEN: usize = 128;
        if text.len() > self.max_prompt_tokens() * LONGEST_TOKEN {
            return Ok(None);
        }
        let tokens = self.vocabulary.encode(text)?;
        Ok((tokens.len() <= self.max_prompt_tokens()).then_some(Prompt(tokens)))
    }

    /// Encodes at most [`WINDOW_SAMPLES`] of sound, from -1 to 1.
    pub fn listen(&self, samples: &[f32], is_cancelled: IsCancelled<'_>) -> Result<Window, Error> {
        let Self { weights, encoder, decoder, vocabulary, pool } = self;
        pool.install(|| {
            let states = encoder.forward(weights, samples, is_cancelled)?;
            let heard = decoder.hear(weights, &states, mel::frames(samples.len()));
            // Both are read where the model chooses its first token, which no prompt may sway.
            let mut opening = Hypothesis::new(decoder, &heard, vec![vocabulary.start]);
            let logits = decoder.step(weights, &mut [&mut opening]);
            if !logits.iter().all(|logit| logit.is_finite()) {
                return Err(Error::failed("the logits are not finite; the weights may be damaged"));
            }
            let no_speech = (logits[vocabulary.no_speech as usize] - log_sum_exp(&logits)).exp();
            Ok(Window { no_speech, languages: vocabulary.languages(&logits), heard })
        })
    }

    /// What is said in each window, in the given language. The windows share the decoder's passes,
    /// and none has a say in another's result.
    pub fn read(
        &self,
        windows: &[(&Window, &Language)],
        prompt: &Prompt,
        is_cancelled: IsCancelled<'_>,
    ) -> Result<Vec<Reading>, Error> {
        let Self { weights, decoder, vocabulary, pool, .. } = self;
        let hypotheses = windows.iter().map(|(window, language)| {
            Hypothesis::new(decoder, &window.heard, vocabulary.opening(&prompt.0, language))
        });
        let hypotheses = hypotheses.collect();
        pool.install(|| search::run(weights, decoder, vocabulary, hypotheses, is_cancelled))
    }

    /// The words of each of a window's phrases, with their times.
    pub fn words(
        &self,
        window: &Window,
        language: &Language,
        phrases: &[Phrase],
    ) -> Vec<Vec<Word>> {
        let Self { weights, decoder, vocabulary, pool, .. } = self;
        pool.install(|| {
            align::words(weights, decoder, vocabulary, &window.heard, language, phrases)
        })
    }
}
