//! An e-mail message: its headers, its body, and the text of its attachments.

use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};

use crate::document::{Document, Error, MAX_TEXT_BYTES};
use crate::format::Format;
use crate::{html, plain};

const KIND: &str = "e-mail";
/// Each may unpack to the limit of a file.
const MAX_ATTACHMENTS: usize = 100;

pub(crate) type ReadAttachment<'a> = &'a dyn Fn(&[u8], Format) -> Result<Document, Error>;

pub(crate) fn read(bytes: &[u8], read_attachment: ReadAttachment<'_>) -> Result<Document, Error> {
    // An editor that saves a message may add a byte-order mark, or end its lines in CR.
    let is_saved = encoding_rs::Encoding::for_bom(bytes).is_some() || !bytes.contains(&b'\n');
    let saved = is_saved.then(|| plain::decode(bytes, None)).transpose()?;
    let bytes = saved.as_ref().map_or(bytes, String::as_bytes).trim_ascii_start();
    let message = MessageParser::default().parse(bytes);
    let (mut text, message) = message
        .map(|message| (headers(&message), message))
        .filter(|(headers, message)| !headers.is_empty() || message.content_type().is_some())
        .ok_or_else(|| Error::damaged(KIND, "it does not begin with headers"))?;
    let is = |type_, subtype| message.is_content_type(type_, subtype);
    if is("multipart", "encrypted")
        || is("application", "pkcs7-mime")
        || is("application", "x-pkcs7-mime")
    {
        return Err(Error::Encrypted(KIND));
    }
    text += &format!("\n{}", body(&message));

    let mut warnings = Vec::new();
    if message.parts.iter().any(|part| part.is_encoding_problem) {
        warnings.push("a part of the e-mail is cut off or wrongly encoded".to_owned());
    }
    if message.attachment_count() > MAX_ATTACHMENTS {
        return Err(Error::TooComplex { limit: MAX_ATTACHMENTS, of: "attachments" });
    }
    for (index, part) in message.attachments().filter(|part| !is_signature(part)).enumerate() {
        let name = part.attachment_name().map_or_else(|| (index + 1).to_string(), str::to_owned);
        text += &format!("\n\nAttachment: {name}");
        match attachment(part, &name, read_attachment) {
            Ok(document) => {
                text += &format!("\n{}", document.text.trim_end());
                let within = |warning| format!("in the attachment {name}, {warning}");
                warnings.extend(document.warnings.iter().map(within));
            }
            Err(error) => warnings.push(format!("the attachment {name} is left out: {error}")),
        }
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::TextTooLarge);
        }
    }
    Ok(Document { text: text.trim().to_owned(), warnings })
}

fn headers(message: &Message<'_>) -> String {
    // The date stays as it is written, in the sender's own time.
    let date = message.header_raw("Date").map(|date| date.split_whitespace().collect::<Vec<_>>());
    let headers = [
        ("From", message.from().map(addresses)),
        ("Reply-To", message.reply_to().map(addresses)),
        ("To", message.to().map(addresses)),
        ("Cc", message.cc().map(addresses)),
        ("Date", date.map(|words| words.join(" "))),
        ("Subject", message.subject().map(str::to_owned)),
    ];
    headers.into_iter().filter_map(|(name, value)| Some(format!("{name}: {}\n", value?))).collect()
}

fn addresses(list: &Address<'_>) -> String {
    let each = list.iter().map(|it| match (it.name(), it.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    });
    each.collect::<Vec<_>>().join(", ")
}

/// The plain version, unless it is a stub such as "view this message in a browser".
fn body(message: &Message<'_>) -> String {
    let text_of = |part: &MessagePart<'_>| match &part.body {
        PartType::Text(text) => Some(plain::unix_lines(text.trim())),
        PartType::Html(page) => Some(html::text(&plain::unix_lines(page))),
        PartType::Binary(_)
        | PartType::InlineBinary(_)
        | PartType::Message(_)
        | PartType::Multipart(_) => None,
    };
    let plain = message.text_bodies().filter_map(text_of).collect::<Vec<_>>().join("\n\n");
    let rich = message.html_bodies().filter_map(text_of).collect::<Vec<_>>().join("\n\n");
    let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
    let is_stub = rich.len() > 2 * plain.len() || (digits(&plain) == 0 && digits(&rich) > 0);
    if is_stub { rich } else { plain }
}

fn attachment(
    part: &MessagePart<'_>,
    name: &str,
    read: ReadAttachment<'_>,
) -> Result<Document, Error> {
    // The parser has made UTF-8 of a part that is declared as text.
    let bytes = part.contents();
    match &part.body {
        PartType::Html(page) => Ok(Document::new(html::text(&plain::unix_lines(page)))),
        PartType::Message(_) => read(bytes, Format::Mail),
        PartType::Text(_)
        | PartType::Binary(_)
        | PartType::InlineBinary(_)
        | PartType::Multipart(_) => read(bytes, Format::of(name, bytes)?),
    }
}

fn is_signature(part: &MessagePart<'_>) -> bool {
    let subtype = part.content_type().and_then(|it| it.subtype());
    subtype.is_some_and(|subtype| subtype.ends_with("-signature"))
}
