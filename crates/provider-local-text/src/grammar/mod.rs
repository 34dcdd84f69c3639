//! Constrained decoding: which tokens keep an answer within its schema, or within a tool call.
//!
//! llguidance does the parsing. Its mask over the whole vocabulary is the costly part, and a model
//! that was told the schema mostly picks a token that fits. So the decoder asks about that one
//! token first, and for a mask only when it does not fit.

mod guide;
mod schema;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::thread;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, InferenceCapabilities, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory};
use nearside_engine::contracts::{JsonObject, Tool};
use nearside_transformer::Token;
use serde_json::json;

pub(crate) use self::guide::{Guide, Shape};
use self::schema::{GAP, Schema};
use crate::calls::CallFormat;
use crate::conversation::{Calling, Conversation, Response};
use crate::error::Error;
use crate::vocabulary::Vocabulary;

/// llguidance recurses once for each `$ref` in a chain. Stack that goes unused costs no memory.
const STACK_BYTES: usize = 512 << 20;

/// Makes grammars for one vocabulary.
pub(crate) struct Compiler(ParserFactory);

impl Compiler {
    pub(crate) fn new(vocabulary: &Vocabulary) -> Result<Self, String> {
        // A token with no text fits no grammar. llguidance keeps the byte 0xFF for its own use, and
        // wants an end token, which is made up because the decoder looks after endings itself.
        let size = vocabulary.pieces.len() as Token;
        let texts = (0..size).map(|token| vocabulary.text(token));
        let texts = texts.map(|text| if text.contains(&0xff) { &[] } else { text });
        let words: Vec<_> = texts.chain([&b"\xffend"[..]]).map(<[u8]>::to_vec).collect();
        let trie = TokTrie::from(&TokRxInfo::new(size + 1, size), &words);
        let tokens: TokEnv = Arc::new(ApproximateTokEnv::new(trie));
        let factory = ParserFactory::new(&tokens, InferenceCapabilities::default(), &[]);
        let mut factory = factory.map_err(|error| error.to_string())?;
        // Its long errors quote the answer so far, which is not for logs.
        factory.quiet().limits_mut().verbose_errors = false;
        Ok(Self(factory))
    }

    /// The guide for all that the conversation lets an answer be, other than free text.
    pub(crate) fn guide(
        &self,
        conversation: &Conversation,
        format: CallFormat,
    ) -> Result<Guide, Error> {
        let compile = || {
            let calls = self.calls(conversation, format)?.map(|it| (Shape::Calls, it));
            let json = self.json(&conversation.response)?.map(|it| (Shape::Json, it));
            Ok(Guide::new(calls.into_iter().chain(json).collect(), Arc::clone(self.0.tok_env())))
        };
        thread::scope(|scope| {
            let worker =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, compile)?;
            worker
                .join()
                .map_err(|_| refused("a schema", "the compiler of grammars gave up on it"))?
        })
    }

    fn json(&self, response: &Response) -> Result<Option<Matcher>, Error> {
        let schema = match response {
            Response::Text => return Ok(None),
            // Given the choice, a model that wants to write prose opens a string.
            Response::AnyJson => Schema::new(object([("type", json!(["object", "array"]))])),
            Response::Schema(schema) => Schema::new(schema.clone()),
        };
        self.one("the response schema", &schema).map(Some)
    }

    fn calls(
        &self,
        conversation: &Conversation,
        format: CallFormat,
    ) -> Result<Option<Matcher>, Error> {
        let Conversation { tools, calling, .. } = conversation;
        if tools.is_empty() {
            return Ok(None);
        }
        let names = tools.iter().map(|tool| tool.name.as_str());
        let mut rules = format.rules(names, *calling != Calling::ExactlyOne);
        let schemas: Vec<_> =
            tools.iter().map(|tool| Schema::of_arguments(parameters(tool))).collect();
        for (index, schema) in schemas.iter().enumerate() {
            rules += &format!("arguments_{index}: %json {schema}\n");
        }
        self.compile(&rules).map(Some).or_else(|cause| {
            for (tool, schema) in tools.iter().zip(&schemas) {
                self.one(&format!("the parameters of `{}`", tool.name), schema)?;
            }
            Err(refused("the tools", &cause))
        })
    }

    fn one(&self, what: &str, schema: &Schema) -> Result<Matcher, Error> {
        let compile =
            |schema: &Schema| self.compile(&format!("start: GAP? json\njson: %json {schema}\n"));
        compile(schema)
            .map_err(|cause| refused(what, &schema.blame(&cause, |it| compile(it).is_ok())))
    }

    fn compile(&self, rules: &str) -> Result<Matcher, String> {
        let grammar = TopLevelGrammar::from_lark(format!("{rules}GAP: /{GAP}/\n"));
        let matcher = Matcher::new(self.0.create_parser(grammar));
        matcher.get_error().map_or(Ok(matcher), Err)
    }
}

/// A tool's parameters. One that has none takes an empty object.
pub(crate) fn parameters(tool: &Tool) -> JsonObject {
    let none = || object([("type", json!("object")), ("properties", json!({}))]);
    tool.parameters.clone().filter(|given| !given.is_empty()).unwrap_or_else(none)
}

/// The most items or characters that any schema of the conversation demands in one place.
pub(crate) fn least_items(conversation: &Conversation) -> usize {
    let response =
        if let Response::Schema(schema) = &conversation.response { Some(schema) } else { None };
    let parameters = conversation.tools.iter().filter_map(|tool| tool.parameters.as_ref());
    parameters.chain(response).map(schema::largest_minimum).max().unwrap_or(0)
}

fn object<const N: usize>(members: [(&str, serde_json::Value); N]) -> JsonObject {
    members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

fn refused(what: &str, cause: &str) -> Error {
    Error::Refused(format!("a model on this device can't be held to {what}: {cause}"))
}
