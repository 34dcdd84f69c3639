//! The configuration file, and the engine that it describes.

mod auth;
mod error;
mod file;
mod kinds;
mod locations;
mod pasted;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt};

use nearside_contracts::Constraints;
use nearside_engine::{BuildError, Engine, EngineBuilder};
use toml::Spanned;

pub use self::error::ConfigError;
use self::error::SpannedError;
use self::file::File;
use self::kinds::Context;
use crate::files;
use crate::host::{Folders, TransferFile};

/// The providers, constraints, profiles, keys and destinations of an engine, as a TOML file gives them.
///
/// The default is that of an empty file: the built-in providers of the features that are on.
///
/// ```
/// let config = nearside::Config::parse(r#"
///     [providers.office]
///     kind = "openai"
///     base_url = "http://127.0.0.1:8080/v1"
///     model = "qwen3"
///     placement = "local"
/// "#)?;
/// let engine = config.build()?;
/// # Ok::<(), nearside::ConfigError>(())
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Config {
    path: Option<PathBuf>,
    /// Kept for the line numbers of mistakes that show only when the engine is built.
    text: String,
    file: File,
    /// The other files whose floor holds.
    inherited: Vec<Config>,
    context: Context,
    offline: bool,
    cache_dir: Option<PathBuf>,
    transfer_log: Option<PathBuf>,
    /// Those that the program adds to the file's.
    profiles: BTreeMap<String, Vec<String>>,
    /// Those that the program adds to the file's.
    floors: Vec<Constraints>,
    unload_after: Option<Duration>,
}

type Parser = fn(&str) -> Result<File, SpannedError>;

impl Config {
    /// [Loads](Self::load) the file that `NEARSIDE_CONFIG` names, or else `nearside/config.toml` in
    /// the user's config folder, or else the machine's. With none of them, this is the default.
    pub fn discover() -> Result<Self, ConfigError> {
        let named = env::var_os("NEARSIDE_CONFIG").filter(|path| !path.is_empty());
        let path =
            named.map(PathBuf::from).or_else(|| locations::standard_files().into_iter().next());
        path.map_or_else(|| Ok(Self::default()), Self::load)
    }

