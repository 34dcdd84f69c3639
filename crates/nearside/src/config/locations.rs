//! Where configuration files are looked for.

use std::env;
use std::io::ErrorKind;
use std::path::PathBuf;

/// The files of the user and of the machine, in that order. One that can't be told to be absent is
/// among them, so that reading it fails and its floor is not passed over.
pub(super) fn standard_files() -> Vec<PathBuf> {
    let folders = dirs::config_dir().into_iter().chain(machine_folders());
    let files = folders.map(|folder| folder.join("nearside").join("config.toml"));
    let is_absent = |path: &PathBuf| {
        path.symlink_metadata().is_err_and(|error| {
            matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
        })
    };
    files.filter(|path| !is_absent(path)).collect()
}

/// On Unix the environment can add folders, and can't take `/etc` away.
fn machine_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        return vec![env::var_os("PROGRAMDATA").unwrap_or(r"C:\ProgramData".into()).into()];
    }
    let listed = env::var_os("XDG_CONFIG_DIRS").filter(|list| !list.is_empty());
    let listed = listed.unwrap_or("/etc/xdg".into());
    env::split_paths(&listed).filter(|folder| folder.is_absolute()).chain(["/etc".into()]).collect()
}
