use std::io::Write;

use nearside_documents::Error;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use crate::support::{bomb, read, text};

/// An archive of one part, whose bytes are stored as they are given.
fn archive(path: &str, method: CompressionMethod, bytes: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut file);
    let (mut entry, config) = archive.new_file(path).compression_method(method).start().unwrap();
    let mut writer = config.wrap(&mut entry);
    writer.write_all(bytes).unwrap();
    let (_, descriptor) = writer.finish().unwrap();
    entry.finish(descriptor).unwrap();
    archive.finish().unwrap();
    file
}

fn docx(body: &str) -> Vec<u8> {
    let xml = format!("<document><body>{body}</body></document>");
    archive("word/document.xml", CompressionMethod::STORE, xml.as_bytes())
}

#[test]
fn a_document_reads_as_with_its_changes_accepted() {
    for (body, expected) in [
        (
            "<p><r><t>Love</t></r><r><t>lace</t><tab/><t>A</t><noBreakHyphen/><t>1</t></r></p>",
            "Lovelace\tA-1",
        ),
        ("<p><moveFrom><r><t>a</t></r></moveFrom><moveTo><r><t>b</t></r></moveTo></p>", "b"),
        (
            "<p><r><rPr><strike/></rPr><t>a</t></r><r><rPr><vanish val='0'/></rPr><t>b</t></r></p>",
            "b",
        ),
        ("<p><r><instrText>DATE</instrText></r><r><t>3 May</t></r></p>", "3 May"),
        ("<p><r><t>10</t></r><r><rPr><vertAlign val='superscript'/></rPr><t>3</t></r></p>", "10^3"),
        (
            "<p><Choice><txbxContent><p><t>box</t></p></txbxContent></Choice><Fallback><t>box</t></Fallback></p>",
            "box",
        ),
        (
            "<sdt><sdtPr><showingPlcHdr/></sdtPr><t>Click here</t></sdt><checkBox><checked/></checkBox>",
            "[x]",
        ),
        (
            "<tbl><tr><trPr><del/></trPr><tc><t>gone</t></tc></tr>\
             <tr><tc><t>a</t></tc><sdt><sdtContent><tc><t>b</t></tc></sdtContent></sdt></tr></tbl>",
            "a\tb",
        ),
    ] {
        assert_eq!(text("a.docx", docx(body)), expected, "{body}");
    }
}

#[test]
fn a_bad_archive_is_refused() {
    let bomb = archive("word/document.xml", CompressionMethod::DEFLATE, &bomb());
    assert_eq!(read("a.docx", bomb), Err(Error::UnpacksTooLarge));
    let deep = docx(&("<p>".repeat(50_000) + &"</p>".repeat(50_000)));
    assert!(matches!(read("a.docx", deep), Err(Error::TooComplex { .. })));
    assert!(matches!(read("a.docx", docx("<p>")), Err(Error::Damaged { .. })));
    let other = archive("content.xml", CompressionMethod::STORE, b"<a/>");
    assert!(matches!(read("a.odt", other), Err(Error::Unsupported(_))));
}
