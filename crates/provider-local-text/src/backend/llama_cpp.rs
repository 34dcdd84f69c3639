//! Any GGUF model, on llama.cpp.

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::thread;

use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token_type::LlamaTokenAttr;
use llama_cpp_2::{LogOptions, send_logs_to_tracing};
use nearside_transformer::{Piece, PieceKind, Token, threads};

use super::network::{Chunk, Network, checked};
use crate::error::Error;
use crate::vocabulary::Vocabulary;

/// More would prefill a little faster, but make cancelling and the next turn slower.
const CHUNK_SIZE: usize = 128;
/// llama.cpp takes all of a context's memory at once. So the first holds this many tokens, and one
/// that fills up is replaced by a larger one, which has to prefill them again.
const FIRST_CAPACITY: usize = 4096;
/// About what a context takes besides its KV cache.
const CONTEXT_BYTES: usize = 64 << 20;

/// llama.cpp is built for AVX2, and would kill the process on an older processor.
pub(super) fn check() -> Result<(), Error> {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return Err(Error::Unusable(
            "llama.cpp needs a processor with AVX2: use the built-in backend".to_owned(),
        ));
    }
    Ok(())
}

/// Whether it was built for a kind of GPU that this machine has.
pub(super) fn has_gpu() -> bool {
    let may_have =
        cfg!(any(target_os = "macos", feature = "cuda", feature = "metal", feature = "vulkan"));
    may_have && check().is_ok() && library().is_ok_and(LlamaBackend::supports_gpu_offload)
}

fn library() -> Result<&'static LlamaBackend, Error> {
    static LIBRARY: LazyLock<llama_cpp_2::Result<LlamaBackend>> = LazyLock::new(|| {
        send_logs_to_tracing(LogOptions::default());
        LlamaBackend::init()
    });
    LIBRARY.as_ref().map_err(|error| Error::Unusable(format!("llama.cpp could not start: {error}")))
}

/// A loaded file.
#[derive(Clone)]
pub(crate) struct Loaded(Arc<LlamaModel>);

impl Loaded {
    pub(crate) fn new(path: &Path, gpu_layers: Option<u32>) -> Result<Self, Error> {
        let parameters =
            LlamaModelParams::default().with_n_gpu_layers(gpu_layers.unwrap_or(u32::MAX));
        let model = LlamaModel::load_from_file(library()?, path, &parameters);
        let cause = "llama.cpp can't load the model: the file is truncated, damaged, or of an unknown architecture";
        Ok(Self(Arc::new(model.map_err(|_| Error::in_file(path, cause))?)))
    }

    pub(crate) fn trained_window(&self) -> usize {
        self.0.n_ctx_train() as usize
    }

    /// The tokenizer that the file carries. llama.cpp aborts if there is none.
    pub(crate) fn vocabulary(&self) -> Vocabulary {
        let (vocab, model) = (self.0.vocab(), self.clone());
        let tokens = || (0..self.0.n_vocab()).map(LlamaToken);
        let piece = |token| {
            let attributes = vocab.attr(token);
            let kind = if attributes.intersects(LlamaTokenAttr::Control | LlamaTokenAttr::Unknown) {
                PieceKind::Special
            } else if attributes.contains(LlamaTokenAttr::UserDefined) {
                PieceKind::Added
            } else {
                PieceKind::Learned
            };
            Piece::new(vocab.token_to_piece(token, true, None), kind)
        };
        Vocabulary {
            pieces: tokens().map(piece).collect(),
            end_tokens: tokens()
                .filter(|&it| vocab.is_eog(it))
                .map(|it| it.0.cast_unsigned())
                .collect(),
            opening_token: vocab.bos().0.try_into().ok().filter(|_| vocab.should_add_bos()),
            encode: Box::new(move |text| model.encode(text)),
        }
    }

    /// `bytes_per_token` is that of the KV cache, if it is known.
    pub(crate) fn network(
        &self,
        window: usize,
        bytes_per_token: Option<usize>,
    ) -> impl Network + use<> {
        Contexts { model: self.clone(), window, bytes_per_token }
    }

