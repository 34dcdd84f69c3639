//! Files that are made from a bundle's, such as quantized weights.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use crate::blocking::unblock;
use crate::bundle::validate_name;
use crate::checksum::Hasher;
use crate::lock::Lock;
use crate::receipt::{self, Receipt};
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
        validate_name(name)?;
        let file = self.layout()?.derived(&inputs.identity, name);
        let derived = Derived { file: file.clone(), inputs: inputs.fingerprint.clone() };
        // Look before locking, which a read-only cache would not allow.
        let unlocked = derived.clone();
        if unblock(move || unlocked.is_current()).await? {
            return Ok(file);
        }
        let lock = Lock::acquire(&file, || ()).await?;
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
                receipt::is_intact(&self.file, &checksum, inputs)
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
