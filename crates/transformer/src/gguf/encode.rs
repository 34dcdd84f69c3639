//! Writes a GGUF file, in the layout that [`header`](super::header) describes.

use std::io::{self, Write};

use nearside_kernels::Format;

const VERSION: u32 = 3;
const ALIGNMENT: usize = 32;

/// A value of the metadata. llama.cpp insists on each key's exact type.
pub(crate) enum Value {
    U32(u32),
    I32(i32),
    F32(f32),
    Bool(bool),
    String(String),
    /// Of values of one type.
    Array(Vec<Self>),
}

pub(crate) struct Tensor {
    pub(crate) name: String,
    /// Rows first.
    pub(crate) shape: Vec<usize>,
    pub(crate) format: Format,
}

impl Tensor {
    pub(crate) fn bytes(&self) -> usize {
        self.format.bytes(self.shape.iter().copied().fold(1, usize::saturating_mul))
    }
}

/// Fills up after the header, or a tensor, of this many bytes.
pub(crate) fn pad(file: &mut impl Write, bytes: usize) -> io::Result<()> {
    file.write_all(&[0; ALIGNMENT][..bytes.next_multiple_of(ALIGNMENT) - bytes])
}

/// The data of the tensors has to follow, in their order, and each be [padded](pad).
pub(crate) fn write_header(
    file: &mut impl Write,
    metadata: &[(String, Value)],
    tensors: &[Tensor],
) -> io::Result<()> {
    let mut header = Header([*b"GGUF", VERSION.to_le_bytes()].concat());
    header.size(tensors.len());
    header.size(metadata.len());
    for (key, value) in metadata {
        header.text(key);
        header.word(value.type_code());
        header.value(value);
    }
    let mut offset = 0;
    for tensor @ Tensor { name, shape, format } in tensors {
        header.text(name);
        header.word(shape.len() as u32);
        shape.iter().rev().for_each(|&size| header.size(size));
        let code = Format::ALL.into_iter().find(|(known, _)| known == format);
        header.word(code.expect("every format is listed").1);
        header.size(offset);
        offset += tensor.bytes().next_multiple_of(ALIGNMENT);
    }
    file.write_all(&header.0)?;
    pad(file, header.0.len())
}

pub(crate) type Entries = Vec<(&'static str, Value)>;

pub(crate) fn text(text: &str) -> Value {
    Value::String(text.to_owned())
}

impl Value {
    fn type_code(&self) -> u32 {
        match self {
            Self::U32(_) => 4,
            Self::I32(_) => 5,
            Self::F32(_) => 6,
            Self::Bool(_) => 7,
            Self::String(_) => 8,
            Self::Array(_) => 9,
        }
    }
}

struct Header(Vec<u8>);

impl Header {
    fn word(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }

    fn size(&mut self, size: usize) {
        self.0.extend((size as u64).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.size(text.len());
        self.0.extend(text.as_bytes());
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::U32(number) => self.word(*number),
            Value::I32(number) => self.word(number.cast_unsigned()),
            Value::F32(number) => self.word(number.to_bits()),
            Value::Bool(is_set) => self.0.push((*is_set).into()),
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                self.word(items.first().unwrap_or(&Value::String(String::new())).type_code());
                self.size(items.len());
                items.iter().for_each(|item| self.value(item));
            }
        }
    }
}
