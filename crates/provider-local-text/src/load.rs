//! From a model's files to a generator in memory.

use std::path::{Path, PathBuf};

use nearside_transformer::{Checkpoint, Description, Gguf, Settings, Transformer};

#[cfg(feature = "llama-cpp")]
use crate::backend::llama_cpp::Loaded;
use crate::backend::{Backend, Network};
use crate::chat::Chat;
use crate::error::Error;
use crate::generation::Generator;
use crate::shelf::Stock;
use crate::template::Template;
use crate::vocabulary::Vocabulary;

/// The most that the KV cache may come to take, unless the window is set.
const CACHE_BYTES: u64 = 4 << 30;
/// That bound never makes a window smaller than this.
const LEAST_WINDOW: usize = 4096;

struct Parts {
    settings: Settings,
    vocabulary: Vocabulary,
    network: Box<dyn Network>,
    window: usize,
}

/// `window` is the one that was set, if any.
pub(crate) fn load(
    stock: &Stock,
    backend: Backend,
    window: Option<usize>,
) -> Result<Generator, Error> {
    backend.check()?;
    let parts = match stock {
        Stock::Published { parts, .. } => published(parts, backend, window)?,
        Stock::Converted { checkpoint, weights } => {
            converted(checkpoint, weights, backend, window)?
        }
    };
    let template =
        Template::new(&parts.settings).map_err(|cause| Error::in_file(stock.gguf(), cause))?;
    let chat = Chat::new(template, parts.vocabulary, parts.window)?;
    Ok(Generator::new(chat, parts.settings.sampling, parts.network))
}

#[cfg_attr(not(feature = "llama-cpp"), expect(unused_variables))]
fn published(parts: &[PathBuf], backend: Backend, window: Option<usize>) -> Result<Parts, Error> {
    let file = Gguf::open(parts)?;
    let settings = file.settings()?;
    #[cfg(feature = "llama-cpp")]
    if backend == Backend::LlamaCpp {
        let model = Loaded::new(&parts[0])?;
        let window =
            fit(window, model.trained_window(), file.half_precision_cache_bytes_per_token());
        let network = Box::new(model.network(window)?);
        return Ok(Parts { settings, vocabulary: model.vocabulary(), network, window });
    }
    let description = file.description()?;
    Ok(Parts {
        settings,
        vocabulary: file.tokenizer()?.into(),
        network: Box::new(Transformer::load(&file, &description)?),
        window: window_of(&description, window),
    })
}

fn converted(
    folder: &Path,
    weights: &Path,
    backend: Backend,
    window: Option<usize>,
) -> Result<Parts, Error> {
    let checkpoint = Checkpoint::read(folder)?;
    let (vocabulary, description) = (checkpoint.tokenizer()?.into(), checkpoint.description());
    let window = window_of(description, window);
    let network: Box<dyn Network> = match backend {
        #[cfg(feature = "llama-cpp")]
        Backend::LlamaCpp => Box::new(Loaded::new(weights)?.network(window)?),
        #[cfg(not(feature = "llama-cpp"))]
        Backend::LlamaCpp => return Err(Error::failed("this build has no llama.cpp")),
        Backend::Candle => {
            Box::new(Transformer::load(&Gguf::open(&[weights.to_owned()])?, description)?)
        }
    };
    Ok(Parts { settings: checkpoint.settings().clone(), vocabulary, network, window })
}

fn window_of(description: &Description, set: Option<usize>) -> usize {
    fit(set, description.trained_window(), Some(description.cache_bytes_per_token()))
}

fn fit(set: Option<usize>, trained: usize, bytes_per_token: Option<usize>) -> usize {
    let affordable = bytes_per_token.and_then(|bytes| CACHE_BYTES.checked_div(bytes as u64));
    let affordable = affordable.and_then(|tokens| usize::try_from(tokens).ok()).unwrap_or(0);
    set.unwrap_or(affordable.max(LEAST_WINDOW)).min(trained)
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
