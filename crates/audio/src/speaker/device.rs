//! Playback on the device itself, through rodio.

use std::num::NonZero;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use nearside_engine::AudioFormat;
use nearside_engine::host::{HostError, Playback};
use rodio::buffer::SamplesBuffer;
use rodio::cpal::traits::{DeviceTrait, HostTrait};
use rodio::cpal::{self, ErrorKind};
use rodio::{DeviceSinkBuilder, MixerDeviceSink, Player};
use tokio::task::spawn_blocking;
use tokio::time::sleep;

const POLL: Duration = Duration::from_millis(10);
/// The device has taken the last samples about this long before they are heard.
const DEVICE_DELAY: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub(super) struct Output(());

impl Output {
    pub(super) async fn check(&self) -> Result<(), HostError> {
        spawn_blocking(|| {
            let device = cpal::default_host().default_output_device();
            device.ok_or("no audio device was found")?.default_output_config()?;
            Ok(())
        })
        .await?
    }

    /// Each utterance opens the device anew, and so follows the system's choice of output.
    pub(super) async fn open(&self, format: AudioFormat) -> Result<Device, HostError> {
        spawn_blocking(move || {
            let failure = Arc::new(OnceLock::new());
            let report = Arc::clone(&failure);
            let mut sink = DeviceSinkBuilder::from_default_device()?
                .with_error_callback(move |error: cpal::Error| {
                    if matches!(
                        error.kind(),
                        ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated
                    ) {
                        report.get_or_init(|| error.to_string());
                    }
                })
                .open_sink_or_fallback()?;
            sink.log_on_drop(false);
            Ok(Device { player: Player::connect_new(sink.mixer()), _sink: sink, format, failure })
        })
        .await?
    }
}

/// An open device. Dropping it closes the device.
pub(super) struct Device {
    player: Player,
    _sink: MixerDeviceSink,
    format: AudioFormat,
    failure: Arc<OnceLock<String>>,
}

impl Device {
    async fn wait_until_queue_is(&self, pieces: usize) -> Result<(), HostError> {
        while self.player.len() > pieces {
            if let Some(failure) = self.failure.get() {
                return Err(format!("the audio device failed: {failure}").into());
            }
            sleep(POLL).await;
        }
        Ok(())
    }
}

#[async_trait]
impl Playback for Device {
    async fn write(&mut self, samples: &[i16]) -> Result<(), HostError> {
        let channels = NonZero::new(self.format.channels()).ok_or("the sound has no channels")?;
        let rate = NonZero::new(self.format.sample_rate()).ok_or("the sound has no sample rate")?;
        self.wait_until_queue_is(1).await?;
        let samples: Vec<_> = samples.iter().map(|&sample| f32::from(sample) / 32_768.0).collect();
        self.player.append(SamplesBuffer::new(channels, rate, samples));
        Ok(())
    }

    async fn finish(&mut self) -> Result<(), HostError> {
        self.wait_until_queue_is(0).await?;
        sleep(DEVICE_DELAY).await;
        Ok(())
    }
}
