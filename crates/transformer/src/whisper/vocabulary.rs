//! Whisper's tokens: text first, then the end of the text, other special ones, and timestamps.

use std::path::Path;
use std::sync::Arc;

use super::config::Config;
use crate::checkpoint::files::{GENERATION_CONFIG, TOKENIZER, read_tokenizer};
use crate::{Error, Piece, Token, Tokenizer, log_sum_exp};

/// Subtitles begin a description of a sound with one of these, as in `[music]`.
const CAPTION_MARKS: [char; 9] = ['[', '(', '*', '{', '（', '【', '♪', '♫', '♬'];
/// A tag, and what Whisper calls its language.
const ALIASES: [(&str, &str); 5] =
    [("jv", "jw"), ("nb", "no"), ("fil", "tl"), ("iw", "he"), ("cmn", "zh")];

/// A language that a model knows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Language {
    code: Arc<str>,
    /// `None` in a model for English alone.
    token: Option<Token>,
}

impl Language {
    /// Its BCP 47 tag.
    pub fn tag(&self) -> &str {
        if &*self.code == "jw" { "jv" } else { &self.code }
    }
}

pub(super) struct Vocabulary {
    tokenizer: Tokenizer,
    pieces: Vec<Piece>,
    languages: Vec<Language>,
    /// All tokens below it are text.
    pub(super) end: Token,
    pub(super) start: Token,
    pub(super) no_speech: Token,
    /// All tokens above it are timestamps.
    pub(super) no_timestamps: Token,
    previous: Token,
    transcribe: Token,
    /// Text that is never speech, and that the model may not write.
    pub(super) suppressed: Vec<Token>,
    pub(super) caption_marks: Vec<Token>,
}

impl Vocabulary {
    pub(super) fn load(folder: &Path, config: &Config) -> Result<Self, Error> {
        let (size, generation) = (config.sizes.vocab_size, &config.generation);
        let mut inner = read_tokenizer(folder, size)?;
        inner.set_encode_special_tokens(true);
        let special = |names: &[&str]| {
            let found = names.iter().find_map(|name| inner.token_to_id(&format!("<|{name}|>")));
            found.ok_or_else(|| {
                Error::in_file(&folder.join(TOKENIZER), format!("<|{}|> is missing", names[0]))
            })
        };
        let (end, start) = (special(&["endoftext"])?, special(&["startoftranscript"])?);
        let (no_speech, no_timestamps) =
            (special(&["nospeech", "nocaptions"])?, special(&["notimestamps"])?);
        let (previous, transcribe) = (special(&["startofprev"])?, special(&["transcribe"])?);
        if !(end < no_timestamps && (no_timestamps as usize + 2) < size) {
            return Err(Error::in_file(
                &folder.join(TOKENIZER),
                "the model has no tokens for timestamps",
            ));
        }

        let listed =
            generation.lang_to_id.iter().flatten().filter(|(_, token)| (**token as usize) < size);
        let languages = match generation.is_multilingual {
            Some(false) => vec![Language { code: "en".into(), token: None }],
            Some(true) | None => Vec::from_iter(listed.map(|(spelling, &token)| Language {
                code: spelling.trim_matches(['<', '|', '>']).into(),
                token: Some(token),
            })),
        };
        if languages.is_empty() {
            return Err(Error::in_file(
                &folder.join(GENERATION_CONFIG),
                "lang_to_id lists no language",
            ));
        }
        let tokenizer = Tokenizer::new(inner, size, [], None);
        let pieces = tokenizer.pieces();
        let is_mark = |token: &Token| {
            let text = String::from_utf8_lossy(&pieces[*token as usize].bytes);
            text.trim_start().starts_with(CAPTION_MARKS)
        };
        Ok(Self {
            caption_marks: (0..end).filter(is_mark).collect(),
            suppressed: generation
                .suppress_tokens
                .iter()
                .flatten()
                .copied()
                .filter(|&it| it < end)
                .collect(),
            tokenizer,
            pieces,
            languages,
            end,
            start,
            no_speech,
            no_timestamps,
            previous,
            transcribe,
        })
    }

    pub(super) fn language(&self, tag: &str) -> Option<Language> {
        let primary = tag.split(['-', '_']).next()?.to_ascii_lowercase();
        let code =
            ALIASES.iter().find(|alias| alias.0 == primary).map_or(&*primary, |alias| alias.1);
        self.languages.iter().find(|language| &*language.code == code).cloned()
    }

    /// Each language's probability by the logits that follow `start`, the likeliest first.
    pub(super) fn languages(&self, logits: &[f32]) -> Vec<(Language, f32)> {
        let logit =
            |language: &Language| language.token.map_or(0.0, |token| logits[token as usize]);
        let total = log_sum_exp(&Vec::from_iter(self.languages.iter().map(logit)));
        let mut all =
            Vec::from_iter(self.languages.iter().map(|it| (it.clone(), (logit(it) - total).exp())));
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all
    }

    /// The tokens of a prompt. One that spells a timestamp loses it.
    pub(super) fn encode(&self, text: &str) -> Result<Vec<Token>, Error> {
        let words = text.split_whitespace().flat_map(|word| [" ", word]);
        let tokens = self.tokenizer.encode(&String::from_iter(words))?;
        Ok(tokens.into_iter().filter(|&token| token < self.end).collect())
    }

    /// What comes before a window's text.
    pub(super) fn opening(&self, prompt: &[Token], language: &Language) -> Vec<Token> {
        let mut tokens = Vec::from_iter((!prompt.is_empty()).then_some(self.previous));
        tokens.extend(prompt.iter().chain([&self.start]));
        tokens.extend(language.token.into_iter().flat_map(|language| [language, self.transcribe]));
        tokens
    }

    pub(super) fn bytes(&self, token: Token) -> &[u8] {
        &self.pieces[token as usize].bytes
    }

    /// A character that the model has left unfinished is left out.
    pub(super) fn text(&self, tokens: &[Token]) -> String {
        let bytes = Vec::from_iter(tokens.iter().flat_map(|&token| self.bytes(token)).copied());
        bytes.utf8_chunks().map(|chunk| chunk.valid()).collect()
    }
}
