//! A file's packets of sound, each with its time.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::time::Duration;

use nearside_engine::provider::{Media, MediaReader};
use symphonia::core::codecs::audio::AudioCodecParameters;
use symphonia::core::errors::Error;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::core::packet::Packet;
use symphonia::core::units::TimeBase;

use super::codec::packet_seconds;
use super::error::RecordingError;
use super::time::MAX_DURATION;

/// A file may have this many seconds less than it says, as encoders round and pad.
const SLACK: f64 = 0.5;
/// A WAV file that was written to a pipe claims about 2 or 4 GiB, since its size was not known.
const UNKNOWN_WAV_BYTES: f64 = 0x7f00_0000 as f64;

pub(super) struct Packets {
    reader: Box<dyn FormatReader>,
    track: Track,
    pub(super) parameters: AudioCodecParameters,
    /// The seconds in a tick of the packets' clock.
    tick: f64,
    /// What is added to a packet's time, so that the first is at 0. It is unknown before that.
    offset: Option<f64>,
    end: f64,
    /// The seconds of sound so far, by the codec. Chromium's MP4 understates each fragment's last packet.
    played: f64,
    /// Whether the file ended within a packet.
    pub(super) has_broken_off: bool,
}

/// A packet, and the seconds that it covers. Some formats don't say where it ends.
pub(super) struct Timed {
    pub(super) packet: Packet,
    pub(super) seconds: Range<f64>,
    /// Whether the parameters may have changed with it, as where Ogg files have been joined.
    pub(super) is_first: bool,
}

struct Source(MediaReader, u64);

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

impl MediaSource for Source {
    fn is_seekable(&self) -> bool {
        true
    }

    fn byte_len(&self) -> Option<u64> {
        Some(self.1)
    }
}

impl Packets {
    pub(super) fn open(media: &Media) -> Result<Self, RecordingError> {
        let source = MediaSourceStream::new(
            Box::new(Source(media.reader(), media.size())),
            Default::default(),
        );
        let probe = symphonia::default::get_probe();
        let reader = probe.probe(&Hint::new(), source, Default::default(), Default::default())?;
        let (track, parameters, tick) = sound_track(&*reader)?;
        Ok(Self {
            reader,
            track,
            parameters,
            tick,
            offset: None,
            end: 0.0,
            played: 0.0,
            has_broken_off: false,
        })
    }

    pub(super) fn extension(&self) -> &'static str {
        match self.reader.format_info().short_name {
            "wave" => "wav",
            "isomp4" => "m4a",
            "matroska" => "webm",
            other => other,
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<Timed>, RecordingError> {
        loop {
            match self.reader.next_packet() {
                Ok(Some(packet)) if packet.track_id == self.track.id => {
                    return self.timed(packet).map(Some);
                }
                Ok(Some(_)) => {}
                Ok(None) => return Ok(None),
                Err(Error::ResetRequired) => {
                    (self.track, self.parameters, self.tick) = sound_track(&*self.reader)?;
                    self.offset = None;
                }
                Err(Error::IoError(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.has_broken_off = true;
                    return Ok(None);
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// Reads to the end, and returns the length of the sound if that is about what the file says.
    pub(super) fn measure(mut self, bytes: u64) -> Result<Duration, RecordingError> {
        let (stated, mut count) = (self.stated_seconds(), 0_u64);
        while self.next()?.is_some() {
            count += 1;
        }
        // Matroska's length is that of its longest track, so it counts only if the file breaks off.
        let whole = self.reader.media_info();
        let of_whole =
            whole.duration.zip(whole.time_base).map(|(it, base)| it.get() as f64 * seconds(base));
        let stated =
            stated.or(of_whole.filter(|_| self.has_broken_off && self.extension() == "webm"));
        let is_unknown = |stated: f64| {
            self.extension() == "wav" && stated / self.end * bytes as f64 > UNKNOWN_WAV_BYTES
        };
        let length = |seconds| Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        match stated {
            _ if count == 0 && stated.is_none_or(|it| it < SLACK) => Err(RecordingError::Empty),
            Some(stated)
                if count == 0 || (self.end < 0.995 * stated - SLACK && !is_unknown(stated)) =>
            {
                Err(RecordingError::CutOff { stated: length(stated), found: length(self.end) })
            }
            Some(_) | None => Ok(length(self.end)),
        }
    }

    fn stated_seconds(&self) -> Option<f64> {
        // Without a header for that, the length of these is only guessed from their first frames.
        let is_guess =
            ["mp1", "mp2", "mp3", "aac"].contains(&self.extension()) && self.track.delay.is_none();
        Some(self.track.duration.filter(|_| !is_guess)?.get() as f64 * self.tick)
    }

    fn timed(&mut self, packet: Packet) -> Result<Timed, RecordingError> {
        let (own, is_first) = (packet.pts.get().max(0) as f64 * self.tick, self.offset.is_none());
        let start = own + *self.offset.get_or_insert(self.end - own);
        let ticks = [packet.trim_start, packet.dur, packet.trim_end].map(|it| it.get() as f64);
        let seconds = start..start + ticks.iter().sum::<f64>() * self.tick;
        self.played += packet_seconds(&self.parameters, &packet).unwrap_or(0.0);
        self.end = self.end.max(seconds.end).max(self.played);
        if self.end > MAX_DURATION.as_secs_f64() {
            return Err(RecordingError::TooLong);
        }
        Ok(Timed { packet, seconds, is_first })
    }
}

fn sound_track(
    reader: &dyn FormatReader,
) -> Result<(Track, AudioCodecParameters, f64), RecordingError> {
    let track = reader.default_track(TrackType::Audio).ok_or(RecordingError::Empty)?;
    let parameters = track.codec_params.as_ref().and_then(|it| it.audio());
    let parameters =
        parameters.ok_or_else(|| RecordingError::Unsupported("it is unknown".to_owned()))?;
    let tick = track
        .time_base
        .map(seconds)
        .ok_or_else(|| RecordingError::Damaged("it has no clock".to_owned()))?;
    Ok((track.clone(), parameters.clone(), tick))
}

fn seconds(tick: TimeBase) -> f64 {
    f64::from(tick.numer.get()) / f64::from(tick.denom.get())
}
