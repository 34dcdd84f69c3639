//! Reads a file of options that was written for an earlier release, and says how to update it.

use anyhow::{Result, bail};

use crate::Options;
use crate::refusal::{Location, Refusal};

/// The options that keep a type which is otherwise a constant or a primitive.
#[derive(Clone, Copy)]
pub(crate) enum FormerShapes {
    Enums,
    Integers,
    Both,
}

impl FormerShapes {
    /// The least change first.
    pub(crate) const ALL: [Self; 3] = [Self::Enums, Self::Integers, Self::Both];

    /// `options` with these, unless they have them already.
    pub(crate) fn added_to(self, options: &Options) -> Option<Options> {
        let (enums, integers) = (!matches!(self, Self::Integers), !matches!(self, Self::Enums));
        let is_new = !(enums && options.growing_enums || integers && options.wide_integers);
        is_new.then(|| Options {
            growing_enums: options.growing_enums || enums,
            wide_integers: options.wide_integers || integers,
            ..options.clone()
        })
    }

    /// For an `option` that has `name`, which only these shapes have.
    pub(crate) fn warning(self, option: &str, name: &str) -> Refusal {
        let lines = match self {
            Self::Enums => "`growing_enums = true`",
            Self::Integers => "`wide_integers = true`",
            Self::Both => "`growing_enums = true` and `wide_integers = true`",
        };
        let reason = format!(
            "names `{name}`, which is there only with {lines}, so that is assumed; \
            write it in the options, or remove the entry"
        );
        Location::root("options").refuse(option, reason)
    }
}

/// The warning for an entry of `rename` that names nothing, if it was there to be rid of a name such as
/// `Variant7`. Most of those variants have a better name now. Their positions may have moved, so the
/// entry can't be applied by its number.
pub(crate) fn outdated_rename(old: &str) -> Option<Refusal> {
    let is_numbered = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
    old.split("Variant").skip(1).any(is_numbered).then(|| {
        let reason = format!(
            "has `{old}`, which is skipped, since nothing has that numbered name; \
            remove the entry, or give the name that the generated code has"
        );
        Location::root("options").refuse("rename", reason)
    })
}

impl Options {
    /// Replaces `api`, which chose between two sets of names and shapes, with the nearest options of today.
    /// Returns a warning if it was there.
    pub(crate) fn migrate(&mut self) -> Result<Option<Refusal>> {
        let Some(api) = self.api.take() else { return Ok(None) };
        let further = match api {
            1 => {
                (self.sorted_maps, self.prefer_titles) = (true, true);
                self.max_inline_bytes = Some(1_000_000);
                "`sorted_maps = true`, `prefer_titles = true`, `max_inline_bytes = 1000000`, "
            }
            2 => "",
            other => bail!("`api` in the options must be 1 or 2, not {other}"),
        };
        (self.wide_integers, self.growing_enums) = (true, true);
        let reason = format!(
            "is {api}, which is now read as {further}`wide_integers = true` and \
            `growing_enums = true`; write those in its place. Some types and variants may get other \
            names than before: keep the old ones under `[rename]`"
        );
        Ok(Some(Location::root("options").refuse("api", reason)))
    }
}
