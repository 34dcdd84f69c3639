use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Writes a file, so that it has either all of `bytes` or what it had before.
///
/// A link is followed. A device or a pipe is written to, not replaced.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match fs_err::metadata(path) {
        Ok(existing) if !existing.is_file() => fs_err::write(path, bytes),
        Ok(existing) => {
            let draft = Draft::write(fs_err::canonicalize(path)?, bytes)?;
            fs_err::set_permissions(draft.file.path(), existing.permissions())?;
            draft.publish()
        }
        Err(_) => Draft::write(path.to_owned(), bytes)?.publish(),
    }
}

/// A file's content under a temporary name beside it. Dropped unpublished, it is deleted.
pub(crate) struct Draft {
    file: NamedTempFile,
    path: PathBuf,
}

impl Draft {
    pub(crate) fn write(path: PathBuf, bytes: &[u8]) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        // Those of any new file, less the umask, rather than the owner-only ones of a temporary file.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let written =
            builder.tempfile_in(path.parent().unwrap_or(Path::new("."))).and_then(|mut file| {
                file.write_all(bytes)?;
                file.as_file().sync_all()?;
                Ok(file)
            });
        Ok(Self { file: written.map_err(|error| naming(&path, &error))?, path })
    }

    pub(crate) fn publish(self) -> io::Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|failed| naming(&self.path, &failed.error))
    }
}

fn naming(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("failed to write `{}`: {error}", path.display()))
}
