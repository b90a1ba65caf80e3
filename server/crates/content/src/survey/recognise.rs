//! Finding what is at a URL.

use farglobe_fetch::{Fault, LoadError, Location, is_package_name};
use farglobe_formats::Signature;
use farglobe_formats::service::{ArcGisService, WmsCapabilities, WmtsCapabilities};

use crate::imagery::service::{Address, explained};
use crate::{Loader, Result};

const FILES_OF_FOLDERS: [&str; 3] = ["tileset.json", "layer.json", "tilemapresource.xml"];

/// Also gives the URL that a scene should name, which for a folder is that of the file in it.
pub(super) async fn recognise(loader: &Loader, base: &Location, url: &str) -> Result<(Signature, String)> {
    if let Some(service) = named_service(url) {
        return Ok((service, url.into()));
    }
    let location = base.join(url)?;
    let error = match of_file(loader, &location).await {
        Ok(signature) => return Ok((signature, url.into())),
        Err(error) if error.fault == Fault::Busy => return Err(error),
        Err(error) => error,
    };
    // A host that is down or failing would only be asked again and again.
    let is_on_ion = url.starts_with("ion://");
    if !error.found_nothing && !is_on_ion {
        return Err(error);
    }
    let (path, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    for name in FILES_OF_FOLDERS {
        let inside = format!("{}/{name}{query}", path.trim_end_matches('/'));
        if let Ok(signature) = of_file(loader, &base.join(&inside)?).await {
            return Ok((signature, if is_on_ion { url.into() } else { inside }));
        }
    }
    let address = Address::new(loader, base, url, "")?;
    if address.is_document() {
        Err(error)
    } else if address.capabilities::<WmsCapabilities>(loader, "WMS", "1.3.0").await.is_ok() {
        Ok((Signature::Wms, url.into()))
    } else if address.capabilities::<WmtsCapabilities>(loader, "WMTS", "1.0.0").await.is_ok() {
        Ok((Signature::Wmts, url.into()))
    } else if address.as_json::<ArcGisService>(loader).await.is_ok() {
        Ok((Signature::ArcGis, url.into()))
    } else {
        Err(error)
    }
}

/// For a URL that says which service it is of, and which may well fail if it is fetched as it stands.
fn named_service(url: &str) -> Option<Signature> {
    let url = url.to_ascii_lowercase();
    let (path, query) = url.split_once('?').filter(|_| url.starts_with("http")).unwrap_or((&url, ""));
    let is_arcgis = path.starts_with("http")
        && ["/mapserver", "/imageserver"].iter().any(|end| path.trim_end_matches('/').ends_with(end));
    match query.split('&').find_map(|pair| pair.strip_prefix("service=")) {
        Some("wms") => Some(Signature::Wms),
        Some("wmts") => Some(Signature::Wmts),
        _ => (is_arcgis && path.contains("/rest/")).then_some(Signature::ArcGis),
    }
}

/// Reads no more of a large file than it must. An error has `found_nothing` if the URL may be a folder or a service.
async fn of_file(loader: &Loader, location: &Location) -> Result<Signature> {
    let lacking = |error: LoadError| LoadError { found_nothing: true, ..error };
    if let Some(head) = loader.fetch_range(location, 0..Signature::HEAD_BYTES as u64).await? {
        match Signature::of_binary(&head.bytes) {
            // What a package is depends on the file at its root.
            Some(Signature::Zip | Signature::Sqlite) if is_package_name(&location.to_string()) => {}
            Some(signature) => return Ok(signature),
            None if Signature::may_be_text(&head.bytes) => {}
            None => {
                let cause =
                    farglobe_formats::service::complaint(&head.bytes).unwrap_or(Signature::unknown().to_string());
                return Err(lacking(LoadError::content(location, cause)));
            }
        }
    }
    let body = loader.fetch(location, "*/*").await?;
    let body = body.ok_or_else(|| lacking(LoadError::content(location, "not found, or empty")))?;
    explained(loader, body, |bytes, _| Signature::of(bytes).ok_or_else(Signature::unknown)).await.map_err(lacking)
}
