//! What Hugging Face's own tools keep on this device: a token, and a cache of files. Both are only read.
//!
//! ```text
//! models--OWNER--NAME/refs/BRANCH             a commit
//! models--OWNER--NAME/snapshots/COMMIT/FILE   a link to its blob, or the file itself
//! models--OWNER--NAME/blobs/CHECKSUM
//! ```

use std::env;
use std::path::{Path, PathBuf};

use crate::Error;
use crate::bundle::{Repo, is_commit};
use crate::checksum::{Checksum, Hasher};
use crate::layout;
use crate::manifest::Entry;

#[derive(Clone, Default)]
pub(crate) struct HfHome {
    pub(crate) token_file: Option<PathBuf>,
    pub(crate) cache: Option<PathBuf>,
}

impl HfHome {
    /// The paths that `huggingface_hub` uses. On every platform they are under `~/.cache`.
    pub(crate) fn from_env() -> Self {
        let home = path("HF_HOME").or_else(|| {
            let cache = path("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
            Some(cache?.join("huggingface"))
        });
        let within = |name| home.as_ref().map(|home| home.join(name));
        let token_file = path("HF_TOKEN_PATH").or_else(|| within("token"));
        Self {
            token_file: token_file.filter(|_| !is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            cache: path("HF_HUB_CACHE")
                .or_else(|| path("HUGGINGFACE_HUB_CACHE"))
                .or_else(|| within("hub")),
        }
    }

    /// The token that `hf auth login` saved.
    pub(crate) fn token(&self) -> Option<String> {
        let bytes = fs_err::read(self.token_file.as_ref()?).ok()?;
        let token = encoding_rs::UTF_8.decode(&bytes).0.trim().to_owned();
        (!token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())).then_some(token)
    }

    /// The commit that a revision stood for when the cache last saw it.
    pub(crate) fn commit(&self, repo: &Repo) -> Option<String> {
        let saved = fs_err::read_to_string(self.folder(repo)?.join("refs").join(&repo.revision));
        let commit =
            saved.map_or_else(|_| repo.revision.clone(), |commit| commit.trim().to_owned());
        is_commit(&commit).then_some(commit)
    }

    pub(crate) fn file(&self, repo: &Repo, commit: &str, name: &str) -> Option<PathBuf> {
        Some(self.folder(repo)?.join("snapshots").join(commit).join(name))
            .filter(|file| file.is_file())
    }

    /// A file that should have the entry's bytes, at this commit or another. The caller checks that.
    pub(crate) fn copy_of(&self, repo: &Repo, commit: &str, entry: &Entry) -> Option<PathBuf> {
        let (Checksum::Sha256(digits) | Checksum::GitBlob(digits)) = &entry.checksum;
        let blob = self.folder(repo)?.join("blobs").join(digits);
        let mut files = std::iter::once(blob).chain(self.file(repo, commit, &entry.name));
        files.find(|file| layout::size(file) == Some(entry.size))
    }

    fn folder(&self, repo: &Repo) -> Option<PathBuf> {
        Some(self.cache.as_ref()?.join(format!("models--{}", repo.name.replace('/', "--"))))
    }
}

/// What the hub would say of a file in that cache. Where there are no links, it is hashed.
pub(crate) fn describe(file: &Path, name: String) -> Result<Entry, Error> {
    let blob = fs_err::read_link(file).ok();
    let checksum = match blob.and_then(|blob| Checksum::from_etag(blob.file_name()?.to_str()?)) {
        Some(checksum) => checksum,
        None => {
            let mut hasher = Hasher::sha256();
            hasher.consume(fs_err::File::open(file)?)?;
            hasher.finish()
        }
    };
    Ok(Entry { name, size: fs_err::metadata(file)?.len(), checksum })
}

/// Whether a switch in the environment is on, as `huggingface_hub` reads one.
pub(crate) fn is_set(name: &str) -> bool {
    env::var(name)
        .is_ok_and(|value| ["1", "on", "true", "yes"].contains(&&*value.trim().to_lowercase()))
}

fn path(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name).filter(|path| !path.is_empty())?);
    let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    Some(in_home.unwrap_or(path))
}
