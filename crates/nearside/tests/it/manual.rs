//! The programs in the manual are the examples, which `cargo test` compiles.

#[test]
fn the_manual_shows_the_examples_as_they_are() {
    let read = |path: &str| {
        std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let pages = [
        ("../../docs/library.md", "extract"),
        ("../../docs/library.md", "tools"),
        ("../../docs/library.md", "stream"),
        ("../../docs/search.md", "notes"),
    ];
    for (page, example) in pages {
        let source = read(&format!("examples/{example}.rs"));
        let (_purpose, program) = source.split_once("\n\n").unwrap();
        assert!(
            read(page).contains(&format!("```rust\n{program}```")),
            "{page} lacks examples/{example}.rs"
        );
    }
}
