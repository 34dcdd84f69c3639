//! Messages of content blocks, as the turns of a chat.

use nearside_engine::contracts::{AssistantMessage, JsonObject, Message, ToolCall};
use serde::Deserialize;

use crate::error::{ApiError, quoted};
use crate::foreign::fields::{TextOr, check_message, required};

/// Claude Code opens its system prompt with a block that is for Anthropic's accounts and not for the
/// model. It differs between requests, so no prompt after it would be found in a cache.
const BILLING: &str = "x-anthropic-billing-header:";
const BETWEEN_BLOCKS: &str = "\n\n";

pub(super) type Content = TextOr<Vec<Block>>;

#[derive(Deserialize)]
#[serde(expecting = "a message")]
pub(super) struct InputMessage {
    role: Role,
    content: Content,
    #[serde(flatten)]
    rest: JsonObject,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
    Assistant,
}

/// The members of all types in one, since a tagged enum would lose the path of an error.
#[derive(Default, Deserialize)]
#[serde(expecting = "a content block")]
pub(super) struct Block {
    #[serde(rename = "type")]
    kind: String,
    text: Option<String>,
    thinking: Option<String>,
    id: Option<String>,
    name: Option<String>,
    input: Option<JsonObject>,
    tool_use_id: Option<String>,
    content: Option<Content>,
    is_error: Option<bool>,
    tool_name: Option<String>,
    title: Option<String>,
    context: Option<String>,
    /// A document's content, or the address of a search result.
    source: Option<TextOr<Source>>,
}

#[derive(Deserialize)]
struct Source {
    #[serde(rename = "type")]
    kind: String,
    data: Option<String>,
    content: Option<Content>,
}

pub(super) fn translate(
    system: Option<Content>,
    messages: Vec<InputMessage>,
) -> Result<Vec<Message>, ApiError> {
    let mut system = texts(system, "system")?;
    system.retain(|text| !text.starts_with(BILLING));
    let mut turns = Vec::from_iter(joined(system).map(Message::system));
    match messages.iter().rposition(|message| message.role != Role::System) {
        None => return Err(ApiError::invalid("messages", "needs a message from the user")),
        Some(last) if messages[last].role == Role::Assistant => {
            let problem = "is the assistant's, and an answer can't be continued; for JSON there is \
                           `output_config.format`";
            return Err(ApiError::unsupported(&format!("messages[{last}]"), problem));
        }
        Some(_) => {}
    }
    for (index, InputMessage { role, content, rest }) in messages.into_iter().enumerate() {
        check_message(rest, format_args!("messages[{index}]"))?;
        let at = format!("messages[{index}].content");
        match role {
            Role::System => turns.extend(joined(texts(Some(content), &at)?).map(Message::system)),
            Role::User => add_user(&mut turns, content, &at)?,
            Role::Assistant => add_assistant(&mut turns, content, &at)?,
        }
    }
    Ok(turns)
}

/// The results come first, since they have to follow their calls.
fn add_user(turns: &mut Vec<Message>, content: Content, at: &str) -> Result<(), ApiError> {
    let (mut words, before) = (Vec::new(), turns.len());
    for (at, block) in blocks(Some(content), at) {
        if block.kind != "tool_result" {
            words.push(block.into_text(&at)?);
            continue;
        }
        let id = required(block.tool_use_id, format_args!("{at}.tool_use_id"))?;
        let result = joined(texts(block.content, &format!("{at}.content"))?).unwrap_or_default();
        let opening = if block.is_error == Some(true) { "Error: " } else { "" };
        turns.push(Message::tool(id, format!("{opening}{result}")));
    }
    let words = joined(words).or((turns.len() == before).then(String::new));
    turns.extend(words.map(Message::user));
    Ok(())
}

/// Messages of the assistant's that follow each other are one turn.
fn add_assistant(turns: &mut Vec<Message>, content: Content, at: &str) -> Result<(), ApiError> {
    if !matches!(turns.last(), Some(Message::Assistant(_))) {
        turns.push(AssistantMessage::new().with_content("").into());
    }
    let Some(Message::Assistant(turn)) = turns.last_mut() else {
        unreachable!("it was just added")
    };
    for (at, block) in blocks(Some(content), at) {
        match block.kind.as_str() {
            "tool_use" => turn.tool_calls.get_or_insert_default().push(ToolCall::new(
                required(block.id, format_args!("{at}.id"))?,
                required(block.name, format_args!("{at}.name"))?,
                block.input.unwrap_or_default(),
            )),
            "thinking" => append(&mut turn.reasoning, &block.thinking.unwrap_or_default()),
            // Only Anthropic can read it.
            "redacted_thinking" => {}
            _ => append(&mut turn.content, &block.into_text(&at)?),
        }
    }
    Ok(())
}

fn append(text: &mut Option<String>, more: &str) {
    if !more.is_empty() {
        let text = text.get_or_insert_default();
        text.extend((!text.is_empty()).then_some(BETWEEN_BLOCKS).into_iter().chain([more]));
    }
}

/// Each block, with its path.
fn blocks(content: Option<Content>, at: &str) -> impl Iterator<Item = (String, Block)> {
    let blocks = match content {
        None => Vec::new(),
        Some(TextOr::Text(text)) => {
            vec![Block { kind: "text".to_owned(), text: Some(text), ..Block::default() }]
        }
        Some(TextOr::Other(blocks)) => blocks,
    };
    blocks.into_iter().enumerate().map(move |(index, block)| (format!("{at}[{index}]"), block))
}

fn texts(content: Option<Content>, at: &str) -> Result<Vec<String>, ApiError> {
    blocks(content, at).map(|(at, block)| block.into_text(&at)).collect()
}

/// `None` if there is no text in them.
fn joined(mut texts: Vec<String>) -> Option<String> {
    texts.retain(|text| !text.is_empty());
    (!texts.is_empty()).then(|| texts.join(BETWEEN_BLOCKS))
}

impl Block {
    fn into_text(self, at: &str) -> Result<String, ApiError> {
        let body = match (self.kind.as_str(), self.source) {
            ("text", _) => return required(self.text, format_args!("{at}.text")),
            // The model is given every tool, deferred or not.
            ("tool_reference", _) => {
                let name = required(self.tool_name, format_args!("{at}.tool_name"))?;
                return Ok(format!("The tool `{name}` can be called."));
            }
            ("document", Some(TextOr::Other(source))) if source.kind == "text" => {
                vec![required(source.data, format_args!("{at}.source.data"))?]
            }
            ("document", Some(TextOr::Other(source))) if source.kind == "content" => {
                texts(source.content, &format!("{at}.source.content"))?
            }
            ("search_result", Some(TextOr::Text(address))) => {
                [vec![address], texts(self.content, &format!("{at}.content"))?].concat()
            }
            (kind, _) => {
                let problem =
                    format!("has the type `{}`, and only text is supported", quoted(kind));
                return Err(ApiError::unsupported(at, problem));
            }
        };
        Ok(joined(self.title.into_iter().chain(self.context).chain(body).collect())
            .unwrap_or_default())
    }
}
