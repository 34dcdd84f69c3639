//! From a model's files to a generator in memory.

use std::panic::resume_unwind;
use std::path::Path;

use nearside_transformer::{Checkpoint, Description, Gguf, Settings, Tokenizer, Transformer};

#[cfg(feature = "llama-cpp")]
use crate::backend::{Backend, llama_cpp::Loaded};
use crate::backend::{Network, Preference};
use crate::capacity::Capacity;
use crate::chat::Chat;
use crate::error::Error;
use crate::files::Loadable;
use crate::generation::{BatchLimits, Generator};
use crate::template::Template;
use crate::vocabulary::Vocabulary;

/// The most that the KV cache may come to take, unless the window is set.
const CACHE_BYTES: u64 = 4 << 30;
/// That bound never makes a window smaller than this.
const LEAST_WINDOW: usize = 4096;
/// A model with fewer parameters calls one tool at a time by default.
const SMALL_PARAMETERS: u64 = 2_000_000_000;

pub(crate) fn load(
    files: &Loadable,
    backend: Preference,
    capacity: Capacity,
) -> Result<Generator, Error> {
    let (loader, file) =
        (Loader { path: &files.gguf[0], backend, capacity }, Gguf::open(&files.gguf)?);
    let mut generator = match &files.checkpoint {
        Some(checkpoint) => loader.converted(checkpoint, &file),
        None => loader.published(&file),
    }?;
    generator.is_small = file.parameters() < SMALL_PARAMETERS;
    Ok(generator)
}

struct Loader<'a> {
    /// The GGUF file, or the first of its parts.
    path: &'a Path,
    #[cfg_attr(not(feature = "llama-cpp"), expect(dead_code))]
    backend: Preference,
    capacity: Capacity,
}

/// How many tokens a sequence may have, and what each takes in the KV cache if that is known.
#[derive(Clone, Copy)]
struct Window {
    tokens: usize,
    bytes_per_token: Option<usize>,
}

impl Loader<'_> {
    fn published(&self, file: &Gguf) -> Result<Generator, Error> {
        let settings = file.settings()?;
        #[cfg(feature = "llama-cpp")]
        if self.backend.for_gguf(file) == Backend::LlamaCpp {
            let model = Loaded::new(self.path, self.backend.gpu_layers)?;
            let window =
                self.window(model.trained_window(), file.half_precision_cache_bytes_per_token());
            let network = model.network(window.tokens, window.bytes_per_token);
            return self.finish(&settings, model.vocabulary(), network, window);
        }
        self.built_in(file, &file.description()?, &settings, || file.tokenizer())
    }

    fn converted(&self, folder: &Path, file: &Gguf) -> Result<Generator, Error> {
        let checkpoint = Checkpoint::read(folder)?;
        let (description, settings) = (checkpoint.description(), checkpoint.settings());
        #[cfg(feature = "llama-cpp")]
        if self.backend.for_checkpoint(description) == Backend::LlamaCpp {
            let window = self.window_of(description);
            let network = Loaded::new(self.path, self.backend.gpu_layers)?
                .network(window.tokens, window.bytes_per_token);
            return self.finish(settings, checkpoint.tokenizer()?.into(), network, window);
        }
        self.built_in(file, description, settings, || checkpoint.tokenizer())
    }

    /// Building a tokenizer takes as long as loading a small model, so the two are done side by side.
    fn built_in(
        &self,
        file: &Gguf,
        description: &Description,
        settings: &Settings,
        tokenizer: impl FnOnce() -> Result<Tokenizer, nearside_transformer::Error> + Send,
    ) -> Result<Generator, Error> {
        let (network, vocabulary) = std::thread::scope(|scope| {
            let vocabulary = std::thread::Builder::new()
                .spawn_scoped(scope, || tokenizer().map(Vocabulary::from))?;
            let network = Transformer::load(file, description);
            let vocabulary = vocabulary.join().unwrap_or_else(|panic| resume_unwind(panic))?;
            Ok::<_, Error>((network?, vocabulary))
        })?;
        self.finish(settings, vocabulary, network, self.window_of(description))
    }

    fn finish(
        &self,
        settings: &Settings,
        vocabulary: Vocabulary,
        network: impl Network,
        window: Window,
    ) -> Result<Generator, Error> {
        let template = Template::new(settings).map_err(|cause| Error::in_file(self.path, cause))?;
        let limits = BatchLimits {
            requests: self.capacity.parallel.get(),
            tokens: affordable(window.bytes_per_token).max(window.tokens),
            idle_bytes: self.capacity.prefix_cache_bytes,
            drafts: self.capacity.drafts,
        };
        Ok(Generator::new(
            Chat::new(template, vocabulary, window.tokens)?,
            settings.sampling,
            network,
            limits,
        ))
    }

    fn window_of(&self, description: &Description) -> Window {
        self.window(description.trained_window(), Some(description.cache_bytes_per_token()))
    }

    fn window(&self, trained: usize, bytes_per_token: Option<usize>) -> Window {
        Window { tokens: fit(self.capacity.window, trained, bytes_per_token), bytes_per_token }
    }
}

/// How many tokens the bound on the KV cache holds.
fn affordable(bytes_per_token: Option<usize>) -> usize {
    let tokens = bytes_per_token.and_then(|bytes| CACHE_BYTES.checked_div(bytes as u64));
    tokens.and_then(|tokens| usize::try_from(tokens).ok()).unwrap_or(0)
}

fn fit(set: Option<usize>, trained: usize, bytes_per_token: Option<usize>) -> usize {
    set.unwrap_or(affordable(bytes_per_token).max(LEAST_WINDOW)).min(trained)
}

#[cfg(test)]
mod tests {
    use super::fit;

    #[test]
    fn the_window_is_the_models_own_within_the_memory_bound() {
        let cases = [
            (None, 32_768, Some(57_344), 32_768),
            (None, 131_072, Some(262_144), 16_384),
            (None, 131_072, Some(4 << 20), 4096),
            (None, 131_072, None, 4096),
            (None, 2048, Some(1), 2048),
            (Some(100_000), 131_072, Some(262_144), 100_000),
            (Some(100_000), 8192, Some(1), 8192),
        ];
        for (set, trained, bytes_per_token, expected) in cases {
            assert_eq!(fit(set, trained, bytes_per_token), expected);
        }
    }
}
