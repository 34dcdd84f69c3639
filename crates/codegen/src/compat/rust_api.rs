//! The items of the generated Rust code that are gone or different.

use std::collections::HashMap;

use super::tree::stem;
use crate::codegen::Generated;
use crate::emit::rust::TypeApi;

pub(super) fn changes([old, new]: [&Generated; 2], is_sole: bool) -> Vec<String> {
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
        let is = after.get(name).filter(|is| stem(is) != stem(was))?;
        Some(format!("changed: `{name}` at the root was that of {was}, and is now that of {is}"))
    })
}
