//! The index of weights that are split over several safetensors files.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::Error;
use crate::bundle::validate_name;

#[derive(Deserialize)]
struct Index {
    weight_map: BTreeMap<String, String>,
}

pub(crate) fn index_name(weights: &str) -> String {
    format!("{weights}.index.json")
}

/// The shards that the index file `name` lists, named like it from the source's root.
pub(crate) fn parse(name: &str, bytes: &[u8]) -> Result<Vec<String>, Error> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Error::Invalid(format!("{name} is not an index of shards: {cause}"))
    };
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    if had_errors {
        return Err(invalid(&"the file is not UTF-8 text"));
    }
    let index: Index = serde_json::from_str(&text).map_err(|error| invalid(&error))?;
    let shards: BTreeSet<String> = index.weight_map.into_values().collect();
    if shards.is_empty() {
        return Err(invalid(&"weight_map is empty"));
    }
    shards.iter().try_for_each(|shard| validate_name(shard).map_err(|error| invalid(&error)))?;
    let folder = name.rfind('/').map_or("", |slash| &name[..=slash]);
    Ok(shards.into_iter().map(|shard| format!("{folder}{shard}")).collect())
}