    fn context(&self, capacity: usize) -> Result<Context, Error> {
        let threads = threads() as i32;
        let parameters = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(capacity as u32))
            .with_n_batch(CHUNK_SIZE as u32)
            .with_n_ubatch(CHUNK_SIZE as u32)
            // Keeps what slid out of a sliding window, so that any prefix can be returned to.
            .with_swa_full(true)
            .with_n_threads(threads)
            .with_n_threads_batch(threads);
        let library = library()?;
        Context::try_new(Arc::clone(&self.0), |model| model.new_context(library, parameters))
            .map_err(|_| {
                Error::Unusable(format!(
                    "llama.cpp could not allocate a context of {capacity} tokens"
                ))
            })
    }

    fn encode(&self, text: &str) -> Result<Vec<Token>, Error> {
        // Some vocabularies split words with `std::regex`, which recurses once for each character of
        // a word. Stack that goes unused costs no memory.
        let tokens = thread::scope(|scope| {
            let worker =
                thread::Builder::new().stack_size((text.len() + 2048).saturating_mul(1024));
            let worker = worker
                .spawn_scoped(scope, || self.0.vocab().tokenize(text.as_bytes(), false, true))?;
            Ok::<_, Error>(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(tokens.into_iter().map(|token| token.0.cast_unsigned()).collect())
    }
}

self_cell::self_cell!(
    struct Context {
        owner: Arc<LlamaModel>,
        #[not_covariant]
        dependent: LlamaContext,
    }
);

/// Each sequence has a context of its own, so no request's numbers depend on another's.
struct Contexts {
    model: Loaded,
    window: usize,
    bytes_per_token: Option<usize>,
}

struct Cache {
    context: Context,
    capacity: usize,
}

impl Network for Contexts {
    type Cache = Cache;

    fn chunk_size(&self) -> usize {
        CHUNK_SIZE
    }

    fn is_batch_invariant(&self) -> bool {
        false
    }

    fn new_cache(&self) -> Result<Cache, Error> {
        let capacity = self.window.min(FIRST_CAPACITY);
        Ok(Cache { context: self.model.context(capacity)?, capacity })
    }

    fn fork(&self, _: &Cache) -> Option<Cache> {
        None
    }

    fn bytes(&self, caches: &[&Cache]) -> usize {
        let tokens: usize = caches.iter().map(|cache| cache.capacity).sum();
        let keys_and_values = tokens.saturating_mul(self.bytes_per_token.unwrap_or(usize::MAX));
        keys_and_values.saturating_add(caches.len() * CONTEXT_BYTES)
    }

    fn rewind(&self, cache: &mut Cache, length: usize) -> usize {
        cache.context.with_dependent_mut(|_, context| {
            // A recurrent model's state can't be cut back.
            if context.clear_kv_cache_seq(Some(0), Some(length as u32), None) == Ok(true) {
                return length;
            }
            context.clear_kv_cache();
            0
        })
    }

    fn reserve(&self, cache: &mut Cache, length: usize) -> Result<bool, Error> {
        if length <= cache.capacity {
            return Ok(false);
        }
        let capacity = (length + FIRST_CAPACITY / 4).next_power_of_two().min(self.window);
        *cache = Cache { context: self.model.context(capacity)?, capacity };
        Ok(true)
    }

    fn forward(&mut self, chunks: Vec<Chunk<'_, Cache>>) -> Result<Vec<Vec<f32>>, Error> {
        let mut logits = Vec::new();
        for Chunk { cache, tokens, position, wants_logits, .. } in chunks {
            let mut batch = LlamaBatch::new(tokens.len(), 1);
            for (index, token) in tokens.iter().enumerate() {
                let wanted = wants_logits && index + 1 == tokens.len();
                batch
                    .add(LlamaToken(token.cast_signed()), (position + index) as i32, &[0], wanted)
                    .map_err(Error::failed)?;
            }
            cache.context.with_dependent_mut(|_, context| {
                context.decode(&mut batch).map_err(Error::failed)?;
                logits.extend(
                    wants_logits.then(|| context.get_logits_ith(batch.n_tokens() - 1).to_vec()),
                );
                Ok::<_, Error>(())
            })?;
        }
        checked(logits)
    }
}
