//! The artifacts that an engine holds until they are disposed of.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use nearside_contracts::{ArtifactReadRequest, ErrorCode};

use crate::error::Error;

#[derive(Clone, Default)]
pub(crate) struct ArtifactStore(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    files: HashMap<String, Arc<Vec<u8>>>,
    bytes: u64,
}

/// An artifact whose id has not reached the caller yet. If it never does, nobody could dispose of
/// the artifact, so dropping the guard does.
pub(crate) struct ArtifactGuard {
    store: ArtifactStore,
    id: Option<String>,
}

impl ArtifactStore {
    pub(crate) fn insert(
        &self,
        id: &str,
        mut file: Vec<u8>,
        limit: u64,
    ) -> Result<ArtifactGuard, Error> {
        file.shrink_to_fit();
        let (size, mut contents) = (file.len() as u64, self.lock());
        if contents.bytes.saturating_add(size) > limit {
            let message = format!(
                "{size} more bytes do not fit the artifact store, which holds {} of at most {limit}; \
                 dispose of artifacts that have been read",
                contents.bytes
            );
            return Err(Error::coded(ErrorCode::ArtifactStoreFull, message));
        }
        contents.bytes += size;
        contents.files.insert(id.to_owned(), Arc::new(file));
        Ok(ArtifactGuard { store: self.clone(), id: Some(id.to_owned()) })
    }

    pub(crate) fn read(&self, request: &ArtifactReadRequest) -> Result<Vec<u8>, Error> {
        let id = request.artifact_id.as_str();
        let file = self.lock().files.get(id).cloned().ok_or_else(|| {
            let message = format!("the engine holds no artifact `{id}`");
            Error::coded(ErrorCode::ArtifactNotFound, message)
        })?;
        let index = |position: u64| usize::try_from(position).unwrap_or(usize::MAX);
        let rest = file.get(index(request.offset.unwrap_or(0))..).unwrap_or_default();
        let len = request.max_bytes.map_or(rest.len(), |max| index(max.get()).min(rest.len()));
        Ok(rest[..len].to_vec())
    }

    pub(crate) fn remove(&self, id: &str) {
        let mut contents = self.lock();
        if let Some(file) = contents.files.remove(id) {
            contents.bytes -= file.len() as u64;
        }
    }

    pub(crate) fn clear(&self) {
        *self.lock() = Contents::default();
    }

    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ArtifactGuard {
    pub(crate) fn keep(mut self) {
        self.id = None;
    }
}

impl Drop for ArtifactGuard {
    fn drop(&mut self) {
        if let Some(id) = &self.id {
            self.store.remove(id);
        }
    }
}
