//! Which model to run, and the files that it takes.

use std::fmt;
use std::path::{Path, PathBuf};

use nearside_engine::provider::Role;
use nearside_models::{Bundle, Source};
use nearside_transformer::files::{
    CONFIG, GENERATION_CONFIG, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG,
};

use crate::conversation::{Conversation, Message};

/// The weights of a checkpoint, in this file or in shards that are named after it.
pub(crate) const WEIGHTS: &str = "model.safetensors";

/// A file's name, size and SHA-256.
type Pin = (&'static str, u64, &'static str);

const GRANITE_4_350M: [Pin; 6] = [
    (CONFIG, 1764, "089690e22b9eafadcdd385afa5b6f3ea2446674ff5398c71df23be059d7c795d"),
    (GENERATION_CONFIG, 147, "7c04cb9d2ba771f7528fba5a7104999cdaf7566d02b5fbd58472829f62716177"),
    (TEMPLATE, 6418, "9524df67b77a7b25a2dfee898f75b316a157eb9d855b51e32aeac79d7c8a83ce"),
    (TOKENIZER_CONFIG, 17_659, "a5ec5daab12ba090a90f3dd169c8f9c275557013a87b9c1258dc7cb497a35c86"),
    (TOKENIZER, 7_153_421, "e2bad66439538cb4d5a7580680932432ed9ece9d3b8577e675512bdf11599253"),
    (WEIGHTS, 704_786_224, "21bc1ccaf0eb6a8a503addd93cb7422df71129de0a641a5525e4a665813b6dfc"),
];
const SMOLLM2_360M: [Pin; 4] = [
    (CONFIG, 846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"),
    (TOKENIZER_CONFIG, 3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"),
    (TOKENIZER, 2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
    (WEIGHTS, 723_674_912, "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"),
];
const SMOLLM2_135M: [Pin; 4] = [
    (CONFIG, 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
    SMOLLM2_360M[1],
    SMOLLM2_360M[2],
    (WEIGHTS, 269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"),
];

/// A language model, and where it comes from.
///
/// A repository or a folder holds a chat model as `transformers` saves it. It, or a GGUF file, may be
/// a dense model of the families Llama, Mistral, Qwen2, Qwen3, Granite 3 and 4, Gemma 3, Phi-3 and
/// SmolLM3. With the `llama-cpp` feature a GGUF file may have any architecture.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) bundle: Bundle,
    pub(crate) format: Format,
    /// Whether it is taken for a folder only because its name means nothing else.
    is_bare_name: bool,
    /// For a conversation that has none, in place of the template's own.
    system_message: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Format {
    /// Weights whose sizes and checksums are built in.
    Pinned,
    /// `settings` are the small files, which tell whether the weights are worth downloading.
    Checkpoint {
        settings: Bundle,
    },
    Gguf {
        parts: Vec<String>,
    },
}

/// [`granite_4_350m`](Self::granite_4_350m).
impl Default for Model {
    fn default() -> Self {
        Self::granite_4_350m()
    }
}

impl Model {
    /// IBM's Granite 4.0 350M: a download of 712 MB. It was trained to call tools, in 12 languages.
    pub fn granite_4_350m() -> Self {
        Self::pinned(
            "ibm-granite/granite-4.0-350m",
            "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2",
            &GRANITE_4_350M,
        )
    }

    /// SmolLM2-360M-Instruct: a download of 726 MB.
    pub fn smollm2_360m() -> Self {
        let model = Self::pinned(
            "HuggingFaceTB/SmolLM2-360M-Instruct",
            "a10cc1512eabd3dde888204e902eca88bddb4951",
            &SMOLLM2_360M,
        );
        // With its template's own message, this model often declines to answer plain questions.
        Self { system_message: Some("You are a helpful assistant."), ..model }
    }

    /// SmolLM2-135M-Instruct: a download of 271 MB. It is faster than the default, and less able.
    pub fn smollm2_135m() -> Self {
        Self::pinned(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            "12fd25f77366fa6b3b4b768ec3050bf629380bac",
            &SMOLLM2_135M,
        )
    }

    /// A hub repository (`owner/name`), as its main branch is when first downloaded. The name of a
    /// built-in model gives that model, and `owner/name@revision` is [`hub_at`](Self::hub_at).
    pub fn hub(repository: impl Into<String>) -> Self {
        let repository = repository.into();
        if let Some((repository, revision)) = repository.split_once('@') {
            return Self::hub_at(repository, revision);
        }
        let built_in = Self::built_in().into_iter().find(|model| model.name == repository);
        built_in.unwrap_or_else(|| Self::hub_at(repository, "main"))
    }

    /// A hub repository at a commit, branch or tag.
    pub fn hub_at(repository: impl Into<String>, revision: impl Into<String>) -> Self {
        let repository = repository.into();
        Self::checkpoint(repository.clone(), Source::hub(repository, revision))
    }

    /// A folder with `config.json`, `tokenizer.json`, a chat template and safetensors weights.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        Self::checkpoint(last_part(&path), Source::folder(path))
    }

    /// A GGUF file on this device. For a split model, name its first part.
    pub fn gguf(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self::single_file(last_part(&path), Source::folder(folder), last_part(&path))
    }

    /// A GGUF file in a hub repository. For a split model, name its first part.
    pub fn hub_gguf(
        repository: impl Into<String>,
        revision: impl Into<String>,
        file: impl Into<String>,
    ) -> Self {
        let (repository, file) = (repository.into(), file.into());
        Self::single_file(format!("{repository}/{file}"), Source::hub(repository, revision), file)
    }

    /// The model that a person means by `name`:
    ///
    /// | `name` | Model |
    /// |---|---|
    /// | a folder or a file that exists, or what starts like a path | [`folder`](Self::folder), or [`gguf`](Self::gguf) for a file |
    /// | `owner/name`, `owner/name@revision` | [`hub`](Self::hub), [`hub_at`](Self::hub_at) |
    /// | either of those, then `/FILE.gguf` | [`hub_gguf`](Self::hub_gguf) |
    /// | the address of one of those on `huggingface.co` or `hf.co` | the same |
    /// | a built-in model's name without its owner | that model |
    pub fn named(name: impl AsRef<Path>) -> Self {
        let path = name.as_ref();
        let is_local =
            path.exists() || path.is_absolute() || path.starts_with(".") || path.starts_with("..");
        let name = path.to_str().filter(|_| !is_local);
        if let Some(model) = name.and_then(|name| Self::on_hub(&without_address(name))) {
            model
        } else if path.is_file() || is_gguf(path) && !path.is_dir() {
            Self::gguf(path)
        } else {
            Self { is_bare_name: name.is_some_and(|it| !it.contains('/')), ..Self::folder(path) }
        }
    }

    fn on_hub(name: &str) -> Option<Self> {
        let Some((owner, rest)) = name.split_once('/') else {
            let is_meant = |it: &Self| last_part(it.name.as_ref()).eq_ignore_ascii_case(name);
            return Self::built_in().into_iter().find(is_meant);
        };
        let (repository, rest) = rest.split_at(rest.find(['@', '/']).unwrap_or(rest.len()));
        let repository = format!("{owner}/{repository}");
        match (rest.strip_prefix('@'), is_gguf(name.as_ref())) {
            (None, false) => rest.is_empty().then(|| Self::hub(repository)),
            (None, true) => Some(Self::hub_gguf(repository, "main", rest.strip_prefix('/')?)),
            (Some(revision), false) => Some(Self::hub_at(repository, unescape(revision))),
            (Some(rest), true) => {
                // Before a file, only `refs/KIND/NAME` is known to go on past a slash.
                let slashes = if rest.starts_with("refs/") { 2 } else { 0 };
                let (end, _) = rest.match_indices('/').nth(slashes)?;
                Some(Self::hub_gguf(repository, unescape(&rest[..end]), &rest[end + 1..]))
            }
        }
    }

    /// Explains a name that is neither a model nor a folder.
    pub(crate) fn check_name(&self) -> Result<(), String> {
        let name = &self.name;
        if !self.is_bare_name || Path::new(name).exists() {
            return Ok(());
        }
        let mut known = Vec::from_iter(Self::built_in().map(|model| model.name));
        let is_like = |known: &String| known.to_lowercase().contains(&name.to_lowercase());
        if known.iter().any(is_like) {
            known.retain(is_like);
        }
        Err(format!(
            "no model is called {name:?}: give a built-in model ({}), a Hugging Face repository as \
             owner/name, or the path of a folder or a GGUF file",
            known.join(", ")
        ))
    }

    /// The conversation as this model is to see it.
    pub(crate) fn introduce(&self, mut conversation: Conversation) -> Conversation {
        if let Some(content) = self.system_message
            && conversation.messages.first().is_none_or(|first| first.role != Role::System)
        {
            conversation.messages.insert(0, Message::new(Role::System, content));
        }
        conversation
    }

    fn built_in() -> [Self; 3] {
        [Self::granite_4_350m(), Self::smollm2_360m(), Self::smollm2_135m()]
    }

    fn new(name: String, bundle: Bundle, format: Format) -> Self {
        Self { name, bundle, format, is_bare_name: false, system_message: None }
    }

    fn pinned(repository: &str, commit: &str, pins: &[Pin]) -> Self {
        let bundle = Bundle::new(Source::hub(repository, commit));
        let bundle =
            pins.iter().fold(bundle, |it, &(name, size, hash)| it.pinned(name, size, hash));
        Self::new(repository.to_owned(), bundle, Format::Pinned)
    }

    fn checkpoint(name: String, source: Source) -> Self {
        let settings = Bundle::new(source)
            .file(CONFIG)
            .optional(TOKENIZER_CONFIG)
            .optional(GENERATION_CONFIG)
            .optional(TEMPLATE);
        let bundle = settings.clone().file(TOKENIZER).safetensors(WEIGHTS);
        Self::new(name, bundle, Format::Checkpoint { settings })
    }

    fn single_file(name: String, source: Source, file: String) -> Self {
        let parts = gguf_parts(&file);
        let bundle = parts.iter().fold(Bundle::new(source), Bundle::file);
        Self::new(name, bundle, Format::Gguf { parts })
    }
}

/// The name that results carry. It leaves out the folders that lead to a local model.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

fn is_gguf(path: &Path) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gguf"))
}

/// `https://huggingface.co/owner/name/blob/REVISION/FILE` becomes `owner/name@REVISION/FILE`.
fn without_address(name: &str) -> String {
    let hosts = ["https://huggingface.co/", "https://hf.co/", "huggingface.co/", "hf.co/", "hf://"];
    let Some(path) = hosts.iter().find_map(|host| name.strip_prefix(host)) else {
        return name.to_owned();
    };
    let path = path.split_once('?').map_or(path, |(path, _query)| path).trim_end_matches('/');
    match path.splitn(4, '/').collect::<Vec<_>>()[..] {
        [owner, name, "tree" | "blob" | "resolve", rest] => format!("{owner}/{name}@{rest}"),
        _ => path.to_owned(),
    }
}

/// The hub's addresses write a revision's slashes as `%2F`.
fn unescape(revision: &str) -> String {
    revision.replace("%2F", "/").replace("%2f", "/")
}

fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// `NAME-00001-of-00003.gguf` stands for three files.
fn gguf_parts(file: &str) -> Vec<String> {
    let split = || {
        let (stem, total) = file.strip_suffix(".gguf")?.rsplit_once("-00001-of-")?;
        let count = total.parse::<u16>().ok().filter(|&count| count > 0)?;
        Some((1..=count).map(|part| format!("{stem}-{part:05}-of-{total}.gguf")).collect())
    };
    split().unwrap_or_else(|| vec![file.to_owned()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_gguf_names_all_its_parts() {
        assert_eq!(
            gguf_parts("q/m-00001-of-00002.gguf"),
            ["q/m-00001-of-00002.gguf", "q/m-00002-of-00002.gguf"]
        );
        assert_eq!(gguf_parts("m-00001-of-many.gguf"), ["m-00001-of-many.gguf"]);
    }

    #[test]
    fn a_models_system_message_gives_way_to_the_callers() {
        let contents = |model: Model, role| {
            let messages = vec![Message::new(role, "Hi")];
            let messages =
                model.introduce(Conversation { messages, ..Default::default() }).messages;
            messages.into_iter().map(|message| message.content).collect::<Vec<_>>()
        };
        assert_eq!(
            contents(Model::smollm2_360m(), Role::User),
            ["You are a helpful assistant.", "Hi"]
        );
        assert_eq!(contents(Model::smollm2_360m(), Role::System), ["Hi"]);
        assert_eq!(contents(Model::folder("other"), Role::User), ["Hi"]);
    }

    #[test]
    fn a_name_is_taken_as_a_person_means_it() {
        let cases = [
            ("ibm-granite/granite-4.0-350m", Model::granite_4_350m()),
            ("smollm2-135m-instruct", Model::smollm2_135m()),
            ("a/b", Model::hub_at("a/b", "main")),
            ("a/b@v1", Model::hub_at("a/b", "v1")),
            ("a/b/q/c.gguf", Model::hub_gguf("a/b", "main", "q/c.gguf")),
            ("a/b@v1/c.gguf", Model::hub_gguf("a/b", "v1", "c.gguf")),
            ("src/chat", Model::folder("src/chat")),
            ("src/lib.rs", Model::gguf("src/lib.rs")),
            ("./a/b", Model::folder("./a/b")),
            ("/a/b/c.gguf", Model::gguf("/a/b/c.gguf")),
            ("a/c.GGUF", Model::gguf("a/c.GGUF")),
            ("a/b@refs/pr/1", Model::hub_at("a/b", "refs/pr/1")),
            ("a/b@fix/eos", Model::hub_at("a/b", "fix/eos")),
            ("a/b@refs/pr/1/q/c.gguf", Model::hub_gguf("a/b", "refs/pr/1", "q/c.gguf")),
            ("a/b@fix%2Feos/c.gguf", Model::hub_gguf("a/b", "fix/eos", "c.gguf")),
            ("hf.co/a/b", Model::hub_at("a/b", "main")),
            ("https://huggingface.co/a/b/tree/refs%2Fpr%2F1", Model::hub_at("a/b", "refs/pr/1")),
            (
                "https://hf.co/a/b/resolve/v1/c.gguf?download=true",
                Model::hub_gguf("a/b", "v1", "c.gguf"),
            ),
            ("a/b/c", Model::folder("a/b/c")),
        ];
        for (name, expected) in cases {
            assert_eq!(Model::named(name), expected, "{name}");
        }
    }

    #[test]
    fn an_unknown_name_is_answered_with_the_likely_models() {
        let error = |name| Model::named(name).check_name().unwrap_err();
        assert!(error("Granite").contains("built-in model (ibm-granite/granite-4.0-350m), a"));
        assert!(error("llama3.2:1b").contains("350m, HuggingFaceTB/SmolLM2-360M-Instruct, "));
        assert!(error("").starts_with("no model is called \"\""));
        assert_eq!(Model::named("src").check_name(), Ok(()));
    }

    #[test]
    fn a_built_in_name_keeps_its_pins() {
        assert_eq!(Model::hub("HuggingFaceTB/SmolLM2-135M-Instruct"), Model::smollm2_135m());
    }
}
