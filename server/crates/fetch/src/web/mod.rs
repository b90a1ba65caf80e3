//! Fetching over HTTP, in three layers: the cache, then hosted content's credentials, then the client.

mod client;
mod disk;
mod grants;
mod ion;
mod refusal;
mod terms;

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use farglobe_memory::Claim;

pub use disk::DiskCache;
pub(crate) use grants::Grant;
pub use ion::Ion;
pub(crate) use terms::{Terms, USUAL_LIFETIME};

use crate::range::{Edition, within};
use crate::{Fault, LoadError, Location, Part, Policy, Ranged, Stamp};

pub(crate) struct Web {
    client: client::Client,
    disk: Option<Arc<disk::Disk>>,
    grants: grants::Grants,
    ion: Ion,
    max_inflated_bytes: usize,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    location: Location,
    wanted: Wanted,
}

#[derive(Debug, Clone)]
enum Wanted {
    Whole { accept: &'static str },
    Part(Range<u64>),
}

#[derive(Clone)]
struct Reply {
    answer: Answer,
    terms: Terms,
    bytes: Bytes,
}

#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
enum Answer {
    Whole,
    Nothing,
    /// With no `start`, the range was refused.
    Part {
        start: Option<u64>,
        file_length: u64,
    },
    OnlyWhole,
    Unchanged,
}

impl Web {
    pub(crate) fn new(policy: &Policy) -> std::io::Result<Self> {
        let open = |cache: &DiskCache| {
            disk::Disk::open(cache, policy.max_bytes).map(Arc::new).map_err(crate::naming(&cache.folder))
        };
        Ok(Self {
            client: client::Client::new(policy),
            disk: policy.disk_cache.as_ref().map(open).transpose()?,
            grants: Default::default(),
            ion: policy.ion.clone(),
            max_inflated_bytes: policy.max_inflated_bytes,
        })
    }

    /// No bytes where the source has nothing.
    pub(crate) async fn get(
        &self,
        location: &Location,
        accept: &'static str,
        claim: &Arc<Claim>,
    ) -> Result<(Bytes, Stamp), LoadError> {
        let request = Request { location: location.clone(), wanted: Wanted::Whole { accept } };
        let Reply { terms, bytes, .. } = self.reply_to(&request, claim).await?;
        Ok((bytes, Stamp::remote(request, terms)))
    }

    pub(crate) async fn get_range(
        &self,
        location: &Location,
        range: Range<u64>,
        claim: &Arc<Claim>,
    ) -> Result<(Ranged, Stamp), LoadError> {
        // HTTP has no way to ask for no bytes.
        let mut asked = range.start..range.end.max(range.start.saturating_add(1));
        loop {
            let request = Request { location: location.clone(), wanted: Wanted::Part(asked.clone()) };
            let Reply { answer, terms, mut bytes } = self.reply_to(&request, claim).await?;
            let ranged = match answer {
                Answer::Part { start, file_length } => {
                    let due = within(asked.clone(), file_length);
                    if start.is_none() && !due.is_empty() && due != asked {
                        // Some servers refuse a range that only ends too late.
                        asked = due;
                        continue;
                    }
                    if bytes.len() as u64 != due.end - due.start || start.is_some_and(|start| start != due.start) {
                        self.forget(&request);
                        let cause = "the server sent another range than was asked for";
                        return Err(LoadError::new(Fault::Source, location, cause));
                    }
                    bytes.truncate(range.end.saturating_sub(range.start) as usize);
                    Ranged::Part(Part { bytes, file_length }, Edition::of((file_length, terms.version())))
                }
                Answer::Nothing => Ranged::Nothing,
                _ => Ranged::OnlyWhole,
            };
            return Ok((ranged, Stamp::remote(request, terms)));
        }
    }

    /// New terms, if the source still has what it gave on the `old` ones.
    pub(crate) async fn revalidate(&self, request: &Request, old: &Terms, claim: &Arc<Claim>) -> Option<Terms> {
        let reply = match self.disk {
            Some(_) => self.reply_to(request, claim).await,
            None => self.ask_as_granted(request, Some(old), claim).await,
        };
        reply
            .ok()
            .map(|reply| reply.terms)
            .filter(|terms| (terms.version(), terms.target) == (old.version(), old.target))
    }

    pub(crate) fn forget(&self, request: &Request) {
        self.disk.iter().for_each(|disk| disk.forget(request));
    }

    async fn reply_to(&self, request: &Request, claim: &Arc<Claim>) -> Result<Reply, LoadError> {
        let Some(disk) = &self.disk else { return self.ask_as_granted(request, None, claim).await };
        let kept = match disk.read(request, claim).await {
            Some(kept) if !kept.terms.time_left().is_zero() => return Ok(kept),
            kept => kept.filter(|kept| kept.terms.version().is_some()),
        };
        let reply = self.ask_as_granted(request, kept.as_ref().map(|kept| &kept.terms), claim).await?;
        let reply = match kept.filter(|_| reply.answer == Answer::Unchanged) {
            Some(kept) if reply.terms.time_left().is_zero() && reply.terms.is_worth_keeping() => return Ok(kept),
            Some(kept) => Reply { terms: reply.terms, ..kept },
            None => reply,
        };
        disk.write(request, &reply).await;
        Ok(reply)
    }
}
