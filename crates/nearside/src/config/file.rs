//! The top level of the file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use nearside_contracts::{CloudPolicy, Constraints, Privacy};
use serde::Deserialize;
use serde::de::{IgnoredAny, IntoDeserializer};
use toml::Spanned;
use toml::de::DeTable;

use super::auth::Contexts;
use super::error::SpannedError;
use super::kinds::{BUILT_IN, Section};
use super::pasted;
use crate::host::{Key, Keys};

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct File {
    builtin: Option<bool>,
    pub(super) offline: bool,
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) transfer_log: Option<PathBuf>,
    /// Only checks the shape. Which keys a provider has depends on its `kind`, and a tagged enum
    /// would lose their lines, so `parse` reads the sections in a second step.
    #[serde(rename = "providers")]
    _providers: BTreeMap<String, BTreeMap<String, IgnoredAny>>,
    #[serde(skip)]
    pub(super) configured: BTreeMap<String, Section>,
    pub(super) constraints: Policy,
    pub(super) defaults: Policy,
    pub(super) auth: Contexts,
    pub(super) profiles: BTreeMap<String, Spanned<Vec<String>>>,
    pub(super) aliases: BTreeMap<String, String>,
    pub(super) destinations: BTreeMap<String, Destination>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { dir = "audio" }"#)]
pub(super) struct Destination {
    pub(super) dir: PathBuf,
}

/// Unlike the contract's `Constraints`, it refuses a key that it does not know.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a table such as { privacy = "local_required" }"#)]
pub(super) struct Policy {
    privacy: Option<Privacy>,
    cloud: Option<CloudPolicy>,
}

impl From<Policy> for Constraints {
    fn from(Policy { privacy, cloud }: Policy) -> Self {
        let mut constraints = Self::new();
        (constraints.privacy, constraints.cloud) = (privacy, cloud);
        constraints
    }
}

impl File {
    pub(super) fn parse(text: &str) -> Result<Self, SpannedError> {
        let root = DeTable::parse(text)?;
        pasted::refuse(root.get_ref())?;
        let mut file = Self::deserialize(root.clone().into_deserializer())?;
        let providers =
            root.get_ref().get("providers").and_then(|value| value.get_ref().as_table());
        for (id, section) in providers.into_iter().flatten() {
            if id.get_ref().is_empty() || id.get_ref().contains('/') {
                return Err(SpannedError::new(
                    id.span(),
                    "a provider's id can't be empty or hold a `/`",
                ));
            }
            let table = section.get_ref().as_table().expect("`_providers` has checked the shape");
            let section = Section::parse(Spanned::new(id.span(), table.clone()))?;
            file.configured.insert(id.get_ref().to_string(), section);
        }
        Ok(file)
    }

    /// Parses a file for its floor alone. Its providers and keys may need features that this program
    /// lacks, so they are only searched for a setting of the floor that has slipped under their header.
    pub(super) fn parse_floor(text: &str) -> Result<Self, SpannedError> {
        let mut root = DeTable::parse(text)?;
        pasted::refuse(root.get_ref())?;
        let groups = ["providers", "auth"].map(|name| root.get_mut().remove(name));
        let groups = groups.iter().flatten().filter_map(|group| group.get_ref().as_table());
        let sections = groups.clone().flatten().filter_map(|(_, it)| it.get_ref().as_table());
        let misplaced =
            groups.chain(sections).flatten().find(|(key, value)| match &**key.get_ref() {
                "constraints" => true,
                // A table of such a name is a provider, or its key.
                "offline" | "privacy" | "cloud" => !value.get_ref().is_table(),
                _ => false,
            });
        if let Some((key, _)) = misplaced {
            let problem = format!("`{}` has no effect in this section", key.get_ref());
            return Err(SpannedError::new(key.span(), problem));
        }
        Ok(Self::deserialize(root.into_deserializer())?)
    }

    /// All providers. One that has the id of a built-in provider takes its place.
    pub(super) fn sections(&self) -> impl Iterator<Item = (&str, Section)> {
        let built_in = BUILT_IN
            .iter()
            .filter(|(id, _)| self.builtin != Some(false) && !self.configured.contains_key(*id));
        let configured = self.configured.iter().map(|(id, section)| (id.as_str(), section.clone()));
        built_in.map(|(id, section)| (*id, section())).chain(configured)
    }

    pub(super) fn provider_ids(&self) -> Vec<&str> {
        self.sections().map(|(id, _)| id).collect()
    }

    pub(super) fn keys(&self) -> Keys {
        let mut keys = Keys::new();
        for (id, key) in self.default_keys() {
            keys = keys.key(id, key);
        }
        for (context, sources) in &self.auth {
            for (id, source) in sources {
                keys = keys.key_in(context, id, source.get_ref().key());
            }
        }
        keys
    }

    /// Refuses a key in an auth context that no provider would ask for.
    pub(super) fn check_auth(&self) -> Result<(), SpannedError> {
        let providers = self.provider_ids().into_iter().map(str::to_owned);
        let known: BTreeSet<_> = providers.chain(self.default_keys().map(|(id, _)| id)).collect();
        match self.auth.values().flatten().find(|(id, _)| !known.contains(*id)) {
            Some((id, source)) => {
                let known = Vec::from_iter(known).join(", ");
                Err(SpannedError::new(
                    source.span(),
                    format!("`{id}` is not a provider (the providers are: {known})"),
                ))
            }
            None => Ok(()),
        }
    }

    fn default_keys(&self) -> impl Iterator<Item = (String, Key)> {
        self.configured.iter().flat_map(|(id, section)| section.keys(id))
    }
}
