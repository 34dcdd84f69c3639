//! The text of a pair of Lark grammars, and what is known about them.

use std::collections::{BTreeSet, HashMap};

use super::stated::Stated;
use super::string::CHARACTER;

/// The white space that may stand between two tokens of JSON: a space, or a line break with its
/// indentation. Without a bound, a model that is denied its preferred token writes white space for ever.
const GAP: &str = r"\x20|\n{1,2}[\x20\t]{0,40}";

/// `NUMERAL` is what a model may take for a number, such as `007`.
const JSON: &str = r#"
any: "null" | "true" | "false" | ANY_NUMBER | STRING | any_array | any_object
any_array: LBRACKET (any (COMMA any)*)? RBRACKET
any_object: LBRACE (STRING COLON any (COMMA STRING COLON any)*)? RBRACE
LBRACE: "{" GAP?
RBRACE: GAP? "}"
LBRACKET: "[" GAP?
RBRACKET: GAP? "]"
COMMA: GAP? "," GAP?
COLON: GAP? ":" GAP?
STRING: "\"" CHARACTER* "\""
INTEGER: /-?(0|[1-9][0-9]*)/
DECIMAL: INTEGER /\.[0-9]+/?
NUMBER: DECIMAL /[eE][+-]?[0-9]+/?
NUMERAL: /-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?/
NOTHING: "a" & "b"
"#;

/// Two grammars that differ only in what they ask of a single value. See the parent module.
#[derive(Default)]
pub(super) struct Lark {
    pub(super) shared: String,
    pub(super) loose: String,
    pub(super) strict: String,
    names: usize,
    terminals: HashMap<(String, String), String>,
}

/// What the schemas ask beyond their structure.
#[derive(Debug, Default)]
pub(super) struct Checks {
    /// Whether they ask for something that not even the strict grammar has.
    pub(super) is_partial: bool,
    /// Whether a string may turn out not to fit once it has begun.
    pub(super) covers_strings: bool,
    /// In words, what they ask of the values of a property. Those of no property are under "".
    pub(super) hints: HashMap<String, BTreeSet<String>>,
    /// The `maxLength` of the strings under a property.
    pub(super) max_lengths: HashMap<String, usize>,
    /// Whether every array that is under a property of this name has `uniqueItems`.
    pub(super) is_set: HashMap<String, bool>,
    /// Whether calls are in another notation, in which no value can be found and repaired.
    pub(super) calls_are_not_json: bool,
    /// What a value that is taken from the messages has to keep.
    pub(super) stated: Stated,
}

impl Lark {
    /// A name that is not in use.
    pub(super) fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}_{}", self.names)
    }

    /// Defines a rule for both grammars, and returns its name.
    pub(super) fn rule(&mut self, body: &str) -> String {
        let name = self.name("part");
        self.shared += &format!("{name}: {body}\n");
        name
    }

    /// Defines a terminal for each grammar, and returns its name.
    pub(super) fn terminal(&mut self, loose: &str, strict: &str) -> String {
        let key = (loose.to_owned(), strict.to_owned());
        if let Some(name) = self.terminals.get(&key) {
            return name.clone();
        }
        let name = self.name("VALUE");
        self.loose += &format!("{name}: {loose}\n");
        self.strict += &format!("{name}: {strict}\n");
        self.terminals.insert(key, name.clone());
        name
    }

    pub(super) fn len(&self) -> usize {
        self.shared.len() + self.strict.len()
    }

    /// The loose grammar and the strict one.
    pub(super) fn finish(self) -> [String; 2] {
        let shared = format!("{}{JSON}GAP: /{GAP}/\nCHARACTER: /{CHARACTER}/\n", self.shared);
        [(self.loose, "NUMERAL"), (self.strict, "NUMBER")]
            .map(|(own, number)| format!("{shared}{own}ANY_NUMBER: {number}\n"))
    }
}
