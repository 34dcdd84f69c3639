//! `nearside models`.

use std::path::{Path, PathBuf};

use indicatif::DecimalBytes;
use nearside::contracts::{PrepareRequest, PrepareVoice, TaskKind};
use nearside::local_text::{LocalText, Model, Quantization};
use nearside::models::{CachedModel, Store};
use nearside::neural_speech::{NeuralSpeech, Voice};
use nearside::{Engine, EngineBuilder, encoder};
use serde::Serialize;

use super::prepare;
use crate::failure::{Failure, Outcome};
use crate::flags::{Global, example, named};
use crate::{output, session};

type PullEncoder = fn(EngineBuilder, &Store, &Path) -> Outcome<String>;

const ENCODERS: &[(&str, PullEncoder)] = &[
    ("embed", pull_encoder::<encoder::Embed>),
    ("rerank", pull_encoder::<encoder::Rerank>),
    ("transcribe", pull_encoder::<encoder::Transcribe>),
];

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// List the models and voices in the cache, with their sizes and paths
    #[command(after_help = example(&["nearside models list"]))]
    List {
        /// Print an array, with each file
        #[arg(long)]
        json: bool,
    },
    /// Download a model or a voice, and convert it
    #[command(after_help = example(&[
        "nearside models pull HuggingFaceTB/SmolLM2-1.7B-Instruct --bits 4",
        "nearside models pull openai/whisper-base --task transcribe",
        "nearside models pull en_GB-cori-high",
    ]))]
    Pull(Pull),
    /// Delete a model or a voice from the cache, with what was converted from it
    #[command(after_help = example(&["nearside models remove HuggingFaceTB/SmolLM2-360M-Instruct"]))]
    Remove {
        /// Its name in `nearside models list`
        name: String,
    },
}

#[derive(clap::Args)]
pub(crate) struct Pull {
    /// A model as for `ask --model`, or the name of a Piper voice
    name: PathBuf,
    /// What the model is for, unless that is text
    #[arg(long, value_name = "KIND", value_parser = named(ENCODERS), conflicts_with_all = ["bits", "keep_original"])]
    task: Option<PullEncoder>,
    /// Convert a checkpoint to this many bits [default: a conversion that is there, else 8]
    #[arg(long, value_enum)]
    bits: Option<Bits>,
    /// Keep a checkpoint's weights as they were downloaded, beside their conversion
    #[arg(long)]
    keep_original: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Bits {
    #[value(name = "4")]
    Four,
    #[value(name = "8")]
    Eight,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    kind: &'static str,
    bytes: u64,
    files: Vec<ListedFile>,
}

#[derive(Serialize)]
struct ListedFile {
    path: String,
    bytes: u64,
    converted: bool,
    complete: bool,
}

pub(crate) fn run(global: &Global, command: &Command) -> Outcome {
    let config = session::config(global)?;
    let store = config.store();
    match command {
        Command::List { json } => list(&store, *json),
        Command::Pull(args) => pull(!config.is_offline(), &store, args),
        Command::Remove { name } => remove(&store, name),
    }
}

fn list(store: &Store, json: bool) -> Outcome {
    let models = store.models().map_err(Failure::failed)?;
    if json {
        return output::json(&models.iter().map(listed).collect::<Vec<_>>());
    }
    if models.is_empty() {
        output::hint(format_args!("`nearside models pull {}` gets the default", Model::default()));
    }
    table(&models)
}

fn table(models: &[CachedModel]) -> Outcome {
    let rows = models.iter().map(|model| {
        let Listed { name, kind, bytes, files } = listed(model);
        let state = if files.iter().all(|file| file.complete) { "" } else { " (unfinished)" };
        // The file that is loaded says more than the largest, which may be only its original.
        let file = files.iter().find(|file| file.converted).or(files.first());
        let size = format!("{}{state}", DecimalBytes(bytes));
        [name.to_owned(), kind.to_owned(), size, output::cell(file.map(|file| &file.path))]
    });
    output::table(["NAME", "KIND", "SIZE", "PATH"], rows)
}

fn listed(model: &CachedModel) -> Listed<'_> {
    let files = model.files.iter().map(|file| ListedFile {
        path: file.path.display().to_string(),
        bytes: file.bytes,
        converted: file.is_derived,
        complete: file.is_whole,
    });
    let kind = if model.is_voice { "voice" } else { "model" };
    Listed { name: &model.name, kind, bytes: model.bytes(), files: files.collect() }
}

