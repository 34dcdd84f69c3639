//! Makes a schema's text safe as Markdown: it stays prose, and never becomes a code block (which
//! rustdoc would run), a link, a heading or HTML. Inline code is kept.

/// The paragraphs of `text`, each on one line and escaped.
pub(crate) fn paragraphs(text: &str) -> Vec<String> {
    let is_hidden = |c: char| {
        c.is_control() && !c.is_whitespace()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let text = text.replace(is_hidden, "");
    let lines: Vec<_> = text.lines().collect();
    let blocks = lines.split(|line| line.trim().is_empty()).filter(|block| !block.is_empty());
    let words =
        blocks.map(|block| block.iter().flat_map(|it| it.split_whitespace()).collect::<Vec<_>>());
    words.map(|words| escape(&words.join(" "))).collect()
}

fn escape(paragraph: &str) -> String {
    let pieces: Vec<_> = paragraph.split('`').collect();
    let has_spans = pieces.len() % 2 == 1 && !paragraph.contains("``");
    let mut escaped = String::new();
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 {
            escaped.push_str(if has_spans { "`" } else { "\\`" });
        }
        let is_code = has_spans && index % 2 == 1;
        for c in piece.chars() {
            if !is_code && matches!(c, '\\' | '[' | ']' | '<' | '~' | '*') {
                escaped.push('\\');
            }
            escaped.push(c);
        }
    }
    match escaped.find(|c: char| !c.is_ascii_digit()) {
        Some(at) if opens_block(&escaped) => escaped.insert(at, '\\'),
        Some(_) | None => {}
    }
    escaped
}

/// Whether a line that starts with `text` would be a heading, a quote, a list item or a rule.
fn opens_block(text: &str) -> bool {
    let word = text.split_once(' ').map_or(text, |(word, _)| word);
    let is_numbered = word
        .strip_suffix(['.', ')'])
        .is_some_and(|it| !it.is_empty() && it.bytes().all(|c| c.is_ascii_digit()));
    is_numbered || word.starts_with(['#', '>', '-', '+', '=', '|', '_'])
}

/// Breaks an escaped paragraph into lines, only where that leaves its meaning alone.
pub(crate) fn wrap(paragraph: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        let must_stay = opens_block(word) || word.starts_with(['~', '*', '<', '[', ':']);
        match lines.last_mut() {
            Some(line) if must_stay || line.chars().count() + word.chars().count() < width => {
                line.extend([" ", word]);
            }
            Some(_) | None => lines.push(word.to_owned()),
        }
    }
    lines
}
