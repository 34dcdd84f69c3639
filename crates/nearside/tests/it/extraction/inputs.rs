use nearside::extraction::{Input, Sources};

fn shown(input: Input) -> String {
    let text = input.document.map_or_else(|error| format!("! {error}"), |document| document.text);
    format!("{} {} {text}", input.row.unwrap_or(0), input.id.as_deref().unwrap_or("-"))
}

#[track_caller]
fn check(name: &str, content: impl AsRef<[u8]>, expected: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let sources = Sources::new([folder.path().join(name)]);
    assert_eq!(sources.count(), Some(expected.len()));
    let rows: Vec<_> = sources.read().map(shown).collect();
    assert!(rows.iter().zip(expected).all(|(row, start)| row.starts_with(start)), "{rows:#?}");
}

#[test]
fn a_table_is_read_however_a_spreadsheet_saved_it() {
    let rows = ["2 7 Zoë, hi\nthere", "3 8 Bo"];
    check("a.csv", "id,text\n7,\"Zoë, hi\nthere\"\n8,Bo", &rows);
    check("a.CSV", "\u{feff}ID; Text ;\r\n7;\"Zoë, hi\r\nthere\";\r\n8;Bo;\r\n;;\r\n", &rows);
    let tabs = "\u{feff}text\tid\r\n\"Zoë, hi\nthere\"\t7\r\nBo\t8\r\n";
    check("a.tsv", tabs.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(), &rows);
    check("a.csv", "sep=;\nExport of May\nid;text\n7;a, b", &["4 7 a, b"]);
    check("a.csv", "text\na, b; c\n", &["2 - a, b; c"]);
}

#[test]
fn a_bad_row_is_an_error_of_its_own() {
    let table = b"id,text\n1,a, b\n2\n3,\n4,Zo\xeb\n5,fine\n6,\"open\n7,lost\n";
    let rows = [
        "2 1 ! the header has 2 cells, and this row 3",
        "3 2 ! the header has 2 cells, and this row 1",
        "4 3 ! the document has no text",
        "5 4 ! the text is not UTF-8",
        "6 5 fine",
        "7 6 ! a quotation mark is never closed",
    ];
    check("a.csv", table, &rows);
    check(
        "a.csv",
        "n;body\n1;a",
        &["0 - ! the table has no column `text`; its columns are n, body"],
    );
    check("a.csv", "id,text\n", &["0 - ! the table has no rows"]);
    check("a.jsonl", "[{\"text\": \"a\"}]", &["1 - ! an array begins here"]);
    check("a.json", "{\"text\": \"a\"}\n{\"text\": \"b\"}", &["1 - a", "2 - b"]);
    check("a.json", "{\"note\": \"a\"}", &["0 - {\"note"]);
    let lines = "{\"id\": 7, \"text\": \"a\"}\n\n\"b\"\n{\"id\": \"x\"}\n{\"text\n";
    check(
        "a.jsonl",
        lines,
        &["1 7 a", "3 - b", "4 x ! the line has no string `text`", "5 - ! the line is not JSON"],
    );
}

#[test]
fn folders_and_patterns_are_listed_in_order_without_hidden_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    for name in ["b.txt", "a/z.txt", "a/y.md", ".git/x", "~$lock.docx", "schema.json"] {
        std::fs::create_dir_all(path(name).parent().unwrap()).unwrap();
        std::fs::write(path(name), name).unwrap();
    }
    #[cfg(unix)]
    std::os::unix::fs::symlink(folder.path(), path("a/up")).unwrap();
    let sources = Sources::new([path(""), path("a/*.md"), path("gone.txt")])
        .without(path("a/../schema.json"));
    let texts: Vec<_> = sources.read().map(|input| input.document.ok().map(|it| it.text)).collect();
    let expected = [Some("a/y.md"), Some("a/z.txt"), Some("b.txt"), Some("a/y.md"), None];
    assert_eq!(texts.iter().map(Option::as_deref).collect::<Vec<_>>(), expected);
}
