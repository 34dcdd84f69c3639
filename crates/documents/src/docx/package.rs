//! The ZIP archive of a DOCX file, and the relationships among its parts.

use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use rawzip::{CompressionMethod, ZipArchive, ZipSliceArchive};
use roxmltree::ParsingOptions;

use crate::document::{Error, MAX_UNPACKED_BYTES};
use crate::plain;

pub(super) const KIND: &str = "DOCX file";
const MAX_NODES: u32 = 5_000_000;
const MAX_PARTS: usize = 1000;

pub(super) struct Package<'a> {
    archive: ZipSliceArchive<&'a [u8]>,
    /// How much more may be unpacked. The sizes that the archive declares are not trusted.
    allowance: usize,
    parts_read: usize,
}

/// A part that another refers to.
pub(super) struct Related {
    /// The last word of the relationship's type, such as `header`.
    pub(super) role: String,
    pub(super) path: String,
}

pub(super) fn damaged(cause: impl ToString) -> Error {
    Error::damaged(KIND, cause)
}

pub(super) fn parse(xml: &str) -> Result<roxmltree::Document<'_>, Error> {
    let options = ParsingOptions { nodes_limit: MAX_NODES, ..ParsingOptions::default() };
    roxmltree::Document::parse_with_options(xml, options).map_err(|error| {
        if error == roxmltree::Error::NodesLimitReached {
            Error::TooComplex { limit: MAX_NODES as usize, of: "XML nodes" }
        } else {
            damaged(error)
        }
    })
}

impl<'a> Package<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let archive = ZipArchive::from_slice(bytes);
        let archive = archive.map_err(|_| damaged("it is not a whole ZIP archive"))?;
        Ok(Self { archive, allowance: MAX_UNPACKED_BYTES, parts_read: 0 })
    }

    /// The text of a part, if there is one at this path.
    pub(super) fn part(&mut self, path: &str) -> Result<Option<String>, Error> {
        self.parts_read += 1;
        if self.parts_read > MAX_PARTS {
            return Err(Error::TooComplex { limit: MAX_PARTS, of: "headers and footers" });
        }
        let mut entries = self.archive.entries();
        while let Some(entry) = entries.next_entry().map_err(damaged)? {
            let name = entry.file_path().try_normalize();
            if !name.is_ok_and(|name| name.as_str().eq_ignore_ascii_case(path)) {
                continue;
            }
            if entry.flags().is_encrypted() {
                return Err(Error::Encrypted(KIND));
            }
            let packed = self.archive.get_entry(entry.wayfinder()).map_err(damaged)?.data();
            let bytes = if entry.compression_method() == CompressionMethod::STORE {
                packed.to_vec()
            } else {
                decompress_to_vec_with_limit(packed, self.allowance).map_err(|error| {
                    if error.status == TINFLStatus::HasMoreOutput {
                        Error::UnpacksTooLarge
                    } else {
                        damaged(format_args!("{path} can't be unpacked"))
                    }
                })?
            };
            self.allowance =
                self.allowance.checked_sub(bytes.len()).ok_or(Error::UnpacksTooLarge)?;
            if rawzip::crc32(&bytes) != entry.crc32() {
                return Err(damaged(format_args!("{path} does not match its checksum")));
            }
            let text = plain::decode(&bytes, None);
            return text.map(Some).map_err(|_| damaged(format_args!("{path} is not text")));
        }
        Ok(None)
    }

    /// The parts that the one at `path` refers to. The package's own are those of the empty path.
    pub(super) fn related(&mut self, path: &str) -> Result<Vec<Related>, Error> {
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let Some(xml) = self.part(&format!("{folder}_rels/{name}.rels"))? else {
            return Ok(Vec::new());
        };
        let relationships = parse(&xml)?;
        let related = relationships.root_element().children().filter_map(|it| {
            let (role, target) =
                (it.attribute("Type")?.rsplit('/').next()?, it.attribute("Target")?);
            let path = target.strip_prefix('/').map_or(format!("{folder}{target}"), str::to_owned);
            Some(Related { role: role.to_owned(), path })
        });
        Ok(related.collect())
    }
}
