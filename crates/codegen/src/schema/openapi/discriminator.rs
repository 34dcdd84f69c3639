//! Resolves what a `discriminator` names.

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::Value;

use super::operation::Discriminator;
use crate::schema::NodeId;
use crate::schema::load::Loader;

impl Loader<'_> {
    /// A mapping changes no verdict, so one that leads nowhere draws only a warning.
    pub(in crate::schema) fn link_discriminator(&mut self, id: NodeId, json: &Value) -> Result<()> {
        // Swagger 2 has only the member's name.
        let Some(property) = json.get("propertyName").unwrap_or(json).as_str() else {
            return Ok(());
        };
        let mut mapping = IndexMap::new();
        for (tag, target) in json["mapping"].as_object().into_iter().flatten() {
            let Some(target) = target.as_str() else { continue };
            let defined =
                self.model.files.iter().find_map(|(_, root)| self.model[*root].definition(target));
            match defined.map_or_else(|| self.target(id, target), |it| Ok(Ok(it)))? {
                Ok(schema) => _ = mapping.insert(tag.clone(), schema),
                Err(why) => self
                    .model
                    .warnings
                    .push(self.model.nodes[id.0].location.refuse("discriminator", why)),
            }
        }
        self.model.nodes[id.0].discriminator =
            Some(Discriminator { property: property.to_owned(), mapping });
        Ok(())
    }
}
