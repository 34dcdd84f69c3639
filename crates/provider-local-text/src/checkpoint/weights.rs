//! Reads safetensors files a tensor at a time.

use std::collections::BTreeMap;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::{DType, Device, Tensor};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::CONFIG;
use crate::error::Error;

/// The format's own limit.
const MAX_HEADER_BYTES: u64 = 100_000_000;

/// The tensors that have not been taken yet.
pub(super) struct Weights<'a> {
    folder: &'a Path,
    tensors: BTreeMap<String, Stored<'a>>,
}

struct Stored<'a> {
    file: &'a Path,
    data_start: u64,
    info: TensorInfo,
}

impl<'a> Weights<'a> {
    pub(super) fn open(folder: &'a Path, shards: &'a [PathBuf]) -> Result<Self, Error> {
        let mut tensors = BTreeMap::new();
        for file in shards {
            let (data_start, header) = read_header(file)?;
            let stored = |(name, info): (String, &TensorInfo)| {
                (name, Stored { file, data_start, info: info.clone() })
            };
            tensors.extend(header.tensors().into_iter().map(stored));
        }
        Ok(Self { folder, tensors })
    }

    pub(super) fn take(&mut self, name: &str, shape: &[usize]) -> Result<Tensor, Error> {
        let Some(Stored { file, data_start, info }) = self.tensors.remove(name) else {
            return Err(Error::in_file(
                self.folder,
                format!("the weights lack {name}, which {CONFIG} calls for"),
            ));
        };
        if info.shape != shape {
            return Err(Error::in_file(
                file,
                format!("{name} has the shape {:?}, but {CONFIG} calls for {shape:?}", info.shape),
            ));
        }
        let types =
            [(Dtype::BF16, DType::BF16), (Dtype::F16, DType::F16), (Dtype::F32, DType::F32)];
        let Some((_, dtype)) = types.into_iter().find(|(stored, _)| *stored == info.dtype) else {
            return Err(Error::in_file(
                file,
                format!("{name} is {:?}, and must be BF16, F16 or F32", info.dtype),
            ));
        };
        let (start, end) = info.data_offsets;
        let mut bytes = vec![0; end - start];
        let mut reader = fs_err::File::open(file)?;
        reader.seek(SeekFrom::Start(data_start + start as u64))?;
        reader.read_exact(&mut bytes)?;
        Ok(Tensor::from_raw_buffer(&bytes, dtype, shape, &Device::Cpu)?)
    }

    /// Weights that are left over belong to arithmetic that would be left out.
    pub(super) fn finish(self) -> Result<(), Error> {
        let redundant =
            |name: &str| name == "lm_head.weight" || name.ends_with("rotary_emb.inv_freq");
        match self.tensors.iter().find(|(name, _)| !redundant(name)) {
            Some((name, stored)) => Err(Error::in_file(
                stored.file,
                format!("{name} has no place in the model that {CONFIG} describes"),
            )),
            None => Ok(()),
        }
    }
}

/// Where the data starts, and what it holds.
fn read_header(path: &Path) -> Result<(u64, Metadata), Error> {
    let mut file = fs_err::File::open(path)?;
    let size = file.metadata()?.len();
    let mut prefix = [0; 8];
    let length = file.read_exact(&mut prefix).ok().map(|()| u64::from_le_bytes(prefix));
    let Some(length) =
        length.filter(|&length| length <= MAX_HEADER_BYTES.min(size.saturating_sub(8)))
    else {
        return Err(Error::in_file(
            path,
            "this is not a safetensors file (a git clone needs `git lfs pull`)",
        ));
    };
    let mut header = vec![0; length as usize];
    file.read_exact(&mut header)?;
    let header: Metadata = serde_json::from_slice(&header)
        .map_err(|error| Error::in_file(path, format!("its header is malformed: {error}")))?;
    let expected = (8 + length).saturating_add(header.data_len() as u64);
    if size < expected {
        return Err(Error::in_file(
            path,
            format!("it is cut short: it has {size} of {expected} bytes"),
        ));
    }
    Ok((8 + length, header))
}
