use std::io::{self, Read};

use nearside::files::{MAX_TEXT_BYTES, ReadError, read_lines, read_text, write_whole};

const TEXT: &str = "café\r\n\r\n日本 🦀\r\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[test]
fn every_marked_encoding_reads_like_clean_utf8() {
    let marked = format!("\u{feff}{TEXT}");
    for bytes in [
        TEXT.into(),
        marked.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
    ] {
        assert_eq!(read_text(&bytes[..]).unwrap(), TEXT);
        let lines: Vec<_> =
            read_lines(&bytes[..]).map(|line| line.unwrap().trim().to_owned()).collect();
        assert_eq!(lines, ["café", "日本 🦀"]);
    }
}

#[test]
fn an_encoding_that_would_be_a_guess_is_refused_with_its_line() {
    for (bytes, expected) in [(b"ok\ncaf\xe9".to_vec(), 2), (utf16("{}", u16::to_le_bytes), 1)] {
        let error = read_text(&bytes[..]).unwrap_err();
        assert!(matches!(error, ReadError::Encoding { line, .. } if line == expected), "{error}");
    }
}

#[test]
fn endless_input_is_refused_at_the_limit() {
    assert!(matches!(read_text(io::repeat(b' ')), Err(ReadError::TooLarge)));
    assert!(matches!(read_lines(io::repeat(b' ')).next(), Some(Err(ReadError::TooLarge))));
    assert_eq!(
        read_text(io::repeat(b' ').take(MAX_TEXT_BYTES)).unwrap().len() as u64,
        MAX_TEXT_BYTES
    );
}

#[test]
fn reading_lines_goes_on_past_a_bad_one() {
    let long = io::repeat(b'x').take(MAX_TEXT_BYTES + 5);
    let lines = read_lines(long.chain(&b"\none\n\xff\ntwo"[..]));
    assert_eq!(
        lines.map(Result::ok).collect::<Vec<_>>(),
        [None, Some("one".into()), None, Some("two".into())]
    );
}

#[test]
fn a_file_is_written_whole_and_a_failure_names_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.wav");
    for content in [b"first".as_slice(), b"2nd"] {
        write_whole(&path, content).unwrap();
        assert_eq!(std::fs::read(&path).unwrap(), content);
    }
    let error = write_whole(&folder.path().join("missing/b.wav"), b"x").unwrap_err();
    assert!(error.to_string().contains("b.wav"), "{error}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();

    write_whole(&link, b"new").unwrap();

    assert!(link.is_symlink());
    assert_eq!(std::fs::read(&file).unwrap(), b"new");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn writing_respects_links_read_only_files_and_open_logs() {
    use std::fs;
    use std::os::fd::AsRawFd;

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for (link, target) in [("dangling", "target"), ("circle", "circle")] {
        std::os::unix::fs::symlink(target, path(link)).unwrap();
    }
    write_whole(&path("dangling"), b"old").unwrap();
    assert!(path("dangling").is_symlink());
    assert!(write_whole(&path("circle"), b"new").unwrap_err().to_string().contains("circle"));

    let log = fs::File::options().append(true).open(path("target")).unwrap();
    write_whole(format!("/dev/fd/{}", log.as_raw_fd()).as_ref(), b" more").unwrap();

    let mut permissions = log.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    log.set_permissions(permissions).unwrap();
    assert!(write_whole(&path("dangling"), b"new").unwrap_err().to_string().contains("read-only"));
    assert_eq!(fs::read(path("target")).unwrap(), b"old more");
}
