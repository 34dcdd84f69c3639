//! Decoding under a schema's grammar, beside decoding freely.

use anyhow::Result;
use nearside::contracts::{
    ChatInput, ChatRequest, Message, NonEmptyVec, ResponseFormat, TaskRequest,
};
use nearside::local_text::{Backend, Model};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use super::chat::{Answer, Local, greedy};
use crate::documents::sentences;
use crate::measure::{interleave, median};
use crate::report::{Table, Target, figure};

const ROUNDS: usize = 5;
const MOST_TOKENS: usize = 400;

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    let columns = &["Schema", "Tokens", "Constrained", "Free", "Ratio"];
    let mut table = Table::new("Tokens per second of an answer that follows a schema", columns);
    let local = Local::load(runtime, Model::default(), Backend::Candle)?;
    for (name, order, schema) in cases() {
        let prompt = Message::user(format!("{order}\n\n{}", sentences(0, 4)));
        let format = ResponseFormat::json_schema(serde_json::from_value(schema.clone())?);
        let constrained =
            ChatInput::new(NonEmptyVec::of(prompt.clone())).with_response_format(format);
        let constrained = request(constrained, MOST_TOKENS)?;
        // The free answer gets a prompt as long, and is stopped at as many tokens.
        let tokens = local.time(constrained.clone())?.answer_tokens;
        let told = Message::system(format!("Answer in JSON that fits this schema:\n{schema}"));
        let free = request(ChatInput::new(NonEmptyVec::from([told, prompt])), tokens)?;

        let (mut ours, mut theirs) =
            (|| local.time(constrained.clone()), || local.time(free.clone()));
        let answers = interleave(ROUNDS, [&mut ours, &mut theirs])?;
        let [constrained, free] =
            answers.map(|answers| median(answers.iter().map(Answer::decode_rate)));
        let verdict = Target::AtLeast(0.9).judge(constrained / free);
        table.row(name, [tokens.to_string(), figure(constrained), figure(free), verdict]);
    }
    Ok(vec![table])
}

fn request(chat: ChatInput, max_tokens: usize) -> Result<TaskRequest> {
    Ok(ChatRequest::new(chat).with_generation(greedy(max_tokens)?).into())
}

fn cases() -> [(&'static str, &'static str, Value); 3] {
    let object = |properties: Value| {
        let required: Vec<_> =
            properties.as_object().into_iter().flat_map(|it| it.keys()).collect();
        json!({"type": "object", "properties": properties, "required": required})
    };
    let text = json!({"type": "string"});
    let sentence = object(
        json!({"number": {"type": "integer"}, "subject": text, "mood": {"enum": ["calm", "tense"]}}),
    );
    let sentences = json!({"type": "array", "items": sentence, "minItems": 4, "maxItems": 4});
    // The model wants none of these letters, so most of its tokens need a mask.
    let unwilling = json!({"type": "string", "pattern": "^[^aeiot]{150}$"});
    [
        (
            "Free text in strings",
            "Retell this story.",
            object(json!({"title": text, "story": text})),
        ),
        ("A list of records", "Describe each sentence.", object(json!({"sentences": sentences}))),
        (
            "A pattern that overrules the model",
            "Retell this story.",
            object(json!({"story": unwilling})),
        ),
    ]
}
