//! A packet into samples.

use nearside_engine::AudioFormat;
use ropus::opus::decoder::opus_packet_get_nb_samples;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_OPUS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder, AudioDecoderOptions};
use symphonia::core::packet::Packet;

use super::error::RecordingError;
use super::time::SAMPLE_RATE;

const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 1000..=768_000;

const AAC_PACKET_SAMPLES: f64 = 1024.0;

/// How long a packet plays, for the codecs of MP4 that tell it without decoding.
pub(super) fn packet_seconds(parameters: &AudioCodecParameters, packet: &Packet) -> Option<f64> {
    match parameters.codec {
        CODEC_ID_OPUS if !packet.data.is_empty() => {
            let samples = opus_packet_get_nb_samples(&packet.data, SAMPLE_RATE as i32).ok()?;
            Some(f64::from(samples) / SAMPLE_RATE as f64)
        }
        CODEC_ID_AAC => Some(AAC_PACKET_SAMPLES / f64::from(parameters.sample_rate?)),
        _ => None,
    }
}

pub(super) enum Codec {
    /// It mixes down and resamples by itself.
    Opus(Box<ropus::Decoder>),
    Other(Box<dyn AudioDecoder>),
}

impl Codec {
    pub(super) fn new(parameters: &AudioCodecParameters) -> Result<Self, RecordingError> {
        if let Some(rate) = parameters.sample_rate.filter(|rate| !SAMPLE_RATES.contains(rate)) {
            return Err(RecordingError::Damaged(format!("its sample rate is {rate} Hz")));
        } else if parameters.codec != CODEC_ID_OPUS {
            // Gapless decoding drops what lies beyond the stated length, which for an MP3 may be a guess.
            let options = AudioDecoderOptions::default().gapless(false);
            let codecs = symphonia::default::get_codecs();
            return Ok(Self::Other(codecs.make_audio_decoder(parameters, &options)?));
        } else if parameters.channels.as_ref().is_some_and(|channels| channels.count() > 2) {
            return Err(RecordingError::Unsupported("Opus with more than two channels".to_owned()));
        }
        let decoder = ropus::Decoder::new(SAMPLE_RATE as u32, ropus::Channels::Mono);
        Ok(Self::Opus(Box::new(decoder.expect("Opus has this sample rate"))))
    }

    /// Replaces `samples` with the packet's, interleaved. `None` if it is damaged.
    pub(super) fn decode(
        &mut self,
        packet: &Packet,
        samples: &mut Vec<i16>,
    ) -> Option<AudioFormat> {
        match self {
            Self::Opus(decoder) => {
                samples.resize(decoder.max_frame_samples_per_channel(), 0);
                let count =
                    decoder.decode(&packet.data, samples, ropus::DecodeMode::Normal).ok()?;
                samples.truncate(count);
                Some(AudioFormat::mono(SAMPLE_RATE as u32))
            }
            Self::Other(decoder) => {
                let decoded = decoder.decode(packet).ok()?;
                let (rate, channels) = (decoded.spec().rate(), decoded.spec().channels().count());
                decoded.copy_to_vec_interleaved(samples);
                let channels = u16::try_from(channels).ok().filter(|&it| it > 0)?;
                SAMPLE_RATES.contains(&rate).then(|| AudioFormat::new(rate, channels))
            }
        }
    }
}
