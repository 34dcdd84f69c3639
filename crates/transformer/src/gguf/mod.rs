//! A model in one GGUF file, or split over several.

mod describe;
mod header;
mod metadata;
pub(crate) mod write;

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::quantized::GgmlDType;

use self::header::{Header, TensorInfo};
pub(crate) use self::metadata::Metadata;
use crate::error::unsupported;
use crate::{Description, Error, Sampling, Settings, Tokenizer, tokenizer};

/// The headers of a model's GGUF files. The weights stay on disk until they are loaded.
#[derive(Debug)]
pub struct Gguf {
    parts: Vec<PathBuf>,
    pub(crate) metadata: Metadata,
    /// Each with the index of its part.
    tensors: BTreeMap<String, (usize, TensorInfo)>,
}

/// A tensor's data, as the file has it.
pub(crate) struct Stored {
    pub(crate) kind: GgmlDType,
    pub(crate) bytes: Vec<u8>,
}

impl Gguf {
    /// Reads the header of each part. The first has the metadata.
    pub fn open(parts: &[PathBuf]) -> Result<Self, Error> {
        let headers = parts.iter().map(|path| {
            let header = read_header(path, BufReader::new(fs_err::File::open(path)?))?;
            header.ok_or_else(|| Error::in_file(path, "it is cut short"))
        });
        Ok(Self::new(parts.to_vec(), headers.collect::<Result<_, _>>()?))
    }

    /// Reads the first bytes of the file `name`, which is enough to [`check`](Self::check) it before
    /// it is downloaded. `None` if the header goes on beyond them.
    pub fn from_start(name: &Path, bytes: &[u8]) -> Result<Option<Self>, Error> {
        Ok(read_header(name, bytes)?.map(|header| Self::new(vec![name.to_owned()], vec![header])))
    }

    fn new(parts: Vec<PathBuf>, headers: Vec<Header>) -> Self {
        let (mut metadata, mut tensors) = (None, BTreeMap::new());
        for (part, header) in headers.into_iter().enumerate() {
            metadata.get_or_insert(header.metadata);
            tensors.extend(header.tensors.into_iter().map(|it| (it.name.clone(), (part, it))));
        }
        Self { parts, metadata: Metadata(metadata.unwrap_or_default()), tensors }
    }

    /// Refuses what the header shows to be unsupported: the architecture, a tensor's type, the
    /// tokenizer, or the lack of a chat template.
    pub fn check(&self) -> Result<(), Error> {
        describe::from_metadata(&self.metadata).map_err(|cause| self.fault(cause))?;
        self.tensors.values().try_for_each(|(_, info)| self.kind(info).map(drop))?;
        tokenizer::import::check(&self.metadata).map_err(|cause| self.fault(cause))?;
        self.settings().map(drop)
    }

    /// The hyperparameters.
    pub fn description(&self) -> Result<Description, Error> {
        describe::from_file(self)
    }

    /// The chat template and the recommended sampling.
    pub fn settings(&self) -> Result<Settings, Error> {
        settings(&self.metadata).map_err(|cause| self.fault(cause))
    }

    /// The tokenizer that the file carries.
    pub fn tokenizer(&self) -> Result<Tokenizer, Error> {
        let rows = self.shape("token_embd.weight").and_then(|shape| shape.first().copied());
        tokenizer::import::build(&self.metadata, rows).map_err(|cause| self.fault(cause))
    }

    /// The memory that llama.cpp's KV cache takes for each token, for any architecture that says.
    pub fn half_precision_cache_bytes_per_token(&self) -> Option<usize> {
        let architecture: &str = self.metadata.need("general.architecture").ok()?;
        let size = |key| self.metadata.need::<usize>(&format!("{architecture}.{key}")).ok();
        let heads = size("attention.head_count")?;
        let head = size("attention.key_length").or(size("embedding_length")?.checked_div(heads))?;
        let factors =
            [size("block_count")?, size("attention.head_count_kv").unwrap_or(heads), head];
        factors.into_iter().try_fold(2 * size_of::<u16>(), usize::checked_mul)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.tensors.keys().map(String::as_str)
    }

    pub(crate) fn shape(&self, name: &str) -> Option<&[usize]> {
        self.tensors.get(name).map(|(_, info)| info.shape.as_slice())
    }

