//! The header of a GGUF file: its metadata, and where its tensors are.
//!
//! ```text
//! "GGUF" version:u32 tensors:u64 entries:u64
//! entries × (key:string type:u32 value)
//! tensors × (name:string rank:u32 rank×size:u64 type:u32 offset:u64)
//! padding, then the tensors' data
//! ```
//!
//! It tells a header that is still arriving from a damaged one, and reads on past a tensor type that
//! it doesn't know, so that a model can be refused by name before it is downloaded.

use std::collections::HashMap;
use std::io::{self, Read, Take};

/// The largest headers, with vocabularies of 260,000 tokens, have 16 MB and a million values.
const MAX_BYTES: u64 = 128 << 20;
const MAX_VALUES: u64 = 8 << 20;
const MAX_TENSORS: u64 = 1 << 16;
const MAX_RANK: u32 = 4;

const TEXT: u32 = 8;
const LIST: u32 = 9;

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Value {
    Integer(i64),
    Float(f64),
    Bool(bool),
    Text(String),
    /// A list of anything but texts.
    List(Vec<Value>),
    Texts(Texts),
}

/// A list of texts, in one piece of memory. As strings of their own, a vocabulary and its merges
/// take several times as much, which the allocator keeps after they are freed.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(super) fn iter(&self) -> impl Iterator<Item = &str> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| &self.joined[start..end])
    }
}

#[derive(Debug)]
pub(super) struct TensorInfo {
    pub(super) name: String,
    /// Rows first, the reverse of the file's order.
    pub(super) shape: Vec<usize>,
    pub(super) type_code: u32,
    /// From the start of the file.
    pub(super) offset: u64,
}

pub(super) struct Header {
    pub(super) metadata: HashMap<String, Value>,
    pub(super) tensors: Vec<TensorInfo>,
}

/// `UnexpectedEof` means that the bytes end inside the header, and `InvalidData` that they are none.
pub(super) fn read(bytes: impl Read) -> io::Result<Header> {
    let mut reader = Reader { bytes: bytes.take(MAX_BYTES), values_left: MAX_VALUES };
    if reader.array().ok() != Some(*b"GGUF") {
        return Err(invalid("the file is not in the GGUF format"));
    }
    reader.header().map_err(|error| match reader.bytes.limit() {
        0 => invalid(format!("the header is over the limit of {} MiB", MAX_BYTES >> 20)),
        _ => error,
    })
}

struct Reader<R> {
    bytes: Take<R>,
    values_left: u64,
}

impl<R: Read> Reader<R> {
    fn header(&mut self) -> io::Result<Header> {
        let version = self.u32()?;
        if !matches!(version, 2 | 3) {
            return Err(invalid(format!(
                "the file has GGUF version {version}, and 2 or 3 is needed"
            )));
        }
        let (tensor_count, entry_count) = (self.u64()?, self.u64()?);
        if tensor_count > MAX_TENSORS {
            return Err(damaged("too many tensors"));
        }
        let mut metadata = HashMap::new();
        for _ in 0..self.spend(entry_count)? {
            let (key, type_code) = (self.text()?, self.u32()?);
            metadata.insert(key, self.value(type_code)?);
        }
        let mut tensors: Vec<_> =
            (0..tensor_count).map(|_| self.tensor()).collect::<Result<_, _>>()?;

        let alignment = match metadata.get("general.alignment") {
            Some(&Value::Integer(bytes @ 1..=0xffff_ffff)) => bytes.cast_unsigned(),
            Some(_) => return Err(damaged("a bad alignment")),
            None => 32,
        };
        let data_start = (MAX_BYTES - self.bytes.limit()).next_multiple_of(alignment);
        tensors.iter_mut().for_each(|it| it.offset = it.offset.saturating_add(data_start));
        Ok(Header { metadata, tensors })
    }

    fn tensor(&mut self) -> io::Result<TensorInfo> {
        let (name, rank) = (self.text()?, self.u32()?);
        if rank > MAX_RANK {
            return Err(damaged("a tensor with too many dimensions"));
        }
        let size = |size: u64| usize::try_from(size).unwrap_or(usize::MAX);
        let mut shape: Vec<_> =
            (0..rank).map(|_| self.u64().map(size)).collect::<Result<_, _>>()?;
        shape.reverse();
        Ok(TensorInfo { name, shape, type_code: self.u32()?, offset: self.u64()? })
    }

    fn value(&mut self, type_code: u32) -> io::Result<Value> {
        if type_code != LIST {
            return self.scalar(type_code);
        }
        let (item_type, count) = (self.u32()?, self.u64()?);
        let items = 0..self.spend(count)?;
        if item_type != TEXT || items.is_empty() {
            return items
                .map(|_| self.scalar(item_type))
                .collect::<Result<_, _>>()
                .map(Value::List);
        }
        let mut texts = Texts::default();
        for _ in items {
            texts.joined += &self.text()?;
            texts.ends.push(texts.joined.len());
        }
        Ok(Value::Texts(texts))
    }

    fn scalar(&mut self, type_code: u32) -> io::Result<Value> {
        Ok(match type_code {
            0 => Value::Integer(u8::from_le_bytes(self.array()?).into()),
            1 => Value::Integer(i8::from_le_bytes(self.array()?).into()),
            2 => Value::Integer(u16::from_le_bytes(self.array()?).into()),
            3 => Value::Integer(i16::from_le_bytes(self.array()?).into()),
            4 => Value::Integer(self.u32()?.into()),
            5 => Value::Integer(i32::from_le_bytes(self.array()?).into()),
            6 => Value::Float(f32::from_le_bytes(self.array()?).into()),
            7 => Value::Bool(self.array()? != [0]),
            TEXT => Value::Text(self.text()?),
            10 => Value::Integer(self.u64()?.try_into().unwrap_or(i64::MAX)),
            11 => Value::Integer(i64::from_le_bytes(self.array()?)),
            12 => Value::Float(f64::from_le_bytes(self.array()?)),
            _ => return Err(damaged("a value of an unknown type")),
        })
    }

    fn text(&mut self) -> io::Result<String> {
        let length = self.u64()?;
        if length > self.bytes.limit() {
            return Err(damaged("a text that is too long"));
        }
        let mut bytes = vec![0; length as usize];
        self.bytes.read_exact(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Takes `count` from the budget of values, which bounds the memory that a header can ask for.
    fn spend(&mut self, count: u64) -> io::Result<u64> {
        self.values_left =
            self.values_left.checked_sub(count).ok_or_else(|| damaged("too many values"))?;
        Ok(count)
    }

    fn u32(&mut self) -> io::Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> io::Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.bytes.read_exact(&mut bytes).map(|()| bytes)
    }
}

fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.into())
}

fn damaged(what: &str) -> io::Error {
    invalid(format!("the header is damaged, with {what}"))
}