    /// Loads a file. Relative paths in it start from its folder.
    ///
    /// The `[constraints]` and `offline = true` of the user's and the machine's files hold as well.
    /// If one of those can't be read, that is an error.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, ConfigError> {
        let mut config = Self::read(path.as_ref(), File::parse)?;
        for path in locations::standard_files() {
            let real = path.canonicalize().ok();
            if real.is_none() || config.files().iter().all(|it| it.canonicalize().ok() != real) {
                config.inherited.push(Self::read(&path, File::parse_floor).map_err(|error| {
                    let problem = format!(
                        "{} (the floor in this file holds whichever file is named)",
                        error.message()
                    );
                    ConfigError::new(error.path(), error.line(), &problem)
                })?);
            }
        }
        Ok(config)
    }

    fn read(path: &Path, parse: Parser) -> Result<Self, ConfigError> {
        let unreadable = |error: &dyn fmt::Display| ConfigError::new(Some(path), None, error);
        let file = std::fs::File::open(path).map_err(|error| unreadable(&error))?;
        let text = files::read_text(file).map_err(|error| unreadable(&error))?;
        let mut folder = std::path::absolute(path).map_err(|error| unreadable(&error))?;
        folder.pop();
        let context = Context { folder, ..Context::default() };
        Self { path: Some(path.to_owned()), text, context, ..Self::default() }.parsed(parse)
    }

    /// Reads a file's text, and no file. Relative paths in it start from the working directory.
    pub fn parse(text: &str) -> Result<Self, ConfigError> {
        Self { text: text.to_owned(), ..Self::default() }.parsed(File::parse)
    }

    /// Lets providers that run in this process download their models when a request needs them,
    /// unless the file says otherwise for one. Off by default.
    pub fn auto_download(mut self, auto_download: bool) -> Self {
        self.context.auto_download = auto_download;
        self
    }

    /// Keeps the engine from cloud providers and from downloading. `false` does not undo a file's
    /// `offline = true`.
    pub fn offline(self, offline: bool) -> Self {
        Self { offline, ..self }
    }

    /// Tightens the files' `[constraints]`, and never loosens them. If the two demand opposite
    /// things, the engine can't be built.
    pub fn constrain(mut self, floor: Constraints) -> Self {
        self.floors.push(floor);
        self
    }

    /// Frees a provider's models once it has had no work for this long. Without it they stay loaded.
    pub fn unload_after(self, idle: Duration) -> Self {
        Self { unload_after: Some(idle), ..self }
    }

    /// Sets how many requests may wait for a `local-text` model, unless the file says otherwise for one.
    #[cfg(feature = "local-text")]
    pub fn max_queue(mut self, requests: usize) -> Self {
        self.context.max_queue = Some(requests);
        self
    }

    /// Keeps models and voices in this folder. It overrides `NEARSIDE_CACHE`, which overrides the
    /// file's `cache_dir`.
    pub fn cache_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache_dir: Some(folder.into()), ..self }
    }

    /// Records each transfer off the device in this file, in place of the file's `transfer_log`.
    pub fn transfer_log(self, file: impl Into<PathBuf>) -> Self {
        Self { transfer_log: Some(file.into()), ..self }
    }

    /// Adds a profile, or replaces the file's of that name.
    pub fn profile(
        mut self,
        name: impl Into<String>,
        ids: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let name = name.into();
        self.file.profiles.remove(&name);
        self.profiles.insert(name, ids.into_iter().map(Into::into).collect());
        self
    }

    /// Gives the `local-text` provider `id` another model, and keeps its other settings. The provider
    /// is added if there is none of that id. It is an error if there is one of another kind.
    #[cfg(feature = "local-text")]
    pub fn text_model(
        mut self,
        id: &str,
        model: crate::local_text::Model,
    ) -> Result<Self, ConfigError> {
        let section = self.file.sections().find(|(own, _)| *own == id).map(|(_, section)| section);
        let section =
            kinds::Section::with_model(section, model).map_err(|error| self.locate(&error))?;
        self.file.configured.insert(id.to_owned(), section);
        Ok(self)
    }

    /// The same for a `local-embed`, `local-rerank` or `local-transcribe` provider, whose task is `T`.
    #[cfg(feature = "encoder")]
    pub fn encoder_model<T: crate::encoder::Task>(
        mut self,
        id: &str,
        model: crate::encoder::Model,
    ) -> Result<Self, ConfigError> {
        let section = self.file.sections().find(|(own, _)| *own == id).map(|(_, section)| section);
        let section = kinds::Section::with_encoder(section, T::ID, model)
            .map_err(|error| self.locate(&error))?;
        self.file.configured.insert(id.to_owned(), section);
        Ok(self)
    }

    /// The files that were read: the one that was loaded, then those that only add to the floor.
    pub fn files(&self) -> Vec<&Path> {
        [self].into_iter().chain(&self.inherited).filter_map(|it| it.path.as_deref()).collect()
    }

    /// The constraints that hold for every request: the tightest of the files' and the program's.
    pub fn floor(&self) -> Result<Constraints, ConfigError> {
        let of_files =
            self.inherited.iter().map(|it| (it.file.constraints.into(), it.path.as_deref()));
        let mut all = of_files.chain(self.floors.iter().map(|floor| (floor.clone(), None)));
        all.try_fold(self.file.constraints.into(), |floor, (more, path)| {
            nearside_planner::tightened(&floor, &more).ok_or_else(|| {
                let source = path.map_or("that the program was given".to_owned(), |path| {
                    format!("in {}", path.display())
                });
                let problem = format!("the floor demands the opposite of the constraints {source}");
                ConfigError::new(self.path.as_deref(), None, &problem)
            })
        })
    }

    /// Whether a file or the program keeps the engine [`offline`](Self::offline).
    pub fn is_offline(&self) -> bool {
        self.offline || self.file.offline || self.inherited.iter().any(Self::is_offline)
    }

    /// The file in which transfers are recorded, if they are.
    pub fn transfer_file(&self) -> Option<TransferFile> {
        let in_file = || Some(self.context.resolve(self.file.transfer_log.as_ref()?));
        self.transfer_log.clone().or_else(in_file).map(TransferFile::new)
    }

    /// The entries of `[aliases]`: a name that clients send to a server, and the one that it stands for.
    pub fn aliases(&self) -> impl Iterator<Item = (&str, &str)> {
        self.file.aliases.iter().map(|(name, target)| (name.as_str(), target.as_str()))
    }

    /// The names of the `[auth.NAME]` sections.
    pub fn auth_contexts(&self) -> Vec<&str> {
        self.file.auth.keys().map(String::as_str).collect()
    }

    /// The names in `[destinations]`.
    pub fn destinations(&self) -> Vec<&str> {
        self.file.destinations.keys().map(String::as_str).collect()
    }

    /// The ids of the providers, built-in and configured.
    pub fn provider_ids(&self) -> Vec<&str> {
        self.file.provider_ids()
    }

    /// The cache that the providers use, in which models can be listed and removed.
    #[cfg(any(feature = "encoder", feature = "local-text", feature = "neural-speech"))]
    pub fn store(&self) -> crate::models::Store {
        self.full_context().store()
    }

    /// Builds the engine. It loads no model and opens no connection.
    pub fn build(&self) -> Result<Engine, ConfigError> {
        self.file.check_auth().map_err(|error| self.locate(&error))?;
        self.builder()?.build().map_err(|error| {
            let span = if let BuildError::Profile { name, .. } = &error {
                self.file.profiles.get(name).map(Spanned::span)
            } else {
                None
            };
            match span {
                Some(span) => self.locate(&SpannedError::new(span, &error)),
                None => ConfigError::new(self.path.as_deref(), None, &error),
            }
        })
    }

    /// Sets up a builder, to which an application can add providers and host services of its own.
    pub fn builder(&self) -> Result<EngineBuilder, ConfigError> {
        let (mut builder, context) = (Engine::builder(), self.full_context());
        for (id, section) in self.file.sections() {
            builder = section.add_to(builder, id, &context).map_err(|error| self.locate(&error))?;
        }
        for (name, ids) in &self.file.profiles {
            builder = builder.profile(name, ids.get_ref());
        }
        for (name, ids) in &self.profiles {
            builder = builder.profile(name, ids);
        }
        if !self.file.destinations.is_empty() {
            let folders =
                self.file.destinations.iter().fold(Folders::new(), |folders, (name, to)| {
                    folders.folder(name, self.context.resolve(&to.dir))
                });
            builder = builder.destinations(folders);
        }
        builder = builder.constraints(self.floor()?).defaults(self.file.defaults.into());
        builder = self.unload_after.into_iter().fold(builder, EngineBuilder::unload_after);
        builder = self.transfer_file().into_iter().fold(builder, EngineBuilder::transfer_log);
        if self.is_offline() {
            builder = builder.connectivity(|| false);
        }
        #[cfg(feature = "playback")]
        let builder = builder.audio_output(crate::host::Speaker::new());
        Ok(builder.credentials(self.file.keys()))
    }

    fn full_context(&self) -> Context {
        let is_overridden = env::var_os("NEARSIDE_CACHE").is_some_and(|path| !path.is_empty());
        let in_file = self.file.cache_dir.as_ref().filter(|_| !is_overridden);
        let cache_dir = self.cache_dir.clone().or_else(|| Some(self.context.resolve(in_file?)));
        Context { cache_dir, ..self.context.clone() }
    }

    fn parsed(self, parse: Parser) -> Result<Self, ConfigError> {
        let file = parse(&self.text).map_err(|error| self.locate(&error))?;
        Ok(Self { file, ..self })
    }

    fn locate(&self, error: &SpannedError) -> ConfigError {
        let line =
            error.offset.map(|at| 1 + self.text.bytes().take(at).filter(|b| *b == b'\n').count());
        ConfigError::new(self.path.as_deref(), line, &error.message)
    }
}

/// Leaves out the file's text, since a URL in it may hold a key.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config")
            .field("path", &self.path)
            .field("providers", &self.file.provider_ids())
            .finish_non_exhaustive()
    }
}
