//! Markdown as text to be spoken.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// Elements of HTML that end a line. The others that are known only style text.
const BREAKS: &str =
    "blockquote br dd details div dt h1 h2 h3 h4 h5 h6 hr li ol p pre summary table td th tr ul";
const STYLES: &str =
    "a abbr b center code del em font i img ins kbd mark s small span strong sub sup tbody thead u";

/// The words of a Markdown text, without its markup. Speech takes plain text, and models write Markdown.
///
/// Of a link or an image only the words remain, and of a bare address only the host. Each heading,
/// item and row is a paragraph, so that a voice pauses after it.
///
/// ```
/// let text = nearside::markdown::plain_text("# Tonight\n\nIt drops to **-4°C**, says [the forecast](https://example.com).");
/// assert_eq!(text, "Tonight\n\nIt drops to -4°C, says the forecast.");
/// ```
pub fn plain_text(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    let (mut text, mut numbers, mut html) = (String::new(), Vec::new(), String::new());
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        let is_digit = |it: char| it.is_ascii_digit();
        match event {
            Event::Text(words) | Event::Code(words) => text += &words,
            Event::InlineHtml(tag) => push_html(&mut text, &tag),
            Event::Html(line) => html += &line,
            Event::End(TagEnd::HtmlBlock) => {
                push_html(&mut text, &std::mem::take(&mut html));
                end_paragraph(&mut text);
            }
            Event::SoftBreak | Event::HardBreak => text.push('\n'),
            Event::Start(Tag::List(first)) => {
                end_paragraph(&mut text);
                numbers.push(first.is_some());
            }
            Event::End(TagEnd::List(_)) => drop(numbers.pop()),
            // As it is written, since "1990. It was a good year" is a list too.
            Event::Start(Tag::Item) if numbers.last() == Some(&true) => {
                text.extend(markdown[range].trim_start().chars().take_while(|it| is_digit(*it)));
                text += ". ";
            }
            // In 2*3*4 they are no emphasis, and without them it would be another number.
            Event::Start(Tag::Emphasis | Tag::Strong)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong)
                if markdown[..range.start].ends_with(is_digit)
                    && markdown[range.clone()].trim_start_matches('*').starts_with(is_digit) =>
            {
                text.extend(markdown[range].chars().take_while(|it| *it == '*'));
            }
            Event::End(TagEnd::TableCell) if !text.is_empty() && !text.ends_with([' ', '\n']) => {
                text += ", "
            }
            Event::End(TagEnd::TableHead | TagEnd::TableRow) => {
                text.truncate(text.strip_suffix(", ").unwrap_or(&text).len());
                end_paragraph(&mut text);
            }
            Event::Start(Tag::CodeBlock(_))
            | Event::End(
                TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::CodeBlock,
            ) => end_paragraph(&mut text),
            Event::Start(_)
            | Event::End(_)
            | Event::InlineMath(_)
            | Event::DisplayMath(_)
            | Event::FootnoteReference(_)
            | Event::Rule
            | Event::TaskListMarker(_) => {}
        }
    }
    text.trim().split_inclusive(char::is_whitespace).map(shorten_address).collect()
}

fn end_paragraph(text: &mut String) {
    text.truncate(text.trim_end().len());
    text.push_str("\n\n");
}

/// Leaves out comments and the tags of HTML. What only looks like a tag, as in `Vec<String>`, stays.
fn push_html(text: &mut String, mut html: &str) {
    while let Some((before, rest)) = html.split_once('<') {
        text.push_str(before);
        let name =
            rest.trim_start_matches('/').split(|it: char| !it.is_ascii_alphanumeric()).next();
        let is_among = |names: &str| {
            name.is_some_and(|name| names.split(' ').any(|it| it.eq_ignore_ascii_case(name)))
        };
        let after = if rest.starts_with("!--") {
            rest.split_once("-->")
        } else {
            rest.split_once('>').filter(|_| is_among(BREAKS) || is_among(STYLES))
        };
        match after {
            Some(_) if is_among(BREAKS) => end_paragraph(text),
            Some(_) => {}
            None if rest.starts_with("!--") || !rest.contains('>') => {
                return text.push_str(&html[before.len()..]);
            }
            None => text.push('<'),
        }
        html = after.map_or(rest, |(_, after)| after);
    }
    text.push_str(html);
}

/// A word that holds a web address, with only the host of that.
fn shorten_address(word: &str) -> String {
    let Some((before, address)) = ["https://", "http://"].iter().find_map(|it| word.split_once(it))
    else {
        return word.to_owned();
    };
    // In scripts without spaces, the sentence goes on after it.
    let address_end = address.find(|it: char| !it.is_ascii_graphic()).unwrap_or(address.len());
    let end = address[..address_end].trim_end_matches(|it: char| ".,;:!?)]>\"'".contains(it)).len();
    let host = address[..end].split(['/', '?', '#']).next().unwrap_or_default();
    [before, host.strip_prefix("www.").unwrap_or(host), &address[end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::plain_text;

    #[test]
    fn markup_goes_and_meaning_stays() {
        let cases = [
            (
                "Plain text, 3 * 4 = 12.\nSecond_line_here",
                "Plain text, 3 * 4 = 12.\nSecond_line_here",
            ),
            ("**-4°C**, *-$25* and `-12`", "-4°C, -$25 and -12"),
            ("2*3*4 and 2**3**4", "2*3*4 and 2**3**4"),
            (
                "![a kite](k.png) by [us][1][^n]\n\n[1]: mailto:a@b.c\n\n[^n]: Really.",
                "a kite by us\n\nReally.",
            ),
            (
                "See (https://www.example.com/a?b=c), or <http://x.org/y>.",
                "See (example.com), or x.org.",
            ),
            ("请看https://example.com/a了解", "请看example.com了解"),
            (
                "- [x] milk\n- eggs\n  - six\n\n3. stir\n4. bake",
                "milk\n\neggs\n\nsix\n\n3. stir\n\n4. bake",
            ),
            ("| City | Low |\n|---|---|\n|Oslo|-6|\n||1<br>2|", "City, Low\n\nOslo, -6\n\n1\n\n2"),
            ("> Run:\n```sh\nls -l\n```\n---\nA &amp; B \\* C", "Run:\n\nls -l\n\nA & B * C"),
            ("A Vec<String> in <b>bold</b><!-- no -->", "A Vec<String> in bold"),
            ("<details>\n<summary>More</summary>\nif a < b\n</details>", "More\n\n\nif a < b"),
            ("# Title\r\n\r\ntext\r\n", "Title\n\ntext"),
        ];
        for (markdown, expected) in cases {
            assert_eq!(plain_text(markdown), expected, "{markdown}");
        }
    }
}
