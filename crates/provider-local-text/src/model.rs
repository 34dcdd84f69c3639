//! Which model to run, and the files that it takes.

use std::fmt;
use std::path::{Path, PathBuf};

use nearside_models::{Bundle, Source};

use crate::chat::Message;
use crate::checkpoint::{
    CONFIG, GENERATION_CONFIG, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS,
};

/// A language model, and where it comes from. The default is [`smollm2_360m`](Self::smollm2_360m).
///
/// A repository or a folder holds a Llama-architecture chat model as `transformers` saves it. A
/// GGUF file may hold any architecture, and needs the `llama-cpp` feature.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Model {
    pub(crate) name: String,
    pub(crate) bundle: Bundle,
    pub(crate) format: Format,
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
        file: String,
    },
}

impl Default for Model {
    fn default() -> Self {
        Self::smollm2_360m()
    }
}

impl Model {
    /// SmolLM2-360M-Instruct: a download of 726 MB.
    pub fn smollm2_360m() -> Self {
        let model = Self::smollm2(
            "HuggingFaceTB/SmolLM2-360M-Instruct",
            "a10cc1512eabd3dde888204e902eca88bddb4951",
            (846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"),
            (723_674_912, "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"),
        );
        // With its template's own message, this model often declines to answer plain questions.
        Self { system_message: Some("You are a helpful assistant."), ..model }
    }

    /// SmolLM2-135M-Instruct: a download of 271 MB. It is faster than the default, and less able.
    pub fn smollm2_135m() -> Self {
        Self::smollm2(
            "HuggingFaceTB/SmolLM2-135M-Instruct",
            "12fd25f77366fa6b3b4b768ec3050bf629380bac",
            (861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
            (269_060_552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"),
        )
    }

    /// A hub repository (`owner/name`), as its main branch is when first downloaded. The name of a
    /// built-in model gives that model.
    pub fn hub(repository: impl Into<String>) -> Self {
        let repository = repository.into();
        let built_in = [Self::smollm2_360m(), Self::smollm2_135m()]
            .into_iter()
            .find(|model| model.name == repository);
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

    /// The conversation as this model is to see it.
    pub(crate) fn conversation(&self, mut messages: Vec<Message>) -> Vec<Message> {
        let role = "system";
        if let Some(content) = self.system_message
            && messages.first().is_none_or(|first| first.role != role)
        {
            messages.insert(0, Message { role, content: content.to_owned() });
        }
        messages
    }

    fn smollm2(repository: &str, commit: &str, config: (u64, &str), weights: (u64, &str)) -> Self {
        let bundle = Bundle::new(Source::hub(repository, commit))
            .pinned(CONFIG, config.0, config.1)
            .pinned(
                TOKENIZER_CONFIG,
                3764,
                "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
            )
            .pinned(
                TOKENIZER,
                2_104_556,
                "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
            )
            .pinned(WEIGHTS, weights.0, weights.1);
        Self { name: repository.to_owned(), bundle, format: Format::Pinned, system_message: None }
    }

    fn checkpoint(name: String, source: Source) -> Self {
        let settings = Bundle::new(source)
            .file(CONFIG)
            .optional(TOKENIZER_CONFIG)
            .optional(GENERATION_CONFIG)
            .optional(TEMPLATE);
        let bundle = settings.clone().file(TOKENIZER).safetensors(WEIGHTS);
        Self { name, bundle, format: Format::Checkpoint { settings }, system_message: None }
    }

    fn single_file(name: String, source: Source, file: String) -> Self {
        let bundle = gguf_parts(&file).into_iter().fold(Bundle::new(source), Bundle::file);
        Self { name, bundle, format: Format::Gguf { file }, system_message: None }
    }
}

/// The name that results carry. It leaves out the folders that lead to a local model.
impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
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
    fn the_default_models_system_message_gives_way_to_the_callers() {
        let contents = |model: Model, role| {
            let messages = model.conversation(vec![Message { role, content: "Hi".to_owned() }]);
            messages.into_iter().map(|message| message.content).collect::<Vec<_>>()
        };
        assert_eq!(contents(Model::default(), "user"), ["You are a helpful assistant.", "Hi"]);
        assert_eq!(contents(Model::default(), "system"), ["Hi"]);
        assert_eq!(contents(Model::folder("other"), "user"), ["Hi"]);
    }

    #[test]
    fn a_built_in_name_keeps_its_pins() {
        assert_eq!(Model::hub("HuggingFaceTB/SmolLM2-135M-Instruct"), Model::smollm2_135m());
    }
}
