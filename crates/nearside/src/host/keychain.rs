//! The operating system's keychain.

use std::sync::Arc;

use keyring_core::CredentialStore;
use nearside_engine::host::HostError;

/// The keychain may wait for a person to unlock it, so it is asked off the async threads.
///
/// It is opened anew each time. The `keyring` crate opens it once, and so would never again try one
/// that was locked or not yet running.
pub(super) async fn read(service: String, account: String) -> Result<String, HostError> {
    let read = move || Ok(open()?.build(&service, &account, None)?.get_password()?);
    tokio::task::spawn_blocking(read).await?
}

fn open() -> Result<Arc<CredentialStore>, HostError> {
    #[cfg(target_os = "macos")]
    return Ok(apple_native_keyring_store::keychain::Store::new()?);
    #[cfg(windows)]
    return Ok(windows_native_keyring_store::Store::new()?);
    #[cfg(all(unix, not(any(target_os = "macos", target_os = "ios", target_os = "android"))))]
    return Ok(zbus_secret_service_keyring_store::Store::new()?);
    #[allow(unreachable_code, reason = "only some platforms get here")]
    Err("Nearside supports no keychain on this platform".into())
}
