//! Prints Rust source.

/// Formats `file`, with the blank lines between items that prettyplease leaves out.
pub(crate) fn print(file: &syn::File) -> String {
    let mut text = String::new();
    let mut previous = "";
    let source = prettyplease::unparse(file);
    for line in source.lines() {
        if is_boundary(previous, line) {
            text.push('\n');
        }
        text.extend([line, "\n"]);
        previous = line;
    }
    text
}

fn is_boundary(previous: &str, line: &str) -> bool {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| line.starts_with(prefix));
    let ends_item = previous.ends_with(['}', ';'])
        || previous.starts_with("//!")
        || previous.starts_with("#![") && previous.ends_with(']')
        || previous == ")]";
    let starts_item = starts(&["///", "#[", "impl", "rt::", "use "]);
    let starts_member = starts(&[
        "    ///",
        "    #[",
        "    fn ",
        "    pub fn ",
        "    pub(super) fn ",
        "    const fn ",
    ]);
    ends_item && !previous.trim_start().starts_with("///") && (starts_item || starts_member)
}
