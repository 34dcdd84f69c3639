//! The crate's `Cargo.toml`. Only its dependencies follow the schemas.
//!
//! The manifest records what the generator last asked for. A dependency that still reads so is the generator's
//! to update or remove. One that the user has changed stays, and gains only the features that are newly needed.

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

const RECORD: [&str; 3] = ["package", "metadata", "nearside-codegen"];
const RECORD_COMMENT: &str =
    "\n# What the generator last asked for, so that it can tell your changes from its own.\n";

pub(crate) fn manifest(header: &str, name: &str, dependencies: &[String]) -> String {
    format!(
        "# {header}\n\n[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n[dependencies]\n{}\n",
        dependencies.join("\n")
    )
}

/// `text` with the lines of `dependencies`. `is_used` says whether the user's code has the name of a crate.
pub(super) fn updated(
    text: &str,
    dependencies: &[String],
    is_used: impl Fn(&str) -> bool,
) -> Result<String> {
    let mut manifest: DocumentMut = text.parse()?;
    let wanted: DocumentMut = dependencies.join("\n").parse()?;
    let summaries: Vec<_> = wanted.iter().map(|(name, it)| summary(name, it)).collect();
    let record = table(&mut manifest, &RECORD)?;
    let recorded = record.get("asked").and_then(Item::as_array).into_iter().flatten();
    let recorded: Vec<_> = recorded.filter_map(Value::as_str).map(str::to_owned).collect();
    if recorded != summaries {
        record.insert("asked", Array::from_iter(summaries).into());
    }
    let features = manifest.get("features").map(ToString::to_string).unwrap_or_default();
    let present = table(&mut manifest, &["dependencies"])?;
    for (name, needed) in wanted.iter() {
        let before = recorded.iter().find(|it| it.split(' ').next() == Some(name));
        match (present.get_mut(name), before) {
            (None, _) => _ = present.insert(name, needed.clone()),
            (Some(_), None) => {}
            (Some(_), Some(before)) if *before == summary(name, needed) => {}
            (Some(own), Some(before)) if *before == summary(name, own) => *own = needed.clone(),
            (Some(own), Some(before)) => {
                let is_new =
                    |it: &&str| !before.split(' ').any(|word| word.strip_prefix('+') == Some(it));
                features_of(needed).filter(is_new).for_each(|it| add_feature(own, it));
            }
        }
    }
    let unneeded = present.iter().filter(|(name, own)| {
        let is_own = is_used(&name.replace('-', "_")) || features.contains(name);
        !wanted.contains_key(name) && !is_own && recorded.contains(&summary(name, own))
    });
    for name in unneeded.map(|(name, _)| name.to_owned()).collect::<Vec<_>>() {
        present.remove(&name);
    }
    Ok(manifest.to_string())
}

/// The table at `path`, which is added if it is not there.
fn table<'a>(manifest: &'a mut DocumentMut, path: &[&str]) -> Result<&'a mut dyn TableLike> {
    let mut table: &mut dyn TableLike = manifest.as_table_mut();
    for (at, key) in path.iter().enumerate() {
        let mut new = Table::new();
        new.set_implicit(at + 1 < path.len());
        if path[..=at] == RECORD {
            new.decor_mut().set_prefix(RECORD_COMMENT);
        }
        if !table.contains_key(key) {
            table.insert(key, new.into());
        }
        let inner = table.get_mut(key).and_then(Item::as_table_like_mut);
        table = inner.with_context(|| format!("`{}` is not a table", path[..=at].join(".")))?;
    }
    Ok(table)
}

/// A dependency as a few words, however it is laid out: `serde 1 +derive`.
fn summary(name: &str, dependency: &Item) -> String {
    let text =
        |it: &Item| it.as_str().map_or_else(|| it.to_string().trim().to_owned(), str::to_owned);
    let Some(keys) = dependency.as_table_like() else {
        return format!("{name} {}", text(dependency));
    };
    let others = keys.iter().filter(|(key, _)| !matches!(*key, "version" | "features"));
    let mut words: Vec<_> = others.map(|(key, it)| format!("{key}={}", text(it))).collect();
    words.extend(features_of(dependency).map(|it| format!("+{it}")));
    words.sort();
    [name.to_owned()]
        .into_iter()
        .chain(keys.get("version").map(text))
        .chain(words)
        .collect::<Vec<_>>()
        .join(" ")
}

fn features_of(dependency: &Item) -> impl Iterator<Item = &str> {
    dependency
        .get("features")
        .and_then(Item::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn add_feature(dependency: &mut Item, feature: &str) {
    if features_of(dependency).any(|it| it == feature) {
        return;
    }
    if let Some(version) = dependency.as_value().filter(|it| it.is_str()) {
        let mut table = InlineTable::from_iter([("version", version.clone().decorated(" ", ""))]);
        *table.decor_mut() = version.decor().clone();
        *dependency = table.into();
    }
    let features = dependency
        .as_table_like_mut()
        .map(|it| it.entry("features").or_insert(Array::new().into()));
    features.and_then(Item::as_array_mut).into_iter().for_each(|it| it.push(feature));
}
