//! The engine's modules read in one direction.

use std::fs;
use std::path::Path;

/// Each may use only those before it.
const ORDER: &str = "words clock cause cancel limits audio wav host controls misplaced secrets speaker \
    health provider_error error keys artifacts delivery provider chat idle registry preparations stream \
    outbox telemetry shared survey validate voices prepare run engine builder shortcuts testing";

fn code(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

#[test]
fn no_module_uses_a_later_one() {
    let rank = |name: &str| ORDER.split(' ').position(|it| it == name);
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let Some(module) = path.file_stem().unwrap().to_str().filter(|it| *it != "lib") else {
            continue;
        };
        let own = rank(module).unwrap_or_else(|| panic!("{module} has no place in the order"));
        for path in code(&path).split("crate::").skip(1) {
            let heads = path
                .strip_prefix('{')
                .map_or(vec![path], |list| list.split('}').next().unwrap().split(',').collect());
            for head in heads {
                let used = head
                    .trim()
                    .split(|it: char| it != '_' && !it.is_alphanumeric())
                    .next()
                    .unwrap();
                assert!(rank(used).is_some_and(|used| used <= own), "{module} uses {used}");
            }
        }
    }
}
