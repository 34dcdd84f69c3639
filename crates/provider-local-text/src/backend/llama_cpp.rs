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

use super::{Network, Token, Vocabulary, looks_like_control, threads};
use crate::chat::Template;
use crate::error::Error;

/// More would read a prompt a little faster, but make cancelling and the next turn slower.
const SLICE: usize = 128;

/// llama.cpp is built for AVX2, and would kill the process on an older processor.
pub(crate) fn check_processor() -> Result<(), Error> {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return Err(Error::Unusable(
            "llama.cpp needs a processor with AVX2: use the candle backend".to_owned(),
        ));
    }
    Ok(())
}

fn library() -> Result<&'static LlamaBackend, Error> {
    static LIBRARY: LazyLock<llama_cpp_2::Result<LlamaBackend>> = LazyLock::new(|| {
        send_logs_to_tracing(LogOptions::default());
        LlamaBackend::init()
    });
    LIBRARY.as_ref().map_err(|error| Error::Unusable(format!("llama.cpp could not start: {error}")))
}

/// A loaded file. As a [`Vocabulary`], it is the tokenizer that the file carries.
#[derive(Clone)]
pub(crate) struct Gguf(Arc<LlamaModel>);

impl Gguf {
    pub(crate) fn load(path: &Path) -> Result<Self, Error> {
        let model = LlamaModel::load_from_file(library()?, path, &LlamaModelParams::default());
        let cause =
            "llama.cpp can't load it: it is cut short, damaged, or of an unknown architecture";
        Ok(Self(Arc::new(model.map_err(|_| Error::in_file(path, cause))?)))
    }

    pub(crate) fn trained_window(&self) -> usize {
        self.0.n_ctx_train() as usize
    }

    pub(crate) fn template(&self) -> Result<Template, String> {
        // llama.cpp aborts when asked about the tokens of a file that has none.
        if matches!(
            self.0.meta_val_str("tokenizer.ggml.model").as_deref(),
            Ok("none" | "no_vocab") | Err(_)
        ) {
            return Err("it has no tokenizer".to_owned());
        }
        let source = self
            .0
            .chat_template(None)
            .map_err(|_| "it has no chat template: use a model that is tuned for chat")?;
        let vocab = self.0.vocab();
        Template::new(
            &source.as_c_str().to_string_lossy(),
            self.spelling(vocab.bos()),
            self.spelling(vocab.eos()),
        )
    }

    pub(crate) fn network(&self, window: usize) -> Result<impl Network + use<>, Error> {
        let threads = threads() as i32;
        let parameters = LlamaContextParams::default()
            .with_n_ctx(NonZeroU32::new(window as u32))
            .with_n_batch(SLICE as u32)
            .with_n_ubatch(SLICE as u32)
            // Keeps what slid out of a sliding window, so that any prefix can be returned to.
            .with_swa_full(true)
            .with_n_threads(threads)
            .with_n_threads_batch(threads);
        let library = library()?;
        Context::try_new(Arc::clone(&self.0), |model| model.new_context(library, parameters))
            .map_err(|_| {
                Error::Unusable(format!(
                    "llama.cpp could not make room for a window of {window} tokens"
                ))
            })
    }

    fn tokens(&self) -> impl Iterator<Item = LlamaToken> {
        (0..self.0.n_vocab()).map(LlamaToken)
    }

    /// Empty for a token that the vocabulary does not have, which llama.cpp gives as -1.
    fn spelling(&self, token: LlamaToken) -> String {
        if token.0 < 0 {
            return String::new();
        }
        self.0.vocab().text(token).unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl Vocabulary for Gguf {
    fn encode(&self, text: &str) -> Result<Vec<Token>, Error> {
        // Some vocabularies split words with `std::regex`, which recurses once for each character of
        // a word. Stack that goes unused costs no memory.
        let tokens = thread::scope(|scope| {
            let worker =
                thread::Builder::new().stack_size((text.len() + 2048).saturating_mul(1024));
            let worker = worker
                .spawn_scoped(scope, || self.0.vocab().tokenize(text.as_bytes(), false, true))?;
            worker.join().map_err(|_| Error::failed("its tokenizer panicked"))
        })?;
        Ok(tokens.into_iter().map(|token| token.0.cast_unsigned()).collect())
    }

    fn decode(&self, tokens: &[Token]) -> Result<String, Error> {
        let vocab = self.0.vocab();
        let pieces = tokens
            .iter()
            .flat_map(|token| vocab.token_to_piece(LlamaToken(token.cast_signed()), false, None));
        Ok(String::from_utf8_lossy(&pieces.collect::<Vec<_>>()).into_owned())
    }

    fn is_end(&self, token: Token) -> bool {
        self.0.vocab().is_eog(LlamaToken(token.cast_signed()))
    }

    fn control_tokens(&self) -> Vec<String> {
        let control = |token| {
            let (kind, spelling) = (self.0.vocab().attr(token), self.spelling(token));
            let special = kind.intersects(LlamaTokenAttr::Control | LlamaTokenAttr::Unknown);
            let added = kind.contains(LlamaTokenAttr::UserDefined);
            (special || added && looks_like_control(&spelling)).then_some(spelling)
        };
        self.tokens().filter_map(control).collect()
    }

    fn longest_token(&self) -> usize {
        self.tokens().map(|token| self.spelling(token).len()).max().unwrap_or(1)
    }

    fn opening_token(&self) -> Option<Token> {
        let vocab = self.0.vocab();
        vocab.bos().0.try_into().ok().filter(|_| vocab.should_add_bos())
    }
}

self_cell::self_cell!(
    struct Context {
        owner: Arc<LlamaModel>,
        #[not_covariant]
        dependent: LlamaContext,
    }
);

impl Network for Context {
    fn slice(&self) -> usize {
        SLICE
    }

    fn is_slice_invariant(&self) -> bool {
        false
    }

    fn rewind(&mut self, length: usize) -> usize {
        self.with_dependent_mut(|_, context| {
            // A recurrent model's state can't be cut back.
            if context.clear_kv_cache_seq(Some(0), Some(length as u32), None) == Ok(true) {
                return length;
            }
            context.clear_kv_cache();
            0
        })
    }

    fn read(
        &mut self,
        tokens: &[Token],
        position: usize,
        predict: bool,
    ) -> Result<Vec<f32>, Error> {
        let mut batch = LlamaBatch::new(tokens.len(), 1);
        for (index, token) in tokens.iter().enumerate() {
            let wanted = predict && index + 1 == tokens.len();
            batch
                .add(LlamaToken(token.cast_signed()), (position + index) as i32, &[0], wanted)
                .map_err(Error::failed)?;
        }
        self.with_dependent_mut(|_, context| {
            context.decode(&mut batch).map_err(Error::failed)?;
            Ok(if predict {
                context.get_logits_ith(batch.n_tokens() - 1).to_vec()
            } else {
                Vec::new()
            })
        })
    }
}
