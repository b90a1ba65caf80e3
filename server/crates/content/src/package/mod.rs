//! Many files in one: `.3tz` and `.zip`, which are ZIP, and `.3dtiles`, which is SQLite.

mod remote;
mod route;
mod sqlite;
mod zip;

use std::io::Read;
use std::sync::Arc;

use farglobe_fetch::{Body, LoadError, Location, Part, Ranged};
use farglobe_memory::Claim;

use remote::Windows;
pub(crate) use route::fetch;
use sqlite::Database;
use zip::Zip;

use crate::sqlite::{Cause, MAGIC as SQLITE_MAGIC, Stored};
use crate::{Loader, Recipe, Result};

/// What a URL that ends at a package means.
const ROOT_FILE: &str = "tileset.json";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct OpenPackage(Location);

pub(crate) struct Package {
    location: Location,
    format: Format,
    /// For one that is read in parts.
    windows: Option<Arc<Windows>>,
    byte_size: usize,
}

enum Format {
    Zip(Zip),
    Sqlite(Database),
}

/// What reading one entry may take.
struct Room<'a> {
    most: usize,
    entry: &'a Claim,
    scratch: &'a Claim,
}

impl Room<'_> {
    fn claim_entry(&self, size: u64) -> std::result::Result<usize, Cause> {
        if size > self.most as u64 {
            return Err(format!("is larger than {} MiB (--max-inflated-mb)", self.most >> 20).into());
        }
        self.entry.grow(size as usize)?;
        Ok(size as usize)
    }
}

fn no_package(location: &Location, cause: &str) -> LoadError {
    LoadError { found_nothing: true, ..LoadError::content(location, cause) }
}

impl Recipe for OpenPackage {
    type Output = Package;

    async fn load(&self, loader: &Loader) -> Result<Package> {
        let (location, claim, most) = (self.0.clone(), loader.claim.clone(), loader.max_inflated_bytes());
        if location.package().is_none()
            && let Some(asset) = loader.open_asset(&location).await?
        {
            return loader.compute(move || Package::open(location, Stored::InPlace(asset), 0, most, &claim)).await;
        }
        let head = match location.is_remote() && !location.may_be_packed() {
            true => loader.fetch_range_plain(&location, 0..remote::END_BYTES).await?,
            false => Ranged::OnlyWhole,
        };
        let body = match head {
            Ranged::Nothing => None,
            Ranged::Part(Part { bytes, file_length }, _) if file_length <= remote::END_BYTES => {
                Body::unless_empty(location.clone(), bytes.into(), most)
            }
            Ranged::Part(Part { bytes, file_length }, _) if bytes.starts_with(zip::MAGIC) => {
                return remote::open(loader, &location, file_length).await;
            }
            _ => route::fetch_whole(loader, &location).await?,
        };
        let body = body.ok_or_else(|| no_package(&location, "not found, or empty"))?;
        // An upload's session has claimed its bytes already.
        let is_upload = body.location().is_upload() && body.location().package().is_none();
        let claimed = if is_upload { body.stored_len() } else { 0 };
        let open = move || {
            let bytes = body.into_bytes(&claim)?;
            let own_bytes = if bytes.len() == claimed { 0 } else { bytes.len() };
            Package::open(location, Stored::Whole(bytes), own_bytes, most, &claim)
        };
        loader.compute(open).await
    }

    fn byte_size(package: &Package) -> usize {
        package.byte_size
    }
}

impl Package {
    fn open(location: Location, stored: Stored, own_bytes: usize, max_entry: usize, claim: &Claim) -> Result<Self> {
        let (mut head, wanted) = (Vec::new(), SQLITE_MAGIC.len() as u64);
        match &stored {
            Stored::InPlace(asset) => (&asset.file).take(wanted).read_to_end(&mut head),
            Stored::Whole(bytes) => bytes.take(wanted).read_to_end(&mut head),
        }
        .map_err(|error| LoadError::content(&location, error))?;
        let (byte_size, format) = if head.starts_with(zip::MAGIC) {
            let zip = Zip::of(stored, claim)
                .map_err(|cause| LoadError::content(&location, format!("cannot be read as ZIP: {cause}")))?;
            (own_bytes + zip.index_size(), Format::Zip(zip))
        } else if head == SQLITE_MAGIC {
            let database = Database::open(stored, max_entry, claim)
                .map_err(|cause| LoadError::content(&location, format!("cannot be read as SQLite: {cause}")))?;
            (database.0.byte_size, Format::Sqlite(database))
        } else {
            return Err(no_package(&location, "is no package: it is neither ZIP nor SQLite"));
        };
        Ok(Self { location, format, windows: None, byte_size })
    }

    /// An empty `path` means the root file.
    async fn read(self: Arc<Self>, loader: &Loader, path: &str) -> Result<Option<Body>> {
        let path = match &self.format {
            Format::Zip(zip) if path.is_empty() => zip.root_file(),
            Format::Zip(zip) => zip.full_path(path),
            Format::Sqlite(_) if path.is_empty() => ROOT_FILE.into(),
            Format::Sqlite(_) => path.into(),
        };
        let (claim, most) = (loader.claim.clone(), loader.max_inflated_bytes());
        let window = match (&self.windows, &self.format) {
            (Some(windows), Format::Zip(zip)) if let Some(place) = zip.place_of(&path, most) => {
                Some(windows.fetch_entry(loader, &self.location, place).await?)
            }
            _ => None,
        };
        let read = move |scratch: &Claim| {
            let _open_meanwhile = window;
            let (room, location) = (Room { most, entry: &claim, scratch }, self.location.entry(&path));
            let bytes = match &self.format {
                Format::Zip(zip) => zip.read(&path, &room),
                Format::Sqlite(database) => database.read(&path, &room),
            };
            let bytes = bytes.map_err(|cause| LoadError::content(&location, cause))?;
            Ok(Body::unless_empty(location, bytes, most))
        };
        loader.compute_with_scratch(read).await
    }
}
