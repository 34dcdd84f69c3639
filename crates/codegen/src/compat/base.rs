//! The old version: its files, and how they are read.

use std::path::Path;

use anyhow::{Context, Result};

use super::judgement::judge;
use super::outcome::Outcome;
use super::policy::Policy;
use super::report::Report;
use super::tree::{Tree, inputs};
use crate::Options;
use crate::codegen::Generated;

pub(crate) struct Base {
    pub(crate) tree: Tree,
    pub(super) options: Options,
    /// For the files whose old version could not be found.
    pub(super) obstacles: Vec<Outcome>,
}

impl Base {
    /// The old version of `new`, in a file or a folder.
    pub(crate) fn at(path: &Path, new: &Tree, options: &Options) -> Result<Self> {
        let tree = Tree::base_at(path, new).context("can't use the base")?;
        // A local copy of a remote document that is kept with the schemas has an old version too.
        let (mut options, folder) = (options.for_base(), fs_err::canonicalize(&new.folder)?);
        for path in options.map.values_mut() {
            let own = fs_err::canonicalize(&path).ok();
            let old = own.and_then(|it| Some(tree.folder.join(it.strip_prefix(&folder).ok()?)));
            if let Some(old) = old.filter(|it| it.exists()) {
                *path = old;
            }
        }
        Ok(Self { tree, options, obstacles: Vec::new() })
    }

    /// The positions of the report have the names of files, and not yet their paths.
    pub(crate) fn compare(
        &mut self,
        new: &Tree,
        options: &Options,
        policy: &Policy,
    ) -> Result<Report> {
        let ([before, after], mut obstacles) = inputs([&self.tree, new])?;
        obstacles.append(&mut self.obstacles);
        let after = Generated::new(after, options)?;
        // The names in the options may have switched these on.
        self.options.growing_enums = after.options.growing_enums;
        self.options.wide_integers = after.options.wide_integers;
        let before = Generated::new(before, &self.options).context("can't use the base")?;
        judge([&before, &after], policy, self.tree.only.is_some() && new.only.is_some(), obstacles)
    }
}
