use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::bundle::{Bundle, Origin, validate_name};
use crate::download::{Transfer, bytes_present};
use crate::hf_home::{self, HfHome};
use crate::hub::Hub;
use crate::integrity::Expected;
use crate::layout::{self, Layout};
use crate::manifest::{Entry, Manifest};
use crate::receipt::Rehash;
use crate::resolve::resolve;
use crate::{Download, Error, Files, Progress};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const MAX_PEEK_BYTES: usize = 128 << 20;

/// A cache folder, and the hub that fills it. Making one touches neither disk nor network.
#[derive(Debug, Clone)]
pub struct Store {
    root: Option<PathBuf>,
    hub: Hub,
}

impl Default for Store {
    fn default() -> Self {
        Self::from_env()
    }
}

impl Store {
    /// The user's store: in `NEARSIDE_CACHE`, or else `nearside` in the platform's cache folder.
    /// It honours the variables of Hugging Face's own tools, such as `HF_ENDPOINT`, `HF_TOKEN` and
    /// `HF_HUB_OFFLINE`, and reads their token and their cache. An empty variable counts as unset.
    pub fn from_env() -> Self {
        let named =
            env::var_os("NEARSIDE_CACHE").filter(|path| !path.is_empty()).map(PathBuf::from);
        let root = named.or_else(|| Some(dirs::cache_dir()?.join("nearside")));
        let variable =
            |name| Some(env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty());
        let mut hub = Hub::default();
        hub.endpoint = variable("HF_ENDPOINT").unwrap_or(hub.endpoint);
        if !hf_home::is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
            hub.token = variable("HF_TOKEN").or_else(|| variable("HUGGING_FACE_HUB_TOKEN"));
        }
        hub.offline =
            ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"].into_iter().find(|it| hf_home::is_set(it));
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|it| it.parse().ok());
        hub.stall_timeout =
            seconds.filter(|&it| it > 0).map_or(hub.stall_timeout, Duration::from_secs);
        hub.home = HfHome::from_env();
        Self { root, hub }
    }

    /// A store in `folder` that uses the public hub with no token, whatever the environment says.
    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), hub: Hub::default() }
    }

    /// Keeps its files in another folder.
    #[must_use]
    pub fn folder(self, folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// Uses another hub, such as a mirror.
    #[must_use]
    pub fn endpoint(mut self, url: impl Into<String>) -> Self {
        self.hub.endpoint = url.into();
        self
    }

    /// Sends this token to the hub, and never to a host that the hub redirects to.
    #[must_use]
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.hub.token = Some(token.into());
        self
    }

    /// Takes files from this cache of Hugging Face's own tools, in place of downloading them.
    #[must_use]
    pub fn hub_cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.hub.home.cache = Some(folder.into());
        self
    }

    /// Gives up a connection on which nothing arrives for this long. The default is a minute.
    #[must_use]
    pub fn stall_timeout(mut self, limit: Duration) -> Self {
        self.hub.stall_timeout = limit;
        self
    }

    /// The cache folder, which may not exist yet.
    pub fn dir(&self) -> Result<&Path, Error> {
        self.root.as_deref().ok_or(Error::NoCacheFolder)
    }

    /// The bundle's files if all are there, judged by their sizes. It is quick and uses no network.
    ///
    /// `None` means that a fetch is needed. A folder that lacks a file is an error.
    pub fn find(&self, bundle: &Bundle) -> Result<Option<Files>, Error> {
        self.find_without(bundle, None)
    }

    /// Like [`find`](Self::find), for use before loading: a cached file that was touched since its
    /// download is hashed again, and deleted if it is corrupt.
    pub async fn open(&self, bundle: &Bundle) -> Result<Option<Files>, Error> {
        self.check_touched(bundle, None).await?;
        self.find(bundle)
    }

    /// Hashes every cached file of the bundle, and all that was derived from it, touched or not. Those
    /// that are damaged are deleted, for the next fetch or derivation to replace, and
    /// [`Error::Damaged`] names the first.
    pub async fn verify(&self, bundle: &Bundle) -> Result<(), Error> {
        let mut outcome = Ok(());
        for expected in self.expected(bundle)? {
            if expected.remove_if_damaged(Rehash::All).await? {
                outcome = outcome.and(Err(Error::Damaged { path: expected.file }));
            }
        }
        outcome
    }

    /// An [`Error::Damaged`] for each file of the bundle, or derived from it, that has been found
    /// damaged and not yet replaced. It is quick, and reads none of them.
    pub fn damage(&self, bundle: &Bundle) -> Result<Vec<Error>, Error> {
        let damaged = self.expected(bundle)?.into_iter().filter(Expected::is_damaged);
        Ok(damaged.map(|it| Error::Damaged { path: it.file }).collect())
    }

    /// What [`fetch`](Self::fetch) would download, if anything. It writes nothing, and asks the hub
    /// only about files that are not pinned.
    pub async fn plan(&self, bundle: &Bundle) -> Result<Option<Download>, Error> {
        let (None, Origin::Hub(repo)) = (self.find(bundle)?, &bundle.source.0) else {
            return Ok(None);
        };
        let manifest = resolve(&self.hub, repo, bundle).await?;
        let destination = self.layout()?.snapshot(repo, &manifest.commit);
        let present: u64 = manifest
            .entries()
            .map(|entry| bytes_present(&destination.join(&entry.name), entry))
            .sum();
        Ok(Some(Download {
            name: repo.name.clone(),
            bytes: manifest.size() - present,
            total_bytes: manifest.size(),
            url: self.hub.page(repo)?,
            destination,
        }))
    }

    /// The bundle's files, after downloading those that are missing or corrupt.
    ///
    /// `progress` is called about ten times a second, and when a file is whole. A connection that
    /// breaks or stalls is resumed. Drop the future to cancel: what has arrived is kept for next time.
    pub async fn fetch(
        &self,
        bundle: &Bundle,
        mut progress: impl FnMut(Progress<'_>),
    ) -> Result<Files, Error> {
        let repo = match (self.open(bundle).await?, &bundle.source.0) {
            (Some(files), _) => return Ok(files),
            (None, Origin::Folder(folder)) => return Files::in_folder(folder, bundle),
            (None, Origin::Hub(repo)) => repo,
        };
        let manifest = resolve(&self.hub, repo, bundle).await?;
        let layout = self.layout()?;
        let dir = layout.snapshot(repo, &manifest.commit);
        let (total, mut before) = (manifest.size(), 0);
        let mut reported: Option<Instant> = None;
        for entry in manifest.entries() {
            let url = self.hub.url(repo, &manifest.commit, &entry.name)?;
            let (file, copy) =
                (dir.join(&entry.name), self.hub.home.copy_of(repo, &manifest.commit, entry));
            let transfer = Transfer { hub: &self.hub, repo, url, entry, file, copy };
            let mut report = |done, is_waiting| {
                progress(Progress { file: &entry.name, done: before + done, total, is_waiting })
            };
            let throttled = |done, is_waiting| {
                if reported.is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
                    reported = Some(Instant::now());
                    report(done, is_waiting);
                }
            };
            transfer.run(throttled).await?;
            report(entry.size, false);
            before += entry.size;
        }
        layout::write_record(&layout.manifest(repo, bundle), &manifest)?;
        Ok(Files::in_cache(&repo.name, dir, &manifest))
    }

    /// Reads the start of a file on the hub, and keeps nothing. `look` sees 1 MiB, then twice as
    /// much each time, until it makes something of it. `None` if it never does, or if the file is
    /// on this device already.
    pub async fn peek<T>(
        &self,
        bundle: &Bundle,
        name: &str,
        mut look: impl FnMut(&[u8]) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        bundle.validate()?;
        validate_name(name)?;
        let Origin::Hub(repo) = &bundle.source.0 else { return Ok(None) };
        let home = &self.hub.home;
        if home.commit(repo).and_then(|commit| home.file(repo, &commit, name)).is_some() {
            return Ok(None);
        }
        let url = self.hub.url(repo, &repo.revision, name)?;
        let mut body = self.hub.get(&url, 0).await?.ok_or_else(|| repo.missing(name))?;
        let (mut bytes, mut wanted) = (Vec::new(), 1 << 20);
        while wanted <= MAX_PEEK_BYTES {
            let Some(chunk) = body.chunk().await? else { return Ok(look(&bytes)) };
            bytes.extend_from_slice(chunk.as_ref());
            if bytes.len() >= wanted {
                wanted = 2 * bytes.len();
                if let Some(seen) = look(&bytes) {
                    return Ok(Some(seen));
                }
            }
        }
        Ok(None)
    }

    pub(crate) fn layout(&self) -> Result<Layout, Error> {
        self.dir().map(Layout::new)
    }

    /// The bundle's files, if all are there but those of the name `excluded`.
    pub(crate) fn find_without(
        &self,
        bundle: &Bundle,
        excluded: Option<&str>,
    ) -> Result<Option<Files>, Error> {
        bundle.validate()?;
        match &bundle.source.0 {
            Origin::Folder(folder) => Files::in_folder(folder, bundle).map(Some),
            Origin::Hub(repo) => Ok(self.manifest(bundle)?.and_then(|(dir, manifest)| {
                let is_whole = |it: &Entry| layout::size(&dir.join(&it.name)) == Some(it.size);
                let is_complete = manifest.entries_without(excluded).all(is_whole);
                is_complete.then(|| Files::in_cache(&repo.name, dir, &manifest))
            })),
        }
    }

    /// Deletes those of the bundle's downloaded files that have been touched and are damaged.
    pub(crate) async fn check_touched(
        &self,
        bundle: &Bundle,
        excluded: Option<&str>,
    ) -> Result<(), Error> {
        for expected in self.downloaded(bundle, excluded)? {
            expected.remove_if_damaged(Rehash::Touched).await?;
        }
        Ok(())
    }

    fn downloaded(&self, bundle: &Bundle, excluded: Option<&str>) -> Result<Vec<Expected>, Error> {
        let Some((dir, manifest)) = self.manifest(bundle)? else { return Ok(Vec::new()) };
        let expected = |Entry { name, size, checksum }| Expected {
            file: dir.join(name),
            size,
            checksum,
            inputs: None,
        };
        Ok(manifest.entries_without(excluded).cloned().map(expected).collect())
    }

    /// The files that were derived from the bundle, and then its own.
    fn expected(&self, bundle: &Bundle) -> Result<Vec<Expected>, Error> {
        let identity = match &bundle.source.0 {
            Origin::Folder(folder) => Some(Files::in_folder(folder, bundle)?.identity),
            Origin::Hub(_) => self.manifest(bundle)?.map(|(_, manifest)| manifest.fingerprint()),
        };
        let mut all = Vec::new();
        // Without a cache folder, a model in a folder of the user's still works.
        if let (Some(identity), Ok(layout)) = (identity, self.layout()) {
            let paths = layout::children(&layout.all_derived().join(identity))?;
            let receipts =
                paths.iter().filter(|it| it.extension().is_some_and(|it| it == "receipt"));
            all.extend(receipts.filter_map(|it| Expected::derived(&it.with_extension(""))));
        }
        all.extend(self.downloaded(bundle, None)?);
        Ok(all)
    }

    /// A hub bundle's folder and manifest, if those are known without asking the hub.
    fn manifest(&self, bundle: &Bundle) -> Result<Option<(PathBuf, Manifest)>, Error> {
        bundle.validate()?;
        let Origin::Hub(repo) = &bundle.source.0 else { return Ok(None) };
        let layout = self.layout()?;
        let saved = layout::read_record(&layout.manifest(repo, bundle));
        Ok(Manifest::offline(repo, bundle, saved).map(|it| (layout.snapshot(repo, &it.commit), it)))
    }
}
