//! The tokenizer of a GGUF file, rebuilt as `tokenizer.json` would have it.

use tokenizers::models::bpe::{BPE, Merges, Vocab};
use tokenizers::normalizers::{NFC, Prepend, Replace, Sequence};
use tokenizers::pre_tokenizers::byte_level::ByteLevel;
use tokenizers::{AddedToken, NormalizerWrapper};

use super::export::TokenType;
use super::splitters::Splitter;
use super::{SPACE_MARK, Tokenizer};
use crate::Token;
use crate::error::unsupported;
use crate::gguf::Metadata;

/// A file names one or two end tokens, where a model may end its turn with any of these.
const TURN_ENDS: [&str; 10] = [
    "<|im_end|>",
    "<|eot_id|>",
    "<|eom_id|>",
    "<|end|>",
    "<end_of_turn>",
    "<|endoftext|>",
    "<|end_of_text|>",
    "<eos>",
    "<turn|>",
    "<|tool_response>",
];

enum Scheme {
    ByteLevel(&'static Splitter),
    SentencePiece,
    /// The same, with the merges written out.
    Gemma4,
}

/// Refuses a tokenizer that [`build`] does not know, without building it.
pub(crate) fn check(metadata: &Metadata) -> Result<(), String> {
    scheme(metadata).map(drop)
}

fn scheme(metadata: &Metadata) -> Result<Scheme, String> {
    match metadata.get("tokenizer.ggml.model")? {
        Some("llama") => Ok(Scheme::SentencePiece),
        Some("gemma4") => Ok(Scheme::Gemma4),
        Some("gpt2") => {
            let name = metadata.get("tokenizer.ggml.pre")?.unwrap_or("default");
            let refuse = || unsupported(format_args!("the pre-tokenizer {name:?}"));
            Splitter::named(name).map(Scheme::ByteLevel).ok_or_else(refuse)
        }
        None | Some("none" | "no_vocab") => Err("the file has no tokenizer".to_owned()),
        Some(other) => Err(unsupported(format_args!("the tokenizer {other:?}"))),
    }
}

/// `size` is the number of rows in the embedding.
pub(crate) fn build(metadata: &Metadata, size: usize) -> Result<Tokenizer, String> {
    let scheme = scheme(metadata)?;
    let tokens: Vec<&str> = metadata.require("tokenizer.ggml.tokens")?;
    let types: Vec<i64> = metadata.get("tokenizer.ggml.token_type")?.unwrap_or_default();
    if tokens.len() > size {
        return Err(format!("the tokenizer has {} tokens, and the embedding {size}", tokens.len()));
    }
    let is = |id: usize, wanted: TokenType| types.get(id) == Some(&(wanted as i64));
    // Reversed, so that a spelling which occurs twice means its first token.
    let used = tokens.iter().enumerate().rev().filter(|&(id, _)| !is(id, TokenType::Unused));
    let vocab: Vocab = used.map(|(id, &spelling)| (spelling.to_owned(), id as Token)).collect();
    let id_of = |role: &str| {
        let id: usize = metadata.require(&format!("tokenizer.ggml.{role}_token_id")).ok()?;
        (id < tokens.len()).then_some(id as Token)
    };

    let is_sentencepiece = !matches!(scheme, Scheme::ByteLevel(_));
    let unknown = id_of("unknown").map(|id| tokens[id as usize]);
    let mut inner = match scheme {
        Scheme::ByteLevel(splitter) => byte_level(vocab, listed_merges(metadata)?, splitter),
        Scheme::Gemma4 => sentencepiece(vocab, listed_merges(metadata)?, unknown, false),
        Scheme::SentencePiece => {
            let scores: Vec<f32> = metadata.require("tokenizer.ggml.scores")?;
            if [scores.len(), types.len()] != [tokens.len(); 2] {
                return Err("the tokenizer lacks a score or a type for some tokens".to_owned());
            }
            let merges = merges_by_score(&tokens, &scores, &vocab, |id| is(id, TokenType::Normal));
            let adds_space = metadata.get("tokenizer.ggml.add_space_prefix")?.unwrap_or(true);
            sentencepiece(vocab, merges, unknown, adds_space)
        }
    }
    .map_err(|error| format!("the tokenizer is damaged: {error}"))?;

    // Phi-3's role tokens swallow the white space after them. GGUF has no key for that.
    let is_phi = is_sentencepiece && metadata.get("general.architecture")? == Some("phi3");
    let added = tokens.iter().enumerate().filter_map(|(id, &spelling)| {
        let special = is(id, TokenType::Control) || is(id, TokenType::Unknown);
        let strips = is_phi && !matches!(spelling, "<unk>" | "<s>" | "<|endoftext|>");
        (special || is(id, TokenType::UserDefined))
            .then(|| AddedToken::from(spelling, special).normalized(false).rstrip(strips))
    });
    inner.add_tokens(added).map_err(|error| format!("the tokenizer is damaged: {error}"))?;

    let is_added = |&id: &Token| !is(id as usize, TokenType::Normal);
    let usual =
        TURN_ENDS.iter().filter_map(|spelling| inner.token_to_id(spelling)).filter(is_added);
    let ends: Vec<_> = ["eos", "eot", "eom"].into_iter().filter_map(id_of).chain(usual).collect();
    let adds_bos = metadata.get("tokenizer.ggml.add_bos_token")?.unwrap_or(is_sentencepiece);
    Ok(Tokenizer::new(inner, size, ends, id_of("bos").filter(|_| adds_bos)))
}

fn listed_merges(metadata: &Metadata) -> Result<Merges, String> {
    let merges: Vec<&str> = metadata.require("tokenizer.ggml.merges")?;
    let pairs = merges.iter().map(|it| it.split_once(' ').map(|(a, b)| (a.into(), b.into())));
    Ok(pairs.collect::<Option<_>>().ok_or("the tokenizer is damaged: a merge is not two tokens")?)
}

fn byte_level(
    vocab: Vocab,
    merges: Merges,
    splitter: &Splitter,
) -> tokenizers::Result<tokenizers::Tokenizer> {
    let model = BPE::builder().vocab_and_merges(vocab, merges).ignore_merges(splitter.whole_words);
    let mut tokenizer = tokenizers::Tokenizer::new(model.build()?);
    tokenizer.with_normalizer(splitter.composes.then_some(NFC))?;
    tokenizer.with_pre_tokenizer(Some(splitter.steps()?)).with_decoder(Some(ByteLevel::default()));
    Ok(tokenizer)
}

fn sentencepiece(
    vocab: Vocab,
    merges: Merges,
    unknown: Option<&str>,
    adds_space: bool,
) -> tokenizers::Result<tokenizers::Tokenizer> {
    let mut model = BPE::builder().vocab_and_merges(vocab, merges).byte_fallback(true);
    if let Some(spelling) = unknown {
        model = model.unk_token(spelling.to_owned()).fuse_unk(true);
    }
    let prefix = adds_space.then(|| NormalizerWrapper::from(Prepend::new(SPACE_MARK.to_owned())));
    let steps = prefix.into_iter().chain([Replace::new(" ", SPACE_MARK)?.into()]).collect();
    let mut tokenizer = tokenizers::Tokenizer::new(model.build()?);
    tokenizer.with_normalizer(Some(Sequence::new(steps)))?;
    Ok(tokenizer)
}

/// SentencePiece joins the two neighbours whose joined piece has the best score. That is BPE with a
/// merge for every way of cutting a piece into two others, ranked by the piece's score.
fn merges_by_score(
    tokens: &[&str],
    scores: &[f32],
    vocab: &Vocab,
    is_learned: impl Fn(usize) -> bool,
) -> Merges {
    let mut merges = Vec::new();
    for (id, (spelling, &score)) in tokens.iter().zip(scores).enumerate() {
        let cuts = spelling.char_indices().skip(1).map(|(at, _)| spelling.split_at(at));
        let known = cuts.filter(|(left, right)| {
            is_learned(id) && vocab.contains_key(*left) && vocab.contains_key(*right)
        });
        merges.extend(known.map(|(left, right)| (score, left, right)));
    }
    // Runs of spaces all have one score. Preferring a long left side then merges from the left.
    merges.sort_by(|one, other| other.0.total_cmp(&one.0).then(other.1.len().cmp(&one.1.len())));
    merges.into_iter().map(|(_, left, right)| (left.to_owned(), right.to_owned())).collect()
}
