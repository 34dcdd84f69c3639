//! WAV files as servers write them.

use crate::server::{Action, Reply, Server};
use crate::speech::keep;

pub(crate) fn pcm(samples: &[i16]) -> Vec<u8> {
    samples.iter().flat_map(|sample| sample.to_le_bytes()).collect()
}

/// A mono file at 22,050 Hz.
#[derive(Default)]
pub(crate) struct Wav {
    tag: u16,
    bits: u16,
    extension: Vec<u8>,
    before: &'static [u8],
    data: Vec<u8>,
    after: &'static [u8],
    /// The sizes of the file and of its samples, in place of the true ones.
    claimed: Option<(u32, u32)>,
}

impl Wav {
    pub(crate) fn exact(samples: &[i16]) -> Self {
        Self { tag: 1, bits: 16, data: pcm(samples), ..Self::default() }
    }

    pub(crate) fn streamed(samples: &[i16]) -> Self {
        Self { claimed: Some((u32::MAX, u32::MAX)), ..Self::exact(samples) }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        let (rate, width) = (22_050_u32, self.bits / 8);
        let format = [
            &self.tag.to_le_bytes()[..],
            &1_u16.to_le_bytes(),
            &rate.to_le_bytes(),
            &(rate * u32::from(width)).to_le_bytes(),
            &width.to_le_bytes(),
            &self.bits.to_le_bytes(),
            &self.extension,
        ]
        .concat();
        let data_size = self.claimed.map_or(self.data.len() as u32, |(_, size)| size).to_le_bytes();
        let format_size = (format.len() as u32).to_le_bytes();
        let body = [
            b"WAVEfmt ",
            &format_size[..],
            &format,
            self.before,
            b"data",
            &data_size,
            &self.data,
            self.after,
        ]
        .concat();
        [
            b"RIFF",
            &self.claimed.map_or(body.len() as u32, |(size, _)| size).to_le_bytes()[..],
            &body,
        ]
        .concat()
    }
}

#[tokio::test]
async fn every_kind_of_file_becomes_one_with_true_sizes() {
    let samples = [0, 16_384, -8192, i16::MIN];
    let plain = || Wav::exact(&samples);
    let floats: Vec<u8> =
        [0.0_f32, 0.5, -0.25, -1.5].iter().flat_map(|sample| sample.to_le_bytes()).collect();
    let wide =
        samples.iter().flat_map(|sample| [&[0x7f][..], &sample.to_le_bytes()].concat()).collect();
    let float_extension = [&[22, 0, 32, 0, 4, 0, 0, 0, 3, 0][..], &[0; 14]].concat();
    for (name, wav) in [
        ("true sizes", plain()),
        ("largest sizes", Wav::streamed(&samples)),
        ("zero sizes", Wav { claimed: Some((36, 0)), ..plain() }),
        ("mixed placeholders", Wav { claimed: Some((u32::MAX, 2)), ..plain() }),
        ("sizes of the first piece", Wav { claimed: Some((38, 2)), ..plain() }),
        (
            "tags on both sides",
            Wav { before: b"LIST\x03\0\0\0abc\0", after: b"LIST\x02\0\0\0ab", ..plain() },
        ),
        ("24 bits", Wav { bits: 24, data: wide, ..plain() }),
        ("floats", Wav { tag: 3, bits: 32, data: floats.clone(), ..plain() }),
        (
            "extensible",
            Wav { tag: 0xfffe, bits: 32, extension: float_extension, data: floats, ..plain() },
        ),
    ] {
        let reply = || Reply::new(200, "audio/x-wav");
        for reply in [reply().send(wav.bytes()), reply().dribble(wav.bytes())] {
            assert_eq!(
                keep(&Server::replying(reply).await, "Hallo", &[]).await.unwrap().1,
                plain().bytes(),
                "{name}"
            );
        }
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_says_why() {
    let reply = |bytes: &[u8]| Reply::new(200, "audio/wav").send(bytes);
    for (reply, cause) in [
        (reply(b"these are just words"), "RIFF signature is missing"),
        (reply(&Wav { tag: 7, bits: 8, ..Wav::exact(&[1]) }.bytes()), "not plain PCM"),
        (reply(b"RIFF\0\0\0\0WAVEdata\0\0\0\0"), "before their format"),
        (reply(&Wav::exact(&[1]).bytes()[..30]), "ends within its header"),
        (
            reply(b"RIFF\0\0\0\0WAVEjunk\xff\xff\xff\xff").then(Action::Flood(vec![0; 1 << 16])),
            "1 MiB for a WAV header",
        ),
    ] {
        let error = keep(&Server::replying(reply).await, "Hallo", &[]).await.unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn files_in_a_row_become_one() {
    // The last sample's bytes begin the word `RIFF`.
    let parts: [&[i16]; 3] = [&[1, 2], &[3], &[4, 0x4952]];
    let tagged = |samples: &[i16]| Wav { after: b"LIST\x02\0\0\0ab", ..Wav::exact(samples) };
    let expected = Wav::exact(&parts.concat()).bytes();
    for make in [Wav::exact, Wav::streamed, tagged] {
        let bytes = parts.map(|samples| make(samples).bytes()).concat();
        let reply = || Reply::new(200, "audio/wav");
        for reply in [reply().send(bytes.clone()), reply().dribble(bytes)] {
            assert_eq!(
                keep(&Server::replying(reply).await, "Hallo", &[]).await.unwrap().1,
                expected
            );
        }
    }
}

#[tokio::test]
async fn a_file_that_is_cut_short_or_is_an_error_fails() {
    let whole = Wav::exact(&[7; 1000]).bytes();
    let error = br#"{"error": {"message": "voice not found"}}"#;
    for (label, bytes, cause) in [
        ("audio/wav", whole[..1000].to_vec(), "ends before the length that it declares"),
        ("audio/wav", [&whole[..1000], &whole].concat(), "ends before the length that it declares"),
        ("audio/wav", error.to_vec(), "voice not found"),
        ("audio/pcm", error.to_vec(), "voice not found"),
        ("audio/mpeg", error.to_vec(), "voice not found"),
        ("application/octet-stream", error.to_vec(), "voice not found"),
    ] {
        let server = Server::replying(Reply::new(200, label).send(bytes)).await;
        let error = keep(&server, "Hallo", &["audio/*"]).await.unwrap_err();
        assert!(error.message().contains(cause), "{label}: {error}");
    }
    for claimed in [(2044 + 36, 2044), (1_000_000_036, 1_000_000_000)] {
        let file = Wav { claimed: Some(claimed), ..Wav::exact(&[7; 1000]) };
        let server = Server::replying(Reply::new(200, "audio/wav").send(file.bytes())).await;
        assert_eq!(keep(&server, "Hallo", &[]).await.unwrap().1, whole, "{claimed:?}");
    }
}