    /// Reads a tensor that has to have this shape.
    pub(crate) fn read(&self, name: &str, shape: &[usize]) -> Result<Stored, Error> {
        let (part, info) =
            self.tensors.get(name).ok_or_else(|| self.fault(format!("it lacks {name}")))?;
        let (path, kind) = (&self.parts[*part], self.kind(info)?);
        let whole_blocks = shape.last().is_some_and(|row| row.is_multiple_of(kind.block_size()));
        if info.shape != shape || !whole_blocks {
            let found = &info.shape;
            let cause =
                format!("{name} has the shape {found:?}, but the metadata calls for {shape:?}");
            return Err(Error::in_file(path, cause));
        }
        let numbers = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        let length = (numbers / kind.block_size()).saturating_mul(kind.type_size());
        let mut file = fs_err::File::open(path)?;
        if file.metadata()?.len() < info.offset.saturating_add(length as u64) {
            return Err(Error::in_file(path, format!("it is cut short, in or before {name}")));
        }
        let mut bytes = vec![0; length];
        file.seek(SeekFrom::Start(info.offset))?;
        file.read_exact(&mut bytes)?;
        Ok(Stored { kind, bytes })
    }

    pub(crate) fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(self.parts.first().map_or(Path::new("GGUF"), PathBuf::as_path), cause)
    }

    fn kind(&self, info: &TensorInfo) -> Result<GgmlDType, Error> {
        let name = match info.type_code {
            0 => return Ok(GgmlDType::F32),
            1 => return Ok(GgmlDType::F16),
            2 => return Ok(GgmlDType::Q4_0),
            3 => return Ok(GgmlDType::Q4_1),
            6 => return Ok(GgmlDType::Q5_0),
            7 => return Ok(GgmlDType::Q5_1),
            8 => return Ok(GgmlDType::Q8_0),
            10 => return Ok(GgmlDType::Q2K),
            11 => return Ok(GgmlDType::Q3K),
            12 => return Ok(GgmlDType::Q4K),
            13 => return Ok(GgmlDType::Q5K),
            14 => return Ok(GgmlDType::Q6K),
            30 => return Ok(GgmlDType::BF16),
            16 => "IQ2_XXS",
            17 => "IQ2_XS",
            18 => "IQ3_XXS",
            19 => "IQ1_S",
            20 => "IQ4_NL",
            21 => "IQ3_S",
            22 => "IQ2_S",
            23 => "IQ4_XS",
            29 => "IQ1_M",
            34 => "TQ1_0",
            35 => "TQ2_0",
            39 => "MXFP4",
            code => &code.to_string(),
        };
        Err(self.fault(unsupported(format_args!("the tensor type {name} (of {})", info.name))))
    }
}

fn read_header(path: &Path, bytes: impl Read) -> Result<Option<Header>, Error> {
    match header::read(bytes) {
        Ok(header) => Ok(Some(header)),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(Error::in_file(path, error))
        }
        Err(error) => Err(error.into()),
    }
}

fn settings(metadata: &Metadata) -> Result<Settings, String> {
    let tokens: Vec<&str> = metadata.get("tokenizer.ggml.tokens")?.ok_or("it has no tokenizer")?;
    let template: &str = metadata
        .get("tokenizer.chat_template")?
        .ok_or("it has no chat template: use a model that is tuned for chat")?;
    let roles = [
        ("bos_token", "bos"),
        ("eos_token", "eos"),
        ("pad_token", "padding"),
        ("unk_token", "unknown"),
    ];
    let special_tokens = roles.into_iter().filter_map(|(name, role)| {
        let id: usize = metadata.need(&format!("tokenizer.ggml.{role}_token_id")).ok()?;
        Some((name, (*tokens.get(id)?).to_owned()))
    });
    Ok(Settings {
        template: template.to_owned(),
        tool_template: metadata.get::<&str>("tokenizer.chat_template.tool_use")?.map(str::to_owned),
        special_tokens: special_tokens.collect(),
        sampling: Sampling {
            temperature: metadata.get("general.sampling.temp")?,
            top_p: metadata.get("general.sampling.top_p")?,
            top_k: metadata.get("general.sampling.top_k")?,
            min_p: metadata.get("general.sampling.min_p")?,
            repetition_penalty: metadata.get("general.sampling.penalty_repeat")?,
        },
    })
}