fn pull(is_online: bool, store: &Store, args: &Pull) -> Outcome {
    let builder = Engine::builder().connectivity(move || is_online);
    let name = match (args.task, voice_name(&args.name)) {
        (Some(pull), _) => pull(builder, store, &args.name)?,
        (None, Some(name)) => pull_voice(builder, store, name).map(|()| name.to_owned())?,
        (None, None) => pull_model(builder, store, args)?,
    };
    let mut models = store.models().map_err(Failure::failed)?;
    models.retain(|model| model.is_called(&name) || model.is_called(&args.name.to_string_lossy()));
    table(&models)
}

/// Piper's are named `LANGUAGE_REGION-speaker-quality`, and `nearside voices` adds the provider.
fn voice_name(name: &Path) -> Option<&str> {
    let name = name.to_str().filter(|_| !name.exists())?;
    let name =
        name.strip_prefix(NeuralSpeech::ID).and_then(|it| it.strip_prefix('/')).unwrap_or(name);
    let parts: Vec<_> = name.split('-').collect();
    (parts.len() == 3 && parts[0].contains('_') && !name.contains(['/', '.'])).then_some(name)
}

fn pull_voice(builder: EngineBuilder, store: &Store, name: &str) -> Outcome {
    let provider =
        NeuralSpeech::builder(NeuralSpeech::ID).store(store.clone()).voice(Voice::piper(name));
    let engine = builder.provider(provider.build().map_err(Failure::usage)?).build();
    let voice = PrepareVoice::default()
        .with_provider_id(NeuralSpeech::ID.parse().expect("the id is not empty"))
        .with_id(name.parse().expect("a voice's name has three parts"));
    let request = request(TaskKind::TextToSpeech).with_voice(voice);
    session::with(engine.map_err(Failure::failed)?, async |session| {
        prepare::all(session, request).await
    })
}

fn pull_model(builder: EngineBuilder, store: &Store, args: &Pull) -> Outcome<String> {
    let model = Model::named(&args.name);
    let name = model.to_string();
    let provider = LocalText::builder(LocalText::ID).model(model).store(store.clone());
    let provider = match args.bits {
        Some(Bits::Four) => provider.quantization(Quantization::Q4),
        Some(Bits::Eight) => provider.quantization(Quantization::Q8),
        None => provider,
    };
    let provider = provider.keep_original(args.keep_original).build();
    let engine = builder.provider(provider.clone()).build().map_err(Failure::failed)?;
    session::with(engine, async |session| {
        prepare::all(session, request(TaskKind::Chat)).await?;
        if args.keep_original {
            Ok(())
        } else {
            provider.discard_original().await.map_err(Failure::failed)
        }
    })?;
    Ok(name)
}

fn pull_encoder<T: encoder::Task>(
    builder: EngineBuilder,
    store: &Store,
    name: &Path,
) -> Outcome<String> {
    let model = encoder::Model::named(name);
    let name = model.to_string();
    let provider = encoder::Local::<T>::new(T::ID).model(model).store(store.clone());
    session::with(builder.provider(provider).build().map_err(Failure::failed)?, async |session| {
        prepare::all(session, PrepareRequest::default().with_allow_download(true)).await
    })?;
    Ok(name)
}

fn request(task: TaskKind) -> PrepareRequest {
    PrepareRequest::default().with_tasks(vec![prepare::task_name(task)]).with_allow_download(true)
}

fn remove(store: &Store, name: &str) -> Outcome {
    let name = voice_name(Path::new(name)).unwrap_or(name);
    let mut models = store.models().map_err(Failure::failed)?;
    let is_exact = models.iter().any(|model| model.name == name);
    models.retain(|model| if is_exact { model.name == name } else { model.is_called(name) });
    match &models[..] {
        [] => Err(Failure::failed(format!("{name} is not in the cache"))
            .hint("`nearside models list` shows what is")),
        [model] => {
            store.remove(&model.files).map_err(Failure::failed)?;
            output::status(format_args!(
                "Removed {} ({})",
                model.name,
                DecimalBytes(model.bytes())
            ));
            Ok(())
        }
        several => {
            let names: Vec<_> = several.iter().map(|model| model.name.as_str()).collect();
            Err(Failure::usage(format!("{name} could be any of {}", names.join(", "))))
        }
    }
}
