//! The files in `files/` are named after the programs that wrote them. reportlab wrote the others.

use nearside_documents::{Error, MAX_FILE_BYTES};

use crate::support::{file, read, text};

const FILES: [&str; 8] = [
    "libreoffice.docx",
    "libreoffice.pdf",
    "libreoffice-scripts.pdf",
    "reportlab.pdf",
    "fpdf2.pdf",
    "no-copying.pdf",
    "locked.pdf",
    "scan.pdf",
];

#[test]
fn the_files_of_real_programs_read_as_they_look() {
    let shown = FILES.map(|name| match read(name, file(name)) {
        Ok(document) => format!("== {name} {:?}\n{}", document.warnings, document.text),
        Err(error) => format!("== {name}\nerror: {error}"),
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn a_file_that_is_cut_short_is_refused_and_one_with_changed_bytes_is_survived() {
    let mut random = fastrand::Rng::with_seed(7);
    for name in FILES {
        let whole = file(name);
        for _ in 0..10 {
            let cut = read(name, &whole[..random.usize(20..whole.len() - 30)]);
            assert!(matches!(cut, Err(Error::Damaged { .. })), "{name}: {cut:?}");
            let mut changed = whole.clone();
            (0..8).for_each(|_| changed[random.usize(..whole.len())] = random.u8(..));
            assert!(!matches!(read(name, changed), Err(Error::Panicked(_))), "{name}");
        }
    }
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let utf16 = |to: fn(u16) -> [u8; 2]| "\u{feff}Zoë\r\n5 €".encode_utf16().flat_map(to).collect();
    let saved: [Vec<u8>; 4] = [
        "\u{feff}Zoë\r\n5 €".into(),
        "Zoë\r5 €".into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        assert_eq!(text("a.txt", bytes), "Zoë\n5 €");
    }
}

#[test]
fn content_counts_before_a_name() {
    assert_eq!(text("download", file("no-copying.pdf")), "Total 5");
    assert_eq!(text("-", "<!DOCTYPE html><p>A &amp; B"), "A & B");
    assert_eq!(
        text("-", "MIME-Version: 1.0\nFrom: a@example.org\n\nHi"),
        "From: a@example.org\n\nHi"
    );
    let ticket = "From: Vienna\nTo: Graz\nPrice: 9\n\nValid today";
    assert_eq!(text("ticket.txt", ticket), ticket);
}

#[test]
fn what_is_not_read_is_refused_with_the_cause() {
    let encrypted = b"\xd0\xcf\x11\xe0E\0n\0c\0r\0y\0p\0t\0e\0d\0P\0a\0c\0k\0a\0g\0e\0";
    let cases: [(&str, &[u8], &str); 11] = [
        ("a.txt", b"", "has no text"),
        ("a.txt", b" \n", "has no text"),
        ("a.html", b"<script>let a</script>", "has no text"),
        ("a.txt", b"one\nZo\xeb", "line 2 is neither UTF-8"),
        ("a.txt", b"a\0b\0", "line 1 is neither UTF-8"),
        ("a.txt", b"\x89PNG\r\n", "OCR"),
        ("a.doc", b"{\\rtf1 Hi}", "RTF"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "older formats"),
        ("a.docx", encrypted, "encrypted"),
        ("a.pdf", b"<html>Not found", "does not begin with `%PDF-`"),
        ("a.eml", b"just words", "does not begin with headers"),
    ];
    for (name, bytes, cause) in cases {
        let error = read(name, bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{name}: {error}");
    }
    assert_eq!(read("a.pdf", vec![0; MAX_FILE_BYTES + 1]), Err(Error::FileTooLarge));
}
