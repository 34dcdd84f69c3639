//! The names that the operator lets stand for a profile or a provider.

use std::collections::BTreeMap;

/// Why a name can't be an alias.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the alias `{name}` {problem}")]
pub struct InvalidAlias {
    name: String,
    problem: String,
}

/// Each name, or each start of names with a `*` after it, and what it stands for.
#[derive(Default)]
pub(crate) struct Aliases(BTreeMap<String, String>);

impl Aliases {
    /// `own` are the names that the server has without aliases.
    pub(crate) fn add(
        &mut self,
        name: &str,
        target: &str,
        own: &[&str],
    ) -> Result<(), InvalidAlias> {
        let problem = if name.is_empty() || name.strip_suffix('*').unwrap_or(name).contains('*') {
            "has to be a name, or the start of names with one `*` after it".to_owned()
        } else if own.contains(&name) {
            "is the name of a profile or a provider".to_owned()
        } else if !own.contains(&target) {
            format!("stands for `{target}`, which is none of: {}", own.join(", "))
        } else {
            self.0.insert(name.to_owned(), target.to_owned());
            return Ok(());
        };
        Err(InvalidAlias { name: name.to_owned(), problem })
    }

    /// Those without a `*`.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| !name.ends_with('*'))
    }

    pub(crate) fn exact(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The target of the longest pattern that fits.
    pub(crate) fn matching(&self, name: &str) -> Option<&str> {
        let fits = |pattern: &str| pattern.strip_suffix('*').is_some_and(|it| name.starts_with(it));
        let fitting = self.0.iter().filter(|(pattern, _)| fits(pattern));
        fitting.max_by_key(|(pattern, _)| pattern.len()).map(|(_, target)| target.as_str())
    }
}
