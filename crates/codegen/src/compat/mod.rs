//! What a change to schemas does to stored documents, to old readers and to the Rust API.
//!
//! Every file and every named definition is compared. A break comes with a document that the jsonschema
//! crate has confirmed, and "no break" with a proof. With neither, the answer is [`Class::Undecided`].

mod cause;
mod comparison;
mod implication;
mod inclusion;
mod objects;
mod policy;
mod report;
#[cfg(feature = "cli")]
mod revision;
mod search;
mod shapes;
mod unions;
mod version;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};

pub use self::policy::Policy;
pub use self::report::{Change, Class, Direction, Example, Report};
#[cfg(feature = "cli")]
pub(crate) use self::revision::input_at;
use self::version::Version;
use crate::codegen::{Generated, on_deep_stack};
use crate::emit::rust::TypeApi;
use crate::schema::Input;
use crate::{Error, Options, lower};

/// Compares two versions of a schema file, or of a folder of them.
///
/// # Errors
///
/// If either version can't be generated from.
pub fn compare(
    old: impl AsRef<Path>,
    new: impl AsRef<Path>,
    options: &Options,
    policy: &Policy,
) -> Result<Report, Error> {
    let (old, new) = (old.as_ref(), new.as_ref());
    let generate = |path, options: &Options| Generated::new(Input::required(path)?, options);
    on_deep_stack(|| {
        let base = generate(old, &options.for_base()).context("can't use the base")?;
        compare_generated(&base, &generate(new, options)?, policy, new.is_file())
    })
    .map_err(Error)
}

/// With `is_sole`, each side is one file, and their names don't have to agree.
#[doc(hidden)]
pub fn compare_generated(
    old: &Generated,
    new: &Generated,
    policy: &Policy,
    is_sole: bool,
) -> Result<Report> {
    // Verdicts are the schemas' own, so the user's types play no part.
    let options = Options::default();
    let types = |it: &Generated| lower::lower(&it.model, &options, &lower::Substitutes::default());
    let programs = [types(old)?, types(new)?];
    let versions = [
        Version::new(&old.model, &programs[0], is_sole),
        Version::new(&new.model, &programs[1], is_sole),
    ];
    let (changes, unused) = policy.apply(comparison::compare(&versions, &programs));
    let class = changes.iter().map(|change| change.class).max().unwrap_or(Class::None);
    Ok(Report {
        class,
        direction: policy.direction,
        changes,
        api: api_changes(old, new, is_sole),
        unused,
    })
}

fn api_changes(old: &Generated, new: &Generated, is_sole: bool) -> Vec<String> {
    let (before, after) = (old.api(), new.api());
    let key = |file: &str, ty: &TypeApi| {
        (if is_sole { String::new() } else { file.to_owned() }, ty.name.clone())
    };
    let kept: HashMap<_, _> =
        after.iter().flat_map(|(file, types)| types.iter().map(|ty| (key(file, ty), ty))).collect();
    let mut changes = Vec::new();
    for (file, ty) in before.iter().flat_map(|(file, types)| types.iter().map(move |ty| (file, ty)))
    {
        let Some(now) = kept.get(&key(file, ty)) else {
            changes.push(format!("removed: {}", ty.heading()));
            continue;
        };
        if now.heading() != ty.heading() {
            changes.push(format!("changed: `{}` is now `{}`", ty.heading(), now.heading()));
            continue;
        }
        for (name, was) in &ty.items {
            match now.items.iter().find(|(other, _)| other == name) {
                None => changes.push(format!("removed from {}: `{was}`", ty.name)),
                Some((_, is)) if is != was => {
                    changes.push(format!("changed in {}: `{was}` is now `{is}`", ty.name))
                }
                Some(_) => {}
            }
        }
    }
    changes.extend(moved_exports(old, new).filter(|_| !is_sole));
    changes
}

/// The names at the root of the crate that now stand for another file's type.
fn moved_exports<'a>(old: &'a Generated, new: &'a Generated) -> impl Iterator<Item = String> {
    let [before, after] = [old, new].map(|it| {
        let types = it
            .rust
            .program
            .by_file()
            .into_iter()
            .rev()
            .flat_map(|(_, types)| types)
            .filter(|(_, it)| !it.hidden);
        types
            .map(|(_, it)| (&it.name, &it.location.file))
            .collect::<std::collections::BTreeMap<_, _>>()
    });
    before.into_iter().filter_map(move |(name, was)| {
        let is = after.get(name).filter(|is| **is != was)?;
        Some(format!("changed: `{name}` at the root was that of {was}, and is now that of {is}"))
    })
}
