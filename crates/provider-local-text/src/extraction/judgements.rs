//! Reads the enums and booleans that are in no list. They have a prompt of their own, since among
//! examples of copying a small model gives nearly always the first value.

use isolang::Language;
use nearside_engine::contracts::ExtractInput;
use nearside_engine::provider::Role;
use serde_json::{Map, Value, json};

use super::haystack::Haystack;
use super::plan::{Node, Plan, Shape, Target};
use super::prompt;
use super::reader::Reader;
use super::search::Findings;
use crate::conversation::{Conversation, Message};
use crate::error::Error;
use crate::template::dumps;

/// A field, and each of its values with what the model calls it.
pub(super) struct Judgement<'a> {
    pub(super) field: &'a Node,
    values: &'a [(Value, Option<String>)],
    names: Vec<Value>,
}

impl<'a> Judgement<'a> {
    pub(super) fn of(field: &'a Node) -> Option<Self> {
        let Shape::Leaf(Target::Judgement(values)) = &field.shape else { return None };
        let own = Vec::from_iter(values.iter().map(|(value, _)| value.clone()));
        Some(Self { field, values, names: language_names(field, &own).unwrap_or(own) })
    }

    fn schema(&self) -> Value {
        let mut description =
            Vec::from_iter(self.field.context.iter().chain(&self.field.description).cloned());
        let explained = self.names.iter().zip(self.values);
        description
            .extend(explained.filter_map(|(name, it)| Some(format!("{name}: {}", it.1.as_ref()?))));
        let mut schema = match self.field.is_optional {
            true => {
                description.push("It is null if the text does not say.".to_owned());
                json!({"enum": ([self.names.as_slice(), &[Value::Null]].concat())})
            }
            false if self.names == [true, false] => json!({"type": "boolean"}),
            false => json!({"enum": self.names}),
        };
        if !description.is_empty() {
            schema["description"] = description.join(" ").into();
        }
        schema
    }

    fn name(&self, value: &Value) -> Value {
        let index = self.values.iter().position(|(own, _)| own == value);
        index.map_or(Value::Null, |index| self.names[index].clone())
    }
}

/// A small model knows that a text is German, but not that German is `de`. The codes of countries look
/// alike, so the field has to speak of a language, or have `en`, which is no country.
fn language_names(field: &Node, values: &[Value]) -> Option<Vec<Value>> {
    let language = |value: &Value| {
        let code = value.as_str()?.split(['-', '_']).next()?.to_ascii_lowercase();
        Language::from_639_1(&code)
            .or_else(|| Language::from_639_3(&code).filter(|it| it.to_639_1().is_some()))
    };
    let about = format!("{} {}", field.name, field.description.as_deref().unwrap_or_default())
        .to_lowercase();
    let is_about_language = ["lang", "locale"].iter().any(|word| about.contains(word))
        || values.iter().any(|value| language(value) == Some(Language::Eng));
    let names = Vec::from_iter(
        values.iter().map(|it| language(it).map_or(it.clone(), |it| it.to_name().into())),
    );
    let are_distinct = names.iter().enumerate().all(|(index, name)| !names[..index].contains(name));
    (is_about_language && are_distinct).then_some(names)
}

/// The conversation that ends in `text`.
pub(super) fn conversation(
    input: &ExtractInput,
    plan: &Plan,
    judgements: &[Judgement<'_>],
    text: &str,
) -> Conversation {
    let properties =
        Map::from_iter(judgements.iter().map(|it| (it.field.name.clone(), it.schema())));
    let schema = dumps(&json!({"type": "object", "properties": properties}));
    let instructions =
        String::from_iter(input.instructions.iter().map(|it| format!("{}\n\n", it.trim())));
    let system = format!("{instructions}Answer in JSON that fits this schema:\n{schema}");
    let mut messages = vec![Message::new(Role::System, system)];
    for example in input.examples.iter().flatten() {
        let answer = plan.values(&example.json).into_iter().filter_map(|(field, value)| {
            let judgement = judgements.iter().find(|it| std::ptr::eq(it.field, field))?;
            Some((field.name.clone(), judgement.name(value)))
        });
        let answer = dumps(&Map::from_iter(answer));
        messages.extend([
            Message::new(Role::User, &example.text),
            Message::new(Role::Assistant, answer),
        ]);
    }
    messages.push(Message::new(Role::User, text));
    Conversation { messages, thinks: Some(false), ..Conversation::default() }
}

/// What the model would write for each.
pub(super) fn search(
    reader: &mut Reader<'_>,
    judgements: &[Judgement<'_>],
) -> Result<Vec<Findings>, Error> {
    let searches = judgements.iter().map(|Judgement { field, values, names }| {
        let haystack = Haystack::judgements(names.iter().zip(values.iter().map(|it| &it.0)));
        reader.search(&format!("{{{}", prompt::key(field)), " ", haystack)
    });
    let searches = searches.collect::<Result<_, _>>()?;
    reader.run(searches)
}
