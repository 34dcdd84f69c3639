//! The crate's `src/lib.rs`. Only what it says about the runtime follows the schemas.

use std::ops::Range;

/// Names come from the schemas, in whatever script those were written. Only a crate can allow these.
pub(crate) const ALLOWED_LINTS: &str =
    "#![allow(confusable_idents, mixed_script_confusables, uncommon_codepoints)]";

const SKIP: &str = "#[rustfmt::skip]\n";
const RUNTIME_EXPORTS: &str = "pub use self::runtime::{";

/// The text of the file, which was `old`. `exports` has the statements that export generated code.
pub(super) fn updated(old: Option<String>, header: &str, exports: &str) -> String {
    let wanted = statement(exports, RUNTIME_EXPORTS).map(|at| &exports[at]);
    let Some(mut text) = old else {
        let (docs, runtime) = match wanted {
            Some(_) => (
                "Types that accept exactly the documents that their [`schemas`] do.",
                format!("{SKIP}mod runtime;\n"),
            ),
            None => ("Types that follow from JSON Schemas.", String::new()),
        };
        return format!(
            "// {header}\n\n//! {docs}\n\n{ALLOWED_LINTS}\n\n{SKIP}mod generated;\n{runtime}\n{exports}"
        );
    };
    match wanted {
        Some(wanted) if !declares(&text, "runtime") => {
            text += &format!("\n{SKIP}mod runtime;\n{SKIP}{wanted}\n")
        }
        // Who has removed the statement exports the runtime in a way of their own.
        Some(wanted) => statement(&text, RUNTIME_EXPORTS)
            .into_iter()
            .for_each(|at| text.replace_range(at, wanted)),
        None => {
            while let Some(at) =
                statement(&text, RUNTIME_EXPORTS).or_else(|| declaration(&text, "runtime"))
            {
                let start = text[..at.start].strip_suffix(SKIP).map_or(at.start, str::len);
                text.replace_range(
                    start..at.end + usize::from(text[at.end..].starts_with('\n')),
                    "",
                );
            }
        }
    }
    text
}

pub(super) fn declares(text: &str, module: &str) -> bool {
    declaration(text, module).is_some()
}

fn declaration(text: &str, module: &str) -> Option<Range<usize>> {
    ["", "pub ", "pub(crate) "].iter().find_map(|it| statement(text, &format!("{it}mod {module};")))
}

/// The first statement that starts a line with `start`, up to its semicolon.
fn statement(text: &str, start: &str) -> Option<Range<usize>> {
    let mut starts = text.match_indices(start).map(|(at, _)| at);
    let at =
        starts.find(|at| *at == 0 || text[..*at].trim_end_matches(' ').ends_with(['\n', ']']))?;
    Some(at..at + text[at..].find(';')? + 1)
}
