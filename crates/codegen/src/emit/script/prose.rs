//! Documentation, as Markdown. An emitter escapes what would end its kind of comment.

use super::interpreted::Way;
use super::layout::{WIDTH, is_invisible};
use crate::formula::Formula;
use crate::ir::{Check, Definition, Library, Member, Program, Rule, Shape, Type};
use crate::refusal::Location;

/// The lines of `paragraphs`. Lists and code blocks keep their shape, since editors show them.
pub(crate) fn lines(paragraphs: &[String]) -> Vec<String> {
    let text = paragraphs.join("\n\n").replace("\r\n", "\n").replace('\t', "    ");
    let (mut lines, mut is_code) = (Vec::<String>::new(), false);
    for line in text.split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']) {
        let line = line.replace(is_invisible, "");
        let line = line.trim_end();
        is_code ^= line.trim_start().starts_with("```");
        if line.is_empty() && lines.last().is_none_or(String::is_empty) {
            continue;
        }
        if is_code || line.starts_with('|') || line.chars().count() <= WIDTH {
            lines.push(line.to_owned());
        } else {
            lines.extend(wrapped(line));
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines
}

fn wrapped(line: &str) -> Vec<String> {
    let margin = &line[..line.len() - line.trim_start().len()];
    let mut lines: Vec<String> = Vec::new();
    for word in line.split_whitespace() {
        match lines.last_mut() {
            Some(last) if last.chars().count() + word.chars().count() < WIDTH - 8 => {
                last.extend([" ", word]);
            }
            Some(_) | None => lines.push(format!("{margin}{word}")),
        }
    }
    lines
}

fn described(description: Option<&str>, location: &Location) -> String {
    let description = description.filter(|it| !it.trim().is_empty());
    description.map_or_else(|| format!("The schema `{location}`."), str::to_owned)
}

pub(super) fn of_definition(program: &Program, definition: &Definition) -> Vec<String> {
    let mut paragraphs = vec![described(definition.description.as_deref(), &definition.location)];
    match &definition.shape {
        Shape::Enum(constants) => {
            let values = constants.iter().filter_map(|it| {
                Some(format!("- `{}`: {}", it.value, it.description.as_ref()?.trim()))
            });
            paragraphs.push(values.collect::<Vec<_>>().join("\n"));
        }
        Shape::Tagged(tagged) => {
            paragraphs.push(format!("`{}` tells its variants apart.", tagged.path.join(".")));
        }
        Shape::Record(_) | Shape::Tuple(_) | Shape::Union(_) | Shape::Newtype(_) => {}
    }
    paragraphs.extend(
        definition.shape.rules().iter().map(|it| format!("Rule: {}.", in_words(program, it))),
    );
    paragraphs
}

pub(super) fn of_alias(description: Option<&str>, location: &Location, ty: &Type) -> Vec<String> {
    [described(description, location)].into_iter().chain(unexpressed(ty)).collect()
}

pub(crate) fn of_member(member: &Member) -> Vec<String> {
    member.description.iter().cloned().chain(member.ty().and_then(unexpressed)).collect()
}

/// The member's `default` as JSON, unless that would fill the page.
pub(crate) fn default_note(member: &Member) -> Option<String> {
    let default = member.default.as_ref().filter(|_| member.is_optional());
    default.map(ToString::to_string).filter(|json| json.len() <= WIDTH)
}

/// What a plain type demands beyond being a string, a number or a list.
fn unexpressed(ty: &Type) -> Option<String> {
    if let Type::Nullable(inner) = ty {
        unexpressed(inner)
    } else if let Type::Integer(range) = ty {
        (!range.rules().is_empty()).then(|| format!("An {}.", range.describe()))
    } else {
        matches!(ty, Type::NonEmptyString | Type::NonEmptyList(_)).then(|| "Not empty.".to_owned())
    }
}

/// What a rule demands. Where it can, it says so in place of pointing to the schema.
pub(super) fn in_words(program: &Program, rule: &Rule) -> String {
    if let Formula::Test(Check::Library(library)) = rule {
        let Library { keyword, location, .. } = library;
        match Way::of(library) {
            Way::Multiple(divisor) => format!("must be a multiple of {divisor}"),
            Way::Format(format, _) => format!("must have the format `{format}`"),
            Way::Interpreter => format!("must satisfy `{keyword}` of `{location}`"),
        }
    } else if let Formula::Test(Check::KeysFit(target)) = rule
        && let Some(Shape::Newtype(key)) = program.shape(&target.ty)
        && let [Formula::Test(Check::Pattern(_) | Check::Size(..))] = key.rules.as_slice()
    {
        format!("every key {}", key.rules[0].describe())
    } else {
        rule.describe()
    }
}
