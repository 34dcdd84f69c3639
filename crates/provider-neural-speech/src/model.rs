//! Downloading a model, and loading it into memory.

use std::sync::Arc;

use nearside_engine::provider::{Download, Progress};
use nearside_models::{Bundle, Store};

use crate::error::Error;
use crate::lazy::Lazy;
use crate::network::Network;
use crate::settings::Settings;
use crate::voice::VoiceFiles;

/// A model, which may serve several voices.
pub(crate) struct Model {
    pub(crate) files: VoiceFiles,
    store: Store,
    loaded: Lazy<Loaded>,
    /// Each download holds a clone, so one that is cancelled stops counting too.
    downloads: Arc<()>,
}

pub(crate) struct Loaded {
    pub(crate) settings: Arc<Settings>,
    pub(crate) network: Network,
}

impl Model {
    pub(crate) fn new(files: VoiceFiles, store: Store) -> Self {
        Self { files, store, loaded: Lazy::default(), downloads: Arc::default() }
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.loaded.get().is_some()
    }

    pub(crate) fn is_downloading(&self) -> bool {
        Arc::strong_count(&self.downloads) > 1
    }

    /// Its settings, if the whole model is on this device.
    pub(crate) fn settings(&self) -> Result<Option<Arc<Settings>>, Error> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(Some(Arc::clone(&loaded.settings)));
        }
        let Some(found) = self.store.find(&self.files.bundle)? else {
            let damage = self.damage().filter(|_| !self.is_downloading());
            return damage.map_or(Ok(None), |damage| Err(damage.into()));
        };
        Ok(Some(Arc::new(Settings::read(&found.path(&self.files.settings()))?)))
    }

    /// What has to be fetched before it can be loaded. Uses no network. An error of the store
    /// gives `None` here, and is reported when the voice is prepared.
    pub(crate) async fn missing(&self) -> Option<Download> {
        if self.is_loaded() || self.store.open(&self.files.bundle).await.ok()?.is_some() {
            return None;
        }
        let damage = self.damage().map(|damage| format!(" ({damage})")).unwrap_or_default();
        let name = format!("{} from {}{damage}", self.files.name(), self.files.bundle.source());
        if self.files.pinned {
            let plan = self.store.plan(&self.files.bundle).await.ok()??;
            return Some(Download::new(name, plan.destination).with_bytes(plan.bytes));
        }
        Some(Download::new(name, self.store.dir().ok()?))
    }

    /// Downloads it, unless `validate` finds in its small settings file that it would be of no use.
    pub(crate) async fn fetch<F: Future<Output = Result<(), Error>>>(
        &self,
        progress: &Progress,
        validate: impl FnOnce(Settings) -> F,
    ) -> Result<(), Error> {
        let _downloading = Arc::clone(&self.downloads);
        if !self.files.pinned {
            let name = self.files.settings();
            let bundle = Bundle::new(self.files.bundle.source().clone()).file(&name);
            validate(Settings::read(&self.store.fetch(&bundle, |_| ()).await?.path(&name))?)
                .await?;
        }
        let report = |now: nearside_models::Progress<'_>| {
            let report = if now.is_waiting { Progress::waiting } else { Progress::downloading };
            report(progress, now.done, Some(now.total));
        };
        self.store.fetch(&self.files.bundle, report).await?;
        Ok(())
    }

    /// Brings it into memory, with `alongside` loading whatever else its settings call for.
    pub(crate) async fn load<F: Future<Output = Result<(), Error>>>(
        &self,
        alongside: impl FnOnce(Arc<Settings>) -> F,
    ) -> Result<Arc<Loaded>, Error> {
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let found = self.store.open(&self.files.bundle).await?;
        let found =
            found.ok_or_else(|| self.damage().map_or(Error::NotDownloaded, Error::Store))?;
        let settings = Arc::new(Settings::read(&found.path(&self.files.settings()))?);
        let path = found.path(&self.files.model);
        let other = alongside(Arc::clone(&settings));
        let load = move || Ok(Loaded { settings, network: Network::load(&path)? });
        Ok(tokio::try_join!(self.loaded.get_or_load(load), other)?.0)
    }

    /// Hashes its files. If one is damaged, what was loaded from it is dropped.
    pub(crate) async fn verify(&self) -> Result<(), Error> {
        let verified = self.store.verify(&self.files.bundle).await;
        if verified.is_err() {
            self.unload().await;
        }
        Ok(verified?)
    }

    /// Why its files are absent, if that is because one was damaged.
    fn damage(&self) -> Option<nearside_models::Error> {
        self.store.damage(&self.files.bundle).ok()?.into_iter().next()
    }

    pub(crate) async fn unload(&self) {
        self.loaded.clear().await;
    }
}
