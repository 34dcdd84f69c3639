//! Keeps the names of types apart. Given two types of one name, typify takes the first for both.

use std::collections::HashSet;

use heck::ToPascalCase;

/// Names that typify's own code uses unqualified, or that no type can have.
const RESERVED: [&str; 9] = ["Self", "Option", "Box", "Vec", "String", "Some", "None", "Ok", "Err"];

pub(super) struct Names(HashSet<String>);

impl Default for Names {
    fn default() -> Self {
        Self(RESERVED.map(str::to_owned).into())
    }
}

impl Names {
    /// The first of `wishes` that is free, or else the last with a number.
    pub(super) fn claim(&mut self, wishes: &[&str]) -> String {
        let last = wishes.last().expect("there is a wish");
        let numbered = (2..).map(|number| format!("{last}{number}"));
        let candidates = wishes.iter().map(|it| (*it).to_owned()).chain(numbered);
        candidates
            .map(|it| type_name(&it))
            .find(|it| self.0.insert(it.clone()))
            .expect("numbers don't run out")
    }
}

/// Whether typify can tell the variants of an enum of these strings apart. It tries once without their
/// signs, and once with an `X` for each.
pub(super) fn have_variant_names(texts: &[&str]) -> bool {
    ["-", "X"].into_iter().any(|sign| {
        let is_sign = |c: char| c == '_' || !unicode_ident::is_xid_continue(c);
        let mut seen = HashSet::new();
        texts.iter().all(|it| seen.insert(type_name(&it.replace(is_sign, sign))))
    })
}

/// A name that typify's own rules leave as it is.
pub(super) fn type_name(words: &str) -> String {
    let usable = words.replace('\'', "").replace(|c| !unicode_ident::is_xid_continue(c), " ");
    // `a_b` becomes `AB`, and that `Ab`.
    let name = usable.to_pascal_case().to_pascal_case();
    if name.starts_with(unicode_ident::is_xid_start) {
        name
    } else {
        format!("X{name}").to_pascal_case()
    }
}
