use nearside_documents::Error;

use crate::support::{file, read, text};

const HEAD: &str = "From: =?utf-8?q?Zo=C3=AB?= <zoe@example.org>\r\nTo: desk@example.org\r\n\
    Date: Fri, 3 May 2024\r\n 09:30:00 +0200\r\nSubject: =?iso-8859-1?q?Best=E4tigung?=\r\nX-Spam: no\r\n";
const SHOWN: &str = "From: Zoë <zoe@example.org>\nTo: desk@example.org\n\
    Date: Fri, 3 May 2024 09:30:00 +0200\nSubject: Bestätigung\n\n";

fn multipart(kind: &str, parts: &[&[u8]]) -> Vec<u8> {
    let mut mail =
        format!("{HEAD}Content-Type: multipart/{kind}; boundary=cut\r\n\r\n").into_bytes();
    parts.iter().for_each(|part| mail.extend([b"--cut\r\n", *part, b"\r\n"].concat()));
    [mail, b"--cut--\r\n".to_vec()].concat()
}

fn attached(name: &str, content: &[u8]) -> Vec<u8> {
    let head = format!(
        "Content-Type: application/octet-stream\r\nContent-Disposition: attachment; filename={name}\r\n\r\n"
    );
    [head.as_bytes(), content].concat()
}

#[test]
fn headers_come_before_the_decoded_body() {
    let mail = format!(
        "{HEAD}Content-Type: text/plain; charset=windows-1252\r\n\
         Content-Transfer-Encoding: quoted-printable\r\n\r\n5 =80 f=\r\n=FCr\r\nzwei"
    );
    assert_eq!(text("a.eml", &mail), format!("{SHOWN}5 € für\nzwei"));
    assert_eq!(text("a.eml", format!("\u{feff}{mail}")), text("a.eml", &mail));
    assert_eq!(text("a.eml", mail.replace('\n', "")), text("a.eml", &mail));
}

#[test]
fn the_plain_version_is_read_unless_it_is_a_stub() {
    let rich = b"Content-Type: text/html\r\n\r\n<table><tr><td>Lamp<td>9.90</table>";
    for (plain, expected) in [("Lamp: 9.90", "Lamp: 9.90"), ("See the HTML version.", "Lamp\t9.90")]
    {
        let plain = format!("Content-Type: text/plain\r\n\r\n{plain}");
        let mail = multipart("alternative", &[plain.as_bytes(), rich]);
        assert_eq!(text("a.eml", mail), format!("{SHOWN}{expected}"));
    }
}

#[test]
fn an_attachment_is_read_or_warned_of() {
    let parts: [&[u8]; 5] = [
        b"\r\nSee attached.",
        &attached("bill.pdf", &file("no-copying.pdf")),
        &attached("photo.jpg", b"\xff\xd8\xff"),
        b"Content-Type: message/rfc822\r\n\r\nFrom: bo@example.org\r\n\r\nEarlier",
        b"Content-Type: application/pgp-signature\r\n\r\nabc",
    ];
    let document = read("a.eml", multipart("mixed", &parts)).unwrap();
    let rest = "See attached.\n\nAttachment: bill.pdf\nTotal 5\n\nAttachment: photo.jpg\n\n\
                Attachment: 3\nFrom: bo@example.org\n\nEarlier";
    assert_eq!(document.text, format!("{SHOWN}{rest}"));
    let [warning] = &document.warnings[..] else { panic!("{:?}", document.warnings) };
    assert!(warning.starts_with("the attachment photo.jpg is left out: the picture has no text"));
}

#[test]
fn an_encrypted_message_is_refused_and_endless_forwarding_ends() {
    assert_eq!(read("a.eml", multipart("encrypted", &[b"\r\nx"])), Err(Error::Encrypted("e-mail")));
    let forwarded = "From: a@example.org\r\nContent-Type: message/rfc822\r\n\r\n".repeat(500);
    let document = read("a.eml", forwarded + "From: b@example.org\r\n\r\nHi").unwrap();
    assert!(document.warnings.concat().contains("limit of 16 messages"), "{:?}", document.warnings);
}
