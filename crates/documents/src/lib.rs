//! The text of a file, for a model to read: plain text, Markdown, HTML, e-mail, DOCX and PDF.
//!
//! ```
//! use nearside_documents::{Format, read};
//!
//! let page = b"<h1>Order 41</h1><table><tr><td>Lamp<td>19.90</table>";
//! let document = read(page, Format::of("order.html", page)?)?;
//! assert_eq!(document.text, "Order 41\nLamp\t19.90");
//! # Ok::<(), nearside_documents::Error>(())
//! ```
//!
//! A row of a table is a line, with a tab between its cells. Text that is deleted, struck out or hidden
//! is left out. A part that can't be read, such as a scanned page or an attached photograph, is named
//! in [`Document::warnings`]. A file with no text at all is an [`Error`].

mod document;
mod docx;
mod flow;
mod format;
mod html;
mod mail;
mod markdown;
mod pdf;
mod plain;
mod read;

pub use self::document::{Document, Error, MAX_FILE_BYTES, MAX_TEXT_BYTES, MAX_UNPACKED_BYTES};
pub use self::format::Format;
pub use self::read::read;
