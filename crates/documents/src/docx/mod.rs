//! A Word document, as it reads once all its changes are accepted.

mod package;

use roxmltree::Node;

use self::package::{KIND, Package, Related, damaged, parse};
use crate::document::{Document, Error};
use crate::flow::Flow;

const MAX_DEPTH: usize = 500;

pub(crate) fn read(bytes: &[u8]) -> Result<Document, Error> {
    const OTHER: Error = Error::Unsupported("a ZIP archive other than DOCX, such as XLSX or ODT");
    let mut package = Package::open(bytes)?;
    let main = package.related("")?.into_iter().find(|part| part.role == "officeDocument");
    let main = main.map_or_else(|| "word/document.xml".to_owned(), |part| part.path);
    let xml = package.part(&main)?.ok_or(OTHER)?;
    let body = parse(&xml)?;
    if body.root_element().tag_name().name() != "document" {
        return Err(OTHER);
    }
    let related = package.related(&main)?;
    let mut texts = others(&mut package, &related, &["header"])?;
    let body = text(body.root_element(), 0)?;
    if body.is_empty() && related.iter().any(|part| part.role == "image") {
        return Err(Error::Scan(KIND));
    }
    texts.push(body);
    texts.extend(others(&mut package, &related, &["footnotes", "endnotes", "footer"])?);
    texts.retain(|text| !text.is_empty());

    let mut document = Document::new(texts.join("\n\n"));
    for (role, what) in [
        ("aFChunk", "an imported file"),
        ("chart", "a chart"),
        ("diagramData", "a diagram"),
        ("oleObject", "an embedded file"),
        ("package", "an embedded file"),
    ] {
        if related.iter().any(|part| part.role == role) {
            document.warnings.push(format!("the text of {what} is left out"));
        }
    }
    Ok(document)
}

/// The texts of the parts in these roles. Each section may repeat a header, which counts once.
fn others(
    package: &mut Package<'_>,
    related: &[Related],
    roles: &[&str],
) -> Result<Vec<String>, Error> {
    let mut texts = Vec::new();
    for part in roles.iter().flat_map(|role| related.iter().filter(move |it| it.role == *role)) {
        let missing = || damaged(format_args!("{} is missing", part.path));
        let xml = package.part(&part.path)?.ok_or_else(missing)?;
        let text = text(parse(&xml)?.root_element(), 0)?;
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    Ok(texts)
}

fn text(node: Node<'_, '_>, depth: usize) -> Result<String, Error> {
    let mut flow = Flow::default();
    write_children(node, &mut flow, depth)?;
    Ok(flow.finish())
}

fn write_children(node: Node<'_, '_>, flow: &mut Flow, depth: usize) -> Result<(), Error> {
    if depth > MAX_DEPTH {
        return Err(Error::TooComplex { limit: MAX_DEPTH, of: "levels of nesting" });
    }
    node.children().try_for_each(|child| write(child, flow, depth + 1))
}

fn write(node: Node<'_, '_>, flow: &mut Flow, depth: usize) -> Result<(), Error> {
    let has = |properties, name| is_on(property(node, properties, name));
    match node.tag_name().name() {
        "t" => flow.lines(node.text().unwrap_or_default()),
        "tab" | "ptab" => flow.tab(),
        "br" | "cr" => flow.end_line(),
        "noBreakHyphen" => flow.words("-"),
        "checkBox" if is_on(child(node, "checked").or(child(node, "default"))) => {
            flow.words("[x] ")
        }
        "checkBox" => flow.words("[ ] "),
        // A text box is there twice, and its second form is for older programs.
        "del" | "moveFrom" | "pPr" | "rt" | "Fallback" => {}
        "r" if ["vanish", "strike", "dstrike"].into_iter().any(|name| has("rPr", name)) => {}
        "vertAlign" if value(node) == Some("superscript") => flow.raise(),
        // A form's field that nobody filled in says "Click here to enter text".
        "sdt" if has("sdtPr", "showingPlcHdr") => {}
        "tr" if has("trPr", "del") => {}
        "tr" => {
            // A content control may wrap a cell.
            let wrapped = node.children().map(|it| child(it, "sdtContent").unwrap_or(it));
            let cells = wrapped.filter(|it| matches!(it.tag_name().name(), "tc" | "sdtContent"));
            flow.row(&cells.map(|cell| text(cell, depth)).collect::<Result<Vec<_>, _>>()?);
        }
        "p" | "txbxContent" => {
            flow.end_line();
            write_children(node, flow, depth)?;
            flow.end_line();
        }
        _ => write_children(node, flow, depth)?,
    }
    Ok(())
}

/// Elements are known by their local names, which the transitional and the strict format share.
fn child<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    node.children().find(|it| it.tag_name().name() == name)
}

fn property<'a, 'x>(node: Node<'a, 'x>, properties: &str, name: &str) -> Option<Node<'a, 'x>> {
    child(child(node, properties)?, name)
}

fn value<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.attributes().find(|it| it.name() == "val").map(|it| it.value())
}

fn is_on(switch: Option<Node<'_, '_>>) -> bool {
    switch.is_some_and(|it| !matches!(value(it), Some("0" | "false" | "off")))
}
