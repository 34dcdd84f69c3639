use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Writes a file, so that it has either all of `bytes` or what it had before.
///
/// A link is followed, even to a file that is not there yet. A read-only file is refused. A device, a
/// pipe or an open descriptor such as `/dev/stdout` is added to, not replaced.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    match Target::of(path)? {
        Target::Stream => fs_err::OpenOptions::new().append(true).open(path)?.write_all(bytes),
        Target::File(path, permissions) => {
            let staged = StagedFile::write(path, bytes)?;
            permissions.map_or(Ok(()), |it| fs_err::set_permissions(staged.file.path(), it))?;
            staged.publish()
        }
    }
}

/// Says why [`write_whole`] would refuse the path, before any work is spent on its content.
pub fn check_writable(path: &Path) -> io::Result<()> {
    Target::of(path).map(drop)
}

/// Whether the path is a device, a pipe or an open descriptor, which can only be added to.
pub fn is_stream(path: &Path) -> bool {
    matches!(Target::of(path), Ok(Target::Stream))
}

enum Target {
    Stream,
    /// Where the links lead, with the permissions of the file that is there.
    File(PathBuf, Option<Permissions>),
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        const MAX_LINKS: usize = 40;
        let refuse = |kind, cause: &str| with_path(path, &io::Error::new(kind, cause));
        let mut end = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let folder = end.parent().unwrap_or(&end);
            let folder = folder.canonicalize().map_err(|error| {
                refuse(error.kind(), &format!("the folder {} does not exist", folder.display()))
            })?;
            // Such a link leads on to the file that the shell opened, which may be a log.
            if folder == Path::new("/dev/fd")
                || (folder.starts_with("/proc") && folder.ends_with("fd"))
            {
                return Ok(Self::Stream);
            }
            if let Ok(next) = end.read_link() {
                end = folder.join(next);
                continue;
            }
            return match end.metadata() {
                Err(_) => Ok(Self::File(end, None)),
                Ok(found) if found.is_dir() => {
                    Err(refuse(ErrorKind::IsADirectory, "the path is a folder"))
                }
                Ok(found) if !found.is_file() => Ok(Self::Stream),
                // Replacing a file needs only the right to its folder, so its own is asked for here.
                Ok(found)
                    if found.permissions().readonly()
                        || File::options().append(true).open(&end).is_err() =>
                {
                    Err(refuse(ErrorKind::PermissionDenied, "the file is read-only"))
                }
                Ok(found) => Ok(Self::File(end, Some(found.permissions()))),
            };
        }
        Err(refuse(ErrorKind::InvalidInput, "the path has a loop of symbolic links"))
    }
}

/// A file's content under a temporary name beside it. Dropped unpublished, it is deleted.
pub(crate) struct StagedFile {
    file: NamedTempFile,
    path: PathBuf,
}

impl StagedFile {
    pub(crate) fn write(path: PathBuf, bytes: &[u8]) -> io::Result<Self> {
        #[cfg_attr(not(unix), expect(unused_mut))]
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
        Ok(Self { file: written.map_err(|error| with_path(&path, &error))?, path })
    }

    pub(crate) fn publish(self) -> io::Result<()> {
        self.file
            .persist(&self.path)
            .map(drop)
            .map_err(|failed| with_path(&self.path, &failed.error))
    }
}

fn with_path(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("failed to write `{}`: {error}", path.display()))
}
