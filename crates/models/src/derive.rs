//! Files that are made from a bundle's, such as quantized weights.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use crate::blocking::unblock;
use crate::bundle::{Bundle, Origin, validate_name};
use crate::checksum::Hasher;
use crate::integrity::Expected;
use crate::lock::Lock;
use crate::receipt::{self, Receipt, Rehash};
use crate::{Error, Files, Store, layout};

/// A derived file in the making.
#[derive(Debug)]
pub struct Draft {
    path: PathBuf,
    caller: Weak<()>,
}

impl Draft {
    /// Where to write it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the caller has stopped waiting. Long work should then return an error.
    pub fn is_cancelled(&self) -> bool {
        self.caller.strong_count() == 0
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // Usually it has been renamed, and there is nothing to remove.
        std::fs::remove_file(&self.path).ok();
    }
}

impl Store {
    /// The path of the file `name` that `make` makes from `inputs`.
    ///
    /// `make` runs on a blocking thread, and only if the file is absent or corrupt or an input has
    /// changed. Other callers wait for it. Put a version in `name`, and raise it when `make` changes.
    pub async fn derive<E>(
        &self,
        inputs: &Files,
        name: &str,
        make: impl FnOnce(&Draft) -> Result<(), E> + Send + 'static,
    ) -> Result<PathBuf, E>
    where
        E: From<Error> + Send + 'static,
    {
        let derived = self.derived(inputs, name)?;
        let file = derived.file.clone();
        let note = self.layout()?.derived(&inputs.identity, layout::SOURCE_NOTE);
        // Look before locking, which a read-only cache would not allow.
        let unlocked = derived.clone();
        if unblock(move || unlocked.is_current()).await? {
            return Ok(file);
        }
        let lock = Lock::acquire(&file, || ()).await?;
        layout::write_record(&note, &inputs.source)?;
        let waiting = Arc::new(());
        let caller = Arc::downgrade(&waiting);
        unblock(move || {
            let _lock = lock;
            if !derived.is_current()? {
                let draft = Draft { path: layout::partial(&derived.file), caller };
                make(&draft)?;
                derived.publish(&draft)?;
            }
            Ok(file)
        })
        .await
    }

    /// The bundle's files and the file `name` that [`derive`](Self::derive) has made from them, if
    /// all are there but for `original`, which may have been [discarded](Self::discard). It is quick,
    /// and judges by sizes.
    pub fn find_derived(
        &self,
        bundle: &Bundle,
        original: &str,
        name: &str,
    ) -> Result<Option<(Files, PathBuf)>, Error> {
        let Some(files) = self.find_without(bundle, Some(original))? else { return Ok(None) };
        let Derived { file, inputs } = self.derived(&files, name)?;
        let receipt = Receipt::read(&file).filter(|receipt| receipt.inputs == Some(inputs));
        let is_whole = receipt.is_some_and(|it| layout::size(&file) == Some(it.stamp.size));
        Ok(is_whole.then_some((files, file)))
    }

    /// Like [`find_derived`](Self::find_derived), for use before loading: a file that has been
    /// touched is hashed again, and deleted if it is corrupt.
    pub async fn open_derived(
        &self,
        bundle: &Bundle,
        original: &str,
        name: &str,
    ) -> Result<Option<(Files, PathBuf)>, Error> {
        self.check_touched(bundle, Some(original)).await?;
        if let Some((_, file)) = self.find_derived(bundle, original, name)?
            && let Some(expected) = Expected::derived(&file)
        {
            expected.remove_if_damaged(Rehash::Touched).await?;
        }
        self.find_derived(bundle, original, name)
    }

    /// Deletes the cache's copy of the bundle's file `name`, or of its shards, once what was needed
    /// has been derived from it. A folder's files are the user's own, and are left alone.
    pub fn discard(&self, bundle: &Bundle, name: &str) -> Result<(), Error> {
        let (Origin::Hub(_), Some(files)) =
            (&bundle.source.0, self.find_without(bundle, Some(name))?)
        else {
            return Ok(());
        };
        files.shards(name).iter().try_for_each(|file| layout::remove(file))
    }

    fn derived(&self, inputs: &Files, name: &str) -> Result<Derived, Error> {
        validate_name(name)?;
        let file = self.layout()?.derived(&inputs.identity, name);
        Ok(Derived { file, inputs: inputs.fingerprint.clone() })
    }
}

#[derive(Clone)]
struct Derived {
    file: PathBuf,
    inputs: String,
}

impl Derived {
    fn is_current(&self) -> Result<bool, Error> {
        match Receipt::read(&self.file) {
            Some(Receipt { checksum, inputs, .. }) if inputs.as_ref() == Some(&self.inputs) => {
                receipt::is_intact(&self.file, &checksum, inputs, Rehash::Touched)
            }
            _ => Ok(false),
        }
    }

    fn publish(self, draft: &Draft) -> Result<(), Error> {
        let mut hasher = Hasher::sha256();
        hasher.consume(fs_err::File::open(draft.path())?)?;
        receipt::publish(&self.file, hasher.finish(), Some(self.inputs))
    }
}
