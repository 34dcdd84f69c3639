//! Constrained decoding, which keeps an answer within its schema and never bends what the model means.
//!
//! A grammar sees one token at a time. If it simply forced a token that fits, `3 February 2024` under
//! `format: date` would go on from its `3` to become `3022-04-01`, and 150 under `maximum: 100` would
//! become 15. So each schema gives two grammars, which llguidance follows side by side:
//!
//! | Grammar | Has | Where the model's token does not fit |
//! |---|---|---|
//! | Loose | The structure: types, keys, counts, and choices from an enum | The best one that fits is taken. |
//! | Strict | Also formats, patterns, lengths, bounds and distinct items | Another is taken only if the model likes it about as well. |
//!
//! Otherwise the model finishes the value as it meant it. The [`Guide`] then respells it, if that is
//! all it takes, or reports a [`Violation`], and the model is told and writes that value again.
//!
//! llguidance's mask over the whole vocabulary is the costly part, and a model that was told the schema
//! mostly picks a token that fits. So that one token is tried first.

#[cfg(test)]
mod call_tests;
mod format;
mod guide;
mod lark;
#[cfg(test)]
mod libraries;
mod number;
mod parser;
mod prompt;
mod respell;
mod scalars;
mod schema;
mod stated;
mod string;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::thread;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, InferenceCapabilities, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory};
use nearside_transformer::Token;
use serde_json::{Value, json};

pub(crate) use self::format::format_pattern;
pub(crate) use self::guide::{Guide, Violation};
use self::lark::{Checks, Lark};
pub(crate) use self::parser::Shape;
use self::parser::{Parser, gave_up};
pub(crate) use self::prompt::{for_prompt, has_nullable, has_optional, parameters};
use self::schema::{Subject, translate};
use self::stated::Stated;
use crate::calls::CallFormat;
use crate::cancel::Cancel;
use crate::conversation::{Conversation, Response};
use crate::error::Error;
use crate::vocabulary::Vocabulary;

/// llguidance recurses once for each rule in a chain. Stack that goes unused costs no memory.
const STACK_BYTES: usize = 512 << 20;

/// Makes grammars for one vocabulary.
pub(crate) struct Compiler(ParserFactory);

impl Compiler {
    pub(crate) fn new(vocabulary: &Vocabulary) -> Self {
        // A token with no text fits no grammar. llguidance keeps the byte 0xFF for its own use, and
        // wants an end token, which is made up because the decoder looks after endings itself.
        let size = vocabulary.pieces.len() as Token;
        let texts = (0..size).map(|token| vocabulary.text(token));
        let texts = texts.map(|text| if text.contains(&0xff) { &[] } else { text });
        let words: Vec<_> = texts.chain([&b"\xffend"[..]]).map(<[u8]>::to_vec).collect();
        let trie = TokTrie::from(&TokRxInfo::new(size + 1, size), &words);
        let tokens: TokEnv = Arc::new(ApproximateTokEnv::new(trie));
        let factory = ParserFactory::new(&tokens, InferenceCapabilities::default(), &[]);
        let mut factory = factory.expect("only a regex can be at fault, and it is given none");
        let limits = factory.quiet().limits_mut();
        // Its long errors quote the answer so far, which is not for logs.
        limits.verbose_errors = false;
        // Any property of any branch of a union may come next.
        (limits.max_items_in_row, limits.step_max_items) = (20_000, 500_000);
        Self(factory)
    }

    /// The guide for all that the conversation lets an answer be, other than free text.
    pub(crate) fn guide(
        &self,
        conversation: &Conversation,
        format: CallFormat,
        cancel: &Cancel,
    ) -> Result<Guide, Error> {
        let compile = || {
            // If llguidance can't take so much, the model writes any JSON, which is then checked.
            self.compile(conversation, format, cancel, false)
                .or_else(|_| self.compile(conversation, format, cancel, true))
        };
        thread::scope(|scope| {
            let worker =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, compile)?;
            worker.join().map_err(|_| Error::failed("the compiler of grammars panicked"))?
        })
    }

    fn compile(
        &self,
        conversation: &Conversation,
        format: CallFormat,
        cancel: &Cancel,
        ignores_schemas: bool,
    ) -> Result<Guide, Error> {
        let stated = Stated::of(conversation);
        let mut checks = Checks { is_partial: ignores_schemas, stated, ..Checks::default() };
        let mut rule = |lark: &mut Lark, schema: Value, subject| {
            cancel.check()?;
            let any = if subject == Subject::Arguments { "any_object" } else { "any" };
            let rule =
                if ignores_schemas { None } else { translate(&schema, subject, lark, &mut checks) };
            // What no value fits is for the check to refuse, which can say why.
            checks.is_partial |= rule.is_none();
            Ok::<_, Error>(rule.unwrap_or_else(|| any.to_owned()))
        };

        let mut grammars = Vec::new();
        let Conversation { tools, calling, response, .. } = conversation;
        if !tools.is_empty() {
            let mut lark = Lark::default();
            lark.shared = format.rules(tools, calling.allows_several());
            for (index, tool) in tools.iter().enumerate().filter(|_| format.has_json_arguments()) {
                let arguments = rule(&mut lark, parameters(tool).into(), Subject::Arguments)?;
                lark.shared += &format!("arguments_{index}: {arguments}\n");
            }
            grammars.push((Shape::Calls, lark.finish()));
        }
        let schema = match response {
            Response::Text => None,
            // Given the choice, a model that wants to write prose opens a string.
            Response::AnyJson => Some(json!({"type": ["object", "array"]})),
            Response::Schema(schema) => Some(schema.clone().into()),
        };
        if let Some(schema) = schema {
            let mut lark = Lark::default();
            let json = rule(&mut lark, schema, Subject::Response)?;
            lark.shared += &format!("start: GAP? {json}\n");
            grammars.push((Shape::Json, lark.finish()));
        }

        let parser = |index: usize| {
            let branches = grammars.iter().map(|(shape, texts)| {
                cancel.check()?;
                let grammar = TopLevelGrammar::from_lark(texts[index].clone());
                let matcher = Matcher::new(self.0.create_parser(grammar));
                matcher.get_error().map_or(Ok((*shape, matcher)), |cause| Err(gave_up(cause)))
            });
            Ok::<_, Error>(Parser::new(
                branches.collect::<Result<_, _>>()?,
                Arc::clone(self.0.tok_env()),
            ))
        };
        checks.calls_are_not_json = !format.has_json_arguments();
        Ok(Guide::new(parser(0)?, parser(1).ok(), checks))
    }
}
