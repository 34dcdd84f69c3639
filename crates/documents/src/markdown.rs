//! Markdown without its markup, so that `**Ada** Lovelace` is one passage.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::html;

/// It goes by way of HTML, which Markdown may contain.
pub(crate) fn text(markdown: &str) -> String {
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    // One tilde means "about" more often than it strikes out.
    let options =
        if markdown.contains("~~") { options | Options::ENABLE_STRIKETHROUGH } else { options };
    let mut targets = Vec::new();
    let events = Parser::new_ext(markdown, options).into_offset_iter().map(|(event, range)| {
        let follows_digit = markdown[..range.start].ends_with(|it: char| it.is_ascii_digit());
        if let Event::Start(Tag::Link { link_type, dest_url, .. }) = &event {
            let is_shown = matches!(link_type, LinkType::Autolink | LinkType::Email);
            let is_wanted = dest_url.contains("://") && !is_shown;
            targets.push(if is_wanted { format!(" <{dest_url}>") } else { String::new() });
        } else if event == Event::End(TagEnd::Link) {
            let target = targets.pop().expect("a link has begun");
            return vec![event, Event::Text(target.into())];
        } else if event == Event::SoftBreak {
            return vec![Event::HardBreak];
        } else if follows_digit
            && matches!(event, Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis))
        {
            // In "2*10 and 3*5" the stars multiply.
            return vec![Event::Text("*".into())];
        }
        vec![event]
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, events.flatten());
    html::text(&page)
}
