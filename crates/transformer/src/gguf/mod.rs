//! A model in one GGUF file, or split over several.

mod describe;
pub(crate) mod encode;
mod header;
mod metadata;
mod table;
pub(crate) mod write;

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use nearside_kernels::{Format, Matrix, Weights, dequantize};

use self::header::{Header, TensorInfo};
pub(crate) use self::metadata::Metadata;
pub(crate) use self::table::Table;
use crate::error::unsupported;
use crate::{Error, Sampling, Settings};

/// The one matrix that stays on disk.
pub(crate) const LAYER_EMBEDDINGS: &str = "per_layer_token_embd.weight";

/// The headers of a model's GGUF files. The weights stay on disk until they are loaded.
#[derive(Debug)]
pub struct Gguf {
    parts: Vec<PathBuf>,
    pub(crate) metadata: Metadata,
    /// Each with the index of its part.
    tensors: BTreeMap<String, (usize, TensorInfo)>,
}

/// Where a tensor's data is.
pub(crate) struct Stored<'a> {
    pub(crate) format: Format,
    path: &'a Path,
    offset: u64,
    columns: usize,
}

impl Stored<'_> {
    /// Reads `rows` of its rows, from `first` on.
    pub(crate) fn load(
        &self,
        weights: &mut Weights,
        first: usize,
        rows: usize,
    ) -> Result<Matrix, Error> {
        let start = self.offset + (first * self.format.bytes(self.columns)) as u64;
        let read = |offset: usize, buffer: &mut [u8]| self.read(start + offset as u64, buffer);
        Ok(weights.add(self.format, [rows, self.columns], read)?)
    }

    pub(crate) fn table(&self) -> Result<Table, Error> {
        Ok(Table {
            file: fs_err::File::open(self.path)?.into(),
            offset: self.offset,
            format: self.format,
        })
    }

    fn read(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = fs_err::File::open(self.path)?;
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(buffer)
    }
}

impl Gguf {
    /// Reads the header of each part. The first has the metadata.
    pub fn open(parts: &[PathBuf]) -> Result<Self, Error> {
        let headers = parts.iter().map(|path| {
            let header = read_header(path, BufReader::new(fs_err::File::open(path)?))?;
            header.ok_or_else(|| Error::in_file(path, "the file is truncated"))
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
        Self { parts, metadata: Metadata(metadata.expect("a model has a first part")), tensors }
    }

    /// The chat template and the recommended sampling.
    pub fn settings(&self) -> Result<Settings, Error> {
        settings(&self.metadata).map_err(|cause| self.error(cause))
    }

    /// The memory that llama.cpp's KV cache takes for each token, for any architecture that says.
    pub fn half_precision_cache_bytes_per_token(&self) -> Option<usize> {
        let architecture: &str = self.metadata.require("general.architecture").ok()?;
        let size = |key| self.metadata.require::<usize>(&format!("{architecture}.{key}")).ok();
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

    /// Finds a tensor that has to have this shape, and to be in the file whole.
    pub(crate) fn locate(&self, name: &str, shape: &[usize]) -> Result<Stored<'_>, Error> {
        let (part, info) =
            self.tensors.get(name).ok_or_else(|| self.error(format!("the file lacks {name}")))?;
        let (path, format) = (&self.parts[*part], self.format(info)?);
        let columns = *shape.last().expect("a tensor has a dimension");
        // llama-quantize leaves out the dimensions of 1 that a shape begins with.
        let [found, wanted] =
            [&info.shape[..], shape].map(|it| it.iter().skip_while(|&&it| it == 1));
        if found.ne(wanted) || !columns.is_multiple_of(format.block_weights()) {
            let found = &info.shape;
            let cause =
                format!("{name} has the shape {found:?}, but the metadata calls for {shape:?}");
            return Err(Error::in_file(path, cause));
        }
        let numbers = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
        if fs_err::metadata(path)?.len() < info.offset.saturating_add(format.bytes(numbers) as u64)
        {
            return Err(Error::in_file(
                path,
                format!("the file is truncated, in or before {name}"),
            ));
        }
        Ok(Stored { format, path, offset: info.offset, columns })
    }

    /// The numbers of a small tensor that has to have this shape.
    pub(crate) fn numbers(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        let stored = self.locate(name, shape)?;
        let mut numbers = vec![0.0; shape.iter().product()];
        let mut bytes = vec![0; stored.format.bytes(numbers.len())];
        stored.read(stored.offset, &mut bytes)?;
        dequantize(stored.format, &bytes, &mut numbers);
        Ok(numbers)
    }

    /// How many numbers the tensors have.
    pub fn parameters(&self) -> u64 {
        let shapes = self.tensors.values().map(|(_, info)| &info.shape);
        let sizes = shapes.map(|shape| shape.iter().copied().fold(1, usize::saturating_mul) as u64);
        sizes.fold(0, u64::saturating_add)
    }

    /// About how much memory the weights take, as far as these headers list them.
    pub fn weight_bytes(&self) -> u64 {
        let loaded = self.tensors.values().filter(|(_, info)| info.name != LAYER_EMBEDDINGS);
        let sizes = loaded.filter_map(|(_, info)| {
            let numbers = info.shape.iter().copied().fold(1, usize::saturating_mul);
            Some(self.format(info).ok()?.bytes(numbers) as u64)
        });
        sizes.fold(0, u64::saturating_add)
    }

    /// Enough memory for all matrices, even if each is cut into `parts`.
    pub(crate) fn memory_bytes(&self, parts: usize) -> Result<usize, Error> {
        let mut loaded = self.tensors.iter().filter(|(name, _)| *name != LAYER_EMBEDDINGS);
        loaded.try_fold(0_usize, |total, (name, (_, info))| {
            let [outer @ .., rows, columns] = info.shape.as_slice() else { return Ok(total) };
            let format = self.locate(name, &info.shape)?.format;
            let padding = Matrix::bytes(format, 1, *columns).saturating_mul(parts);
            let one = Matrix::bytes(format, *rows, *columns).saturating_add(padding);
            Ok(total.saturating_add(outer.iter().copied().fold(one, usize::saturating_mul)))
        })
    }

    pub(crate) fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::in_file(&self.parts[0], cause)
    }

    fn format(&self, info: &TensorInfo) -> Result<Format, Error> {
        if let Some((format, _)) = Format::ALL.into_iter().find(|(_, code)| *code == info.type_code)
        {
            return Ok(format);
        }
        let name = match info.type_code {
            16 => "IQ2_XXS",
            17 => "IQ2_XS",
            18 => "IQ3_XXS",
            19 => "IQ1_S",
            21 => "IQ3_S",
            22 => "IQ2_S",
            29 => "IQ1_M",
            34 => "TQ1_0",
            35 => "TQ2_0",
            39 => "MXFP4",
            code => &code.to_string(),
        };
        Err(self.error(unsupported(format_args!("the tensor type {name} (of {})", info.name))))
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
    let tokens: Vec<&str> =
        metadata.get("tokenizer.ggml.tokens")?.ok_or("the file has no tokenizer")?;
    let template: &str = metadata
        .get("tokenizer.chat_template")?
        .ok_or("the file has no chat template: use a model that is tuned for chat")?;
    let roles = [
        ("bos_token", "bos"),
        ("eos_token", "eos"),
        ("pad_token", "padding"),
        ("unk_token", "unknown"),
    ];
    let special_tokens = roles.into_iter().filter_map(|(name, role)| {
        let id: usize = metadata.require(&format!("tokenizer.ggml.{role}_token_id")).ok()?;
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
