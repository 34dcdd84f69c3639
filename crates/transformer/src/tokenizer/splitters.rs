//! How byte-level tokenizers cut text into words. A GGUF file gives only a name for it, as
//! `tokenizer.ggml.pre`; `tokenizer.json` has the steps.

use tokenizers::SplitDelimiterBehavior;
use tokenizers::pre_tokenizers::PreTokenizerWrapper as Stage;
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::pre_tokenizers::digits::Digits;
use tokenizers::pre_tokenizers::sequence::Sequence;
use tokenizers::pre_tokenizers::split::{Split, SplitPattern};

pub(super) struct Splitter {
    /// The first is the one that is written.
    pub(super) names: &'static [&'static str],
    words: Words<'static>,
    /// A word that is in the vocabulary is one token, whatever the merges would make of it.
    pub(super) whole_words: bool,
    /// Text is put into Unicode's composed form first.
    pub(super) composes: bool,
}

#[derive(PartialEq)]
enum Words<'a> {
    Gpt2,
    /// Each digit alone, and then as GPT-2.
    DigitsThenGpt2,
    Pattern(&'a str),
}

const LLAMA_3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const QWEN_2: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const QWEN_3_5: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}| ?[^\s\p{L}\p{M}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const TEKKEN: &str = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const GPT_4O: &str = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+";

const fn splitter(names: &'static [&'static str], words: Words<'static>) -> Splitter {
    Splitter { names, words, whole_words: false, composes: false }
}

static SPLITTERS: [Splitter; 8] = [
    splitter(&["gpt-2", "phi-2"], Words::Gpt2),
    splitter(&["smollm", "refact", "starcoder"], Words::DigitsThenGpt2),
    splitter(&["dbrx"], Words::Pattern(LLAMA_3)),
    Splitter {
        whole_words: true,
        ..splitter(
            &["llama-bpe", "llama3", "llama-v3", "smaug-bpe", "lfm2"],
            Words::Pattern(LLAMA_3),
        )
    },
    Splitter { composes: true, ..splitter(&["qwen2", "deepseek-r1-qwen"], Words::Pattern(QWEN_2)) },
    Splitter { composes: true, ..splitter(&["qwen35"], Words::Pattern(QWEN_3_5)) },
    Splitter { whole_words: true, ..splitter(&["tekken"], Words::Pattern(TEKKEN)) },
    splitter(&["gpt-4o"], Words::Pattern(GPT_4O)),
];

impl Splitter {
    pub(super) fn named(name: &str) -> Option<&'static Self> {
        SPLITTERS.iter().find(|splitter| splitter.names.contains(&name))
    }

    /// The splitter that has these steps, and if possible this way with whole words.
    pub(super) fn recognize(whole: &Stage, whole_words: bool) -> Option<&'static Self> {
        let steps = if let Stage::Sequence(steps) = whole {
            steps.as_ref()
        } else {
            std::slice::from_ref(whole)
        };
        let words = match steps {
            [Stage::ByteLevel(bytes)] if bytes.use_regex => Words::Gpt2,
            [Stage::Digits(digits), Stage::ByteLevel(_)] if digits.individual_digits => {
                Words::DigitsThenGpt2
            }
            [
                Stage::Split(Split { pattern: SplitPattern::Regex(pattern), .. }),
                Stage::ByteLevel(_),
            ] => Words::Pattern(pattern),
            _ => return None,
        };
        let same = SPLITTERS.iter().filter(|splitter| splitter.words == words);
        same.min_by_key(|splitter| splitter.whole_words != whole_words)
    }

    pub(super) fn steps(&self) -> tokenizers::Result<Sequence> {
        let bytes = |as_gpt2| Stage::from(ByteLevel::new(false, false, as_gpt2));
        Ok(Sequence::new(match self.words {
            Words::Gpt2 => vec![bytes(true)],
            Words::DigitsThenGpt2 => vec![Digits::new(true).into(), bytes(true)],
            Words::Pattern(pattern) => {
                let pattern = SplitPattern::Regex(pattern.to_owned());
                vec![
                    Split::new(pattern, SplitDelimiterBehavior::Isolated, false)?.into(),
                    bytes(false),
                ]
            }
        }))
    }
}
