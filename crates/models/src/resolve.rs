//! Asks the hub what a bundle comes to, without downloading its weights.

use std::collections::BTreeMap;

use crate::blocking::unblock;
use crate::bundle::{Bundle, Repo, Requirement};
use crate::hub::Hub;
use crate::manifest::{Entry, Manifest};
use crate::{Error, hf_home, shards};

/// An index is read into memory. Those of the largest models have about 10 MB.
const MAX_INDEX_BYTES: u64 = 64 << 20;

/// Where the hub can't be asked, the cache of Hugging Face's own tools may know the answer.
pub(crate) async fn resolve(hub: &Hub, repo: &Repo, bundle: &Bundle) -> Result<Manifest, Error> {
    let asked =
        gather(Resolver { hub, repo, commit: repo.revision.clone(), is_local: false }, bundle)
            .await;
    match (asked, hub.home.commit(repo)) {
        (Err(error @ (Error::Offline { .. } | Error::Network { .. })), Some(commit)) => {
            gather(Resolver { hub, repo, commit, is_local: true }, bundle).await.map_err(|_| error)
        }
        (asked, _) => asked,
    }
}

async fn gather(mut resolver: Resolver<'_>, bundle: &Bundle) -> Result<Manifest, Error> {
    let repo = resolver.repo;
    let mut files = BTreeMap::new();
    for wanted in &bundle.wanted {
        let entries = match Manifest::pin(wanted) {
            Some(entries) => entries,
            None => match resolver.describe(&wanted.name).await? {
                Some(entry) => vec![entry],
                None if wanted.requirement == Requirement::Optional => Vec::new(),
                None if wanted.requirement == Requirement::Safetensors => {
                    resolver.shards(&wanted.name).await?
                }
                None => return Err(repo.missing(&wanted.name)),
            },
        };
        files.insert(wanted.name.clone(), entries);
    }
    let manifest = Manifest { commit: resolver.commit, files };
    if manifest.entries().next().is_none() {
        return Err(repo.missing("any of the files"));
    }
    Ok(manifest)
}

struct Resolver<'a> {
    hub: &'a Hub,
    repo: &'a Repo,
    /// The revision until the first answer names its commit: a branch may move between requests.
    commit: String,
    is_local: bool,
}

impl Resolver<'_> {
    async fn describe(&mut self, name: &str) -> Result<Option<Entry>, Error> {
        if self.is_local {
            let (file, name) = (self.hub.home.file(self.repo, &self.commit, name), name.to_owned());
            return unblock(move || file.map(|file| hf_home::describe(&file, name)).transpose())
                .await;
        }
        let url = self.hub.url(self.repo, &self.commit, name)?;
        let Some((commit, size, checksum)) = self.hub.describe(&url).await? else {
            return Ok(None);
        };
        self.commit = commit;
        Ok(Some(Entry { name: name.to_owned(), size, checksum }))
    }

    async fn shards(&mut self, weights: &str) -> Result<Vec<Entry>, Error> {
        let index = self
            .describe(&shards::index_name(weights))
            .await?
            .ok_or_else(|| self.repo.missing(weights))?;
        let mut entries = Vec::new();
        for name in shards::parse(&index.name, &self.read(&index).await?)? {
            entries.push(self.describe(&name).await?.ok_or_else(|| self.repo.missing(&name))?);
        }
        Ok(entries)
    }

    async fn read(&self, entry: &Entry) -> Result<Vec<u8>, Error> {
        if entry.size > MAX_INDEX_BYTES {
            return Err(Error::Invalid(format!(
                "{} is larger than {MAX_INDEX_BYTES} bytes",
                entry.name
            )));
        }
        if let Some(file) =
            self.hub.home.copy_of(self.repo, &self.commit, entry).filter(|_| self.is_local)
        {
            return Ok(fs_err::read(file)?);
        }
        let url = self.hub.url(self.repo, &self.commit, &entry.name)?;
        let mut body =
            self.hub.get(&url, 0).await?.ok_or_else(|| self.repo.missing(&entry.name))?;
        let mut bytes = Vec::new();
        while bytes.len() as u64 <= entry.size
            && let Some(chunk) = body.chunk().await?
        {
            bytes.extend_from_slice(chunk.as_ref());
        }
        let mut hasher = entry.checksum.hasher(entry.size);
        hasher.update(&bytes);
        entry.verify(&hasher.finish())?;
        Ok(bytes)
    }
}
