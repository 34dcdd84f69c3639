//! Paragraphs and tables as lines, for the formats that mark them up.

/// A cell of more lines than this is a column of the page, and no entry of a record.
const MAX_LINES_OF_AN_ENTRY: usize = 6;

/// Text that is being written, which never has white space at the end of a line or an empty line.
#[derive(Default)]
pub(crate) struct Flow {
    text: String,
    /// What goes before the next word, if that is on this line.
    gap: Option<char>,
    /// Whether the next character is raised, right after a digit.
    is_exponent: bool,
    /// What goes before the next word, on whichever line that is.
    label: String,
}

impl Flow {
    /// Adds text in which any run of white space is one space.
    pub(crate) fn words(&mut self, text: &str) {
        for character in text.chars() {
            match character {
                // A soft hyphen, and what mailings pad their previews with.
                '\u{ad}' | '\u{34f}' | '\u{200b}' | '\u{feff}' => {}
                _ if character.is_whitespace() => self.gap = self.gap.or(Some(' ')),
                _ => {
                    if std::mem::take(&mut self.is_exponent) && character.is_ascii_digit() {
                        self.gap = self.gap.or(Some('^'));
                    }
                    let gap = self.gap.take().filter(|_| !self.is_at_line_start());
                    self.text.extend(gap);
                    self.text += &std::mem::take(&mut self.label);
                    self.text.push(character);
                }
            }
        }
    }

    /// Adds text whose lines and tabs count.
    pub(crate) fn lines(&mut self, text: &str) {
        for piece in text.split_inclusive(['\n', '\t']) {
            self.words(piece);
            if piece.ends_with('\n') {
                self.end_line();
            } else if piece.ends_with('\t') {
                self.tab();
            }
        }
    }

    /// Numbers the item that follows.
    pub(crate) fn label(&mut self, label: String) {
        self.label = label;
    }

    pub(crate) fn tab(&mut self) {
        self.gap = Some('\t');
    }

    pub(crate) fn end_line(&mut self) {
        if !self.is_at_line_start() {
            self.text.push('\n');
        }
    }

    /// Adds a row of a table, as one line if it is a record. Tables also lay out pages, as with two
    /// addresses side by side: such cells follow each other, so that each stays one passage.
    pub(crate) fn row(&mut self, cells: &[String]) {
        let filled: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).collect();
        let Some((_, before_last)) = filled.split_last() else { return };
        let is_entry =
            |cell: &&String| !cell.contains('\t') && cell.lines().count() <= MAX_LINES_OF_AN_ENTRY;
        let is_line = |cell: &&String| !cell.contains('\n');
        let is_record = filled.iter().all(is_entry)
            && (filled.iter().all(is_line) || (filled.len() > 2 && filled.iter().any(is_line)));
        let row = if is_record {
            cells.iter().map(|cell| cell.replace('\n', " ")).collect::<Vec<_>>().join("\t")
        } else {
            let between = if before_last.iter().all(is_line) { "\t" } else { "\n" };
            filled.iter().map(|cell| cell.as_str()).collect::<Vec<_>>().join(between)
        };
        self.end_line();
        self.text += row.trim_end();
        self.end_line();
    }

    /// Begins a superscript. Without a mark, 10³ and an amount with a footnote would read as other numbers.
    pub(crate) fn raise(&mut self) {
        self.is_exponent = self.text.ends_with(|it: char| it.is_ascii_digit());
    }

    pub(crate) fn ends_with(&self, text: &str) -> bool {
        self.text.trim_end().ends_with(text)
    }

    pub(crate) fn finish(mut self) -> String {
        self.text.truncate(self.text.trim_end().len());
        self.text
    }

    fn is_at_line_start(&self) -> bool {
        self.text.is_empty() || self.text.ends_with('\n')
    }
}
