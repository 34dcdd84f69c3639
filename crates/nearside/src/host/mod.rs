//! The services that an application gives an engine: the traits, and ready implementations.

mod folders;
#[cfg(feature = "keyring")]
mod keychain;
mod keys;
mod spans;
mod transfer_file;

#[cfg(feature = "playback")]
pub use nearside_audio::Speaker;
pub use nearside_engine::host::{
    AudioOutput, Connectivity, Credentials, Destinations, HostError, Playback, Secret,
    TelemetrySink, TransferLog,
};

pub use self::folders::Folders;
pub use self::keys::{Key, Keys};
pub use self::spans::TracingSink;
pub use self::transfer_file::TransferFile;
