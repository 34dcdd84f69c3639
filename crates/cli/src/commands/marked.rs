//! One document for a person: its text with the values marked in it, and a table of them.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use nearside::contracts::{ExtractOutput, FieldEvidence};
use nearside::extraction::Record;

use crate::failure::Outcome;
use crate::output::{self, escape_controls};

const SURE: Style = AnsiColor::Green.on_default().bold();
const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
const NAME: Style = Style::new().dimmed();
/// Of a text with more lines, only those near a value are shown.
const MAX_LINES: usize = 60;
const CONTEXT_LINES: usize = 2;

pub(super) fn show(record: &Record) -> Outcome {
    let (Ok(document), Ok(found)) = (&record.input.document, &record.outcome) else {
        return Ok(());
    };
    // This drops the colours where they are not wanted. The brackets stay.
    let mut stdout =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&std::io::stdout()));
    writeln!(stdout, "{}\n", marked(&document.text, &found.fields)).expect("the text is in memory");
    output::bytes(&stdout.into_inner())?;
    output::table(
        ["FIELD", "VALUE", "CONFIDENCE", "DOUBT"],
        found.fields.iter().map(|it| row(found, it)),
    )
}

fn row(found: &ExtractOutput, field: &FieldEvidence) -> [String; 4] {
    let value = found.json.pointer(&field.pointer).filter(|value| !value.is_null());
    let value = value.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
    let doubt = field.doubt.map(|doubt| doubt.as_str().replace('_', " "));
    [
        name(field),
        output::cell(value),
        format!("{:.2}", field.confidence.get()),
        doubt.unwrap_or_default(),
    ]
}

fn name(field: &FieldEvidence) -> String {
    let name = field.pointer.strip_prefix('/').unwrap_or("value");
    name.replace('/', ".").replace("~1", "/").replace("~0", "~")
}

/// Writes each span as `[passage](field)`, with a question mark after a doubtful field. Spans may overlap.
fn marked(text: &str, fields: &[FieldEvidence]) -> String {
    let spans = fields.iter().filter_map(|field| Some((field.span.as_ref()?, field)));
    let spans = spans.filter(|(span, _)| span.start < span.end);
    let mut edges: Vec<_> =
        spans.flat_map(|(span, it)| [(span.start, true, it), (span.end, false, it)]).collect();
    edges.sort_by_key(|(at, opens, _)| (*at, *opens));
    let (mut edges, mut open, mut at) =
        (edges.into_iter().peekable(), Vec::<&FieldEvidence>::new(), 0);
    let style = |open: &[&FieldEvidence]| match open {
        [] => Style::new(),
        _ if open.iter().any(|field| field.doubtful) => DOUBTFUL,
        _ => SURE,
    };
    // Each line, and whether it has a value.
    let mut lines = Vec::new();
    for source in text.trim_end().split('\n') {
        let (mut line, mut has_value) = (style(&open).to_string(), !open.is_empty());
        for character in source.chars().map(Some).chain([None]) {
            while let Some((_, opens, field)) = edges.next_if(|edge| edge.0 <= at) {
                has_value = true;
                if opens {
                    open.push(field);
                    line += &format!("{}[", style(&open));
                } else {
                    let (was, mark) = (style(&open), if field.doubtful { "?" } else { "" });
                    open.retain(|it| it.pointer != field.pointer);
                    let name = escape_controls(&name(field));
                    line += &format!("]{was:#}{NAME}({name}{mark}){NAME:#}{}", style(&open));
                }
            }
            line.extend(character.map(|it| escape_controls(it.encode_utf8(&mut [0; 4]))));
            at += 1;
        }
        lines.push((format!("{line}{:#}", style(&open)), has_value));
    }
    abridged(&lines)
}

fn abridged(lines: &[(String, bool)]) -> String {
    let is_shown = |index: &usize| {
        let near = index.saturating_sub(CONTEXT_LINES)..lines.len().min(index + CONTEXT_LINES + 1);
        lines.len() <= MAX_LINES || lines[near].iter().any(|(_, has_value)| *has_value)
    };
    let indices: Vec<_> = (0..lines.len()).collect();
    let runs = indices.chunk_by(|a, b| is_shown(a) == is_shown(b)).map(|run| {
        if is_shown(&run[0]) || run.len() == 1 {
            run.iter().map(|index| lines[*index].0.as_str()).collect::<Vec<_>>().join("\n")
        } else {
            format!("{NAME}… {} lines …{NAME:#}", run.len())
        }
    });
    runs.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(text: &str, spans: &[(&str, u64, u64, bool)]) -> String {
        let field = |&(pointer, start, end, doubtful): &(&str, u64, u64, bool)| {
            let span = json!({"start": start, "end": end, "text": "x"});
            let field = json!({"pointer": pointer, "span": span, "confidence": 0.5, "doubtful": doubtful, "providerId": "a"});
            nearside::contracts::decode(&field.to_string()).unwrap()
        };
        let marked = marked(text, &spans.iter().map(field).collect::<Vec<_>>());
        anstream::adapter::strip_str(&marked).to_string()
    }

    #[test]
    fn spans_are_marked_by_code_points_and_control_characters_are_harmless() {
        let spans =
            [("/guest/name", 2, 5, false), ("/city", 11, 19, true), ("/state", 11, 14, false)];
        assert_eq!(
            shown("🙂 Zoë\u{1b}[2J, New\nYork\n", &spans),
            "🙂 [Zoë](guest.name)␛[2J, [[New](state)\nYork](city?)"
        );
    }

    #[test]
    fn of_a_long_text_only_the_lines_near_a_value_are_shown() {
        let text = format!("{}b\n{}", "a\n".repeat(50), "c\n".repeat(50));
        assert_eq!(
            shown(&text, &[("/b", 100, 101, false)]),
            "… 48 lines …\na\na\n[b](b)\nc\nc\n… 48 lines …"
        );
    }
}
