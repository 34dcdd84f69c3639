use nearside_documents::{Document, Error, Format};

pub(crate) fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Document, Error> {
    let bytes = bytes.as_ref();
    nearside_documents::read(bytes, Format::of(name, bytes)?)
}

#[track_caller]
pub(crate) fn text(name: &str, bytes: impl AsRef<[u8]>) -> String {
    read(name, bytes).unwrap().text
}

pub(crate) fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/it/files/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Raw DEFLATE data that unpacks to more than the limit: one space, and then copies of it.
pub(crate) fn bomb() -> Vec<u8> {
    // A last block with the fixed codes. A copy is the code for 258 bytes and that for a distance of 1.
    let copies = "1100010100000".repeat(nearside_documents::MAX_UNPACKED_BYTES / 258 + 1);
    let bits = format!("11001010000{copies}0000000");
    let byte = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | (bit & 1));
    bits.as_bytes().chunks(8).map(byte).collect()
}
