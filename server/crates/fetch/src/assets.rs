//! Reading from the assets folder.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use farglobe_memory::Claim;

use crate::range::{Edition, within};
use crate::{LoadError, Location, Part, Ranged, Stamp, is_package_name};

/// A file under the assets folder, to be read in place.
pub struct AssetFile {
    pub file: File,
    pub length: u64,
    /// With no link in it, for what can only open a path. That must refuse to follow any.
    pub path: PathBuf,
}

impl AssetFile {
    pub(crate) fn read_range(mut self, range: Range<u64>, claim: &Claim) -> io::Result<Ranged> {
        let Range { start, end } = within(range, self.length);
        claim.grow((end - start) as usize).map_err(io::Error::other)?;
        let mut bytes = vec![0; (end - start) as usize];
        self.file.seek(SeekFrom::Start(start))?;
        self.file.read_exact(&mut bytes)?;
        let edition = Edition::of((self.length, self.file.metadata()?.modified().ok()));
        Ok(Ranged::Part(Part { bytes: bytes.into(), file_length: self.length }, edition))
    }
}

pub(crate) struct Assets {
    /// Refuses every way out, symbolic links included.
    folder: Dir,
    path: PathBuf,
    max_bytes: usize,
}

impl Assets {
    pub(crate) fn open(path: &Path, max_bytes: usize) -> io::Result<Self> {
        Ok(Self {
            folder: Dir::open_ambient_dir(path, cap_std::ambient_authority())?,
            path: path.canonicalize()?,
            max_bytes,
        })
    }

    /// No bytes where there is no such file.
    pub(crate) fn read(&self, location: &Location, path: &str, claim: &Claim) -> (Result<Vec<u8>, LoadError>, Stamp) {
        let stamp = Stamp::file(self.path.join(path));
        let fetched = match self.read_file(path, claim) {
            Ok(bytes) => Ok(bytes),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                Err(LoadError::too_large(location, self.max_bytes))
            }
            Err(error) => Err(LoadError {
                found_nothing: error.kind() == ErrorKind::IsADirectory,
                ..LoadError::content(location, error)
            }),
        };
        (fetched, stamp)
    }

    fn read_file(&self, path: &str, claim: &Claim) -> io::Result<Vec<u8>> {
        // Look before opening: opening a pipe would block for ever.
        let metadata = self.folder.metadata(path)?;
        if !metadata.is_file() {
            let kind = if metadata.is_dir() { ErrorKind::IsADirectory } else { ErrorKind::Other };
            return Err(io::Error::new(kind, "is not a file"));
        }
        if metadata.len() > self.max_bytes as u64 {
            return Err(ErrorKind::FileTooLarge.into());
        }
        claim.grow(metadata.len() as usize).map_err(io::Error::other)?;
        let mut bytes = Vec::with_capacity(metadata.len() as usize);
        self.folder.open(path)?.take(metadata.len()).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// `None` where there is no such file, though there may be a folder.
    pub(crate) fn open_file(&self, location: &Location, path: &str) -> (Result<Option<AssetFile>, LoadError>, Stamp) {
        let stamp = Stamp::file(self.path.join(path));
        let open = || {
            let (file, path) = (self.folder.open(path)?.into_std(), self.path.join(self.folder.canonicalize(path)?));
            Ok(Some(AssetFile { length: file.metadata()?.len(), file, path }))
        };
        let opened = match self.folder.metadata(path) {
            Ok(metadata) if metadata.is_file() => open(),
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Err(error),
            _ => Ok(None),
        };
        (opened.map_err(|error| LoadError::content(location, error)), stamp)
    }

    pub(crate) fn check_folder(&self, location: &Location, path: &str) -> (Result<(), LoadError>, Stamp) {
        let is_package = |above: &Path| is_package_name(&above.to_string_lossy()) && self.folder.is_file(above);
        let found = path.is_empty()
            || self.folder.is_dir(path)
            || Path::new(path.trim_end_matches('/')).ancestors().any(is_package);
        let result = found.then_some(()).ok_or_else(|| LoadError::content(location, "no such folder"));
        (result, Stamp::file(self.path.join(path)))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn links_and_encoded_slashes_cannot_leave_the_folder() {
        let outer = tempfile::tempdir().unwrap();
        let inner = outer.path().join("assets");
        std::fs::create_dir(&inner).unwrap();
        std::fs::write(outer.path().join("secret"), "s").unwrap();
        std::fs::write(inner.join("open"), "o").unwrap();
        std::os::unix::fs::symlink("../secret", inner.join("link")).unwrap();
        let assets = Assets::open(&inner, 99).unwrap();
        let read = |path: &str| assets.read(&Location::parse("x").unwrap(), path, &Claim::unlimited()).0;
        assert_eq!(read("open").unwrap(), b"o");
        assert!(read("absent").unwrap().is_empty());
        for path in ["link", "../secret", outer.path().join("secret").to_str().unwrap()] {
            assert!(read(path).is_err(), "{path}");
        }
    }
}
