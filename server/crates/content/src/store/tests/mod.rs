mod ranges;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use farglobe_fetch::{Fault, Location, Policy};

use super::*;

const MIB: usize = 1 << 20;

/// A megabyte that counts its loads.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Counted(u32, Same<AtomicUsize>);

impl Recipe for Counted {
    type Output = ();
    async fn load(&self, _: &Loader) -> Result<()> {
        self.1.fetch_add(1, SeqCst);
        tokio::task::yield_now().await;
        Ok(())
    }
    fn byte_size((): &()) -> usize {
        MIB
    }
}

/// Never ends; its flag is dropped when it is cancelled.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Endless(Same<Mutex<Option<tokio::sync::oneshot::Sender<()>>>>);

impl Recipe for Endless {
    type Output = ();
    async fn load(&self, _: &Loader) -> Result<()> {
        let _flag = self.0.lock().take();
        std::future::pending().await
    }
    fn byte_size((): &()) -> usize {
        0
    }
}

/// A file's bytes, by way of `depth` other recipes.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Derived {
    depth: u32,
}

impl Recipe for Derived {
    type Output = bytes::Bytes;
    async fn load(&self, loader: &Loader) -> Result<bytes::Bytes> {
        match self.depth.checked_sub(1) {
            Some(depth) => Ok((*loader.need(Self { depth }).await?).clone()),
            None => loader.fetch_required(&Location::parse("file")?).await?.into_bytes(&loader.claim),
        }
    }
    fn byte_size(bytes: &bytes::Bytes) -> usize {
        bytes.len()
    }
}

fn store_with(policy: Policy, cache_bytes: usize) -> Arc<Store> {
    Store::new(
        Fetcher::new(policy).unwrap(),
        StoreLimits { ledger: Ledger::new(1 << 30), cache_bytes, max_vertices: 9 },
    )
}

fn pass<R: Recipe>(demand: &mut Demand, recipe: &R) -> Slot<R::Output> {
    demand.begin_pass();
    let slot = demand.get(recipe, 0.0);
    demand.end_pass();
    slot
}

async fn load<R: Recipe>(demand: &mut Demand, recipe: &R) -> Result<Arc<R::Output>> {
    loop {
        match pass(demand, recipe) {
            Slot::Ready(content) => return Ok(content),
            Slot::Failed(error) => return Err(error),
            Slot::Pending => demand.arrival().await,
        }
    }
}

fn store(budget: usize) -> Arc<Store> {
    store_with(Policy::default(), budget)
}

#[tokio::test]
async fn views_share_one_load() {
    let (store, recipe) = (store(10 * MIB), Counted(0, Same(Arc::default())));
    let [mut a, mut b] = [0; 2].map(|_| Demand::new(store.clone()));
    let _ = tokio::join!(load(&mut a, &recipe), load(&mut b, &recipe));
    assert!(matches!(pass(&mut Demand::new(store), &recipe), Slot::Ready(_)));
    assert_eq!(recipe.1.load(SeqCst), 1);
}

#[tokio::test]
async fn eviction_keeps_the_budget_and_spares_what_is_held() {
    let (store, loads) = (store(5 * MIB), Same(Arc::<AtomicUsize>::default()));
    let [mut holder, mut traveller] = [0; 2].map(|_| Demand::new(store.clone()));
    load(&mut holder, &Counted(0, loads.clone())).await.unwrap();
    for i in 1..100 {
        load(&mut traveller, &Counted(i, loads.clone())).await.unwrap();
        assert!(store.byte_size() <= 5 * MIB);
    }
    let is_kept = |i| matches!(pass(&mut Demand::new(store.clone()), &Counted(i, loads.clone())), Slot::Ready(_));
    assert!(is_kept(0) && is_kept(98) && !is_kept(1));
}

#[tokio::test]
async fn a_load_is_cancelled_when_its_last_view_leaves() {
    let (flag, mut cancelled) = tokio::sync::oneshot::channel();
    let (store, recipe) = (store(MIB), Endless(Same(Arc::new(Mutex::new(Some(flag))))));
    let [mut a, mut b] = [0; 2].map(|_| Demand::new(store.clone()));
    pass(&mut a, &recipe);
    pass(&mut b, &recipe);
    drop(a);
    tokio::task::yield_now().await;
    assert_eq!(cancelled.try_recv(), Err(tokio::sync::oneshot::error::TryRecvError::Empty));
    b.begin_pass();
    b.end_pass();
    assert!(cancelled.await.is_err());
    assert!(store.shelf.lock().loading.is_empty());
}

#[tokio::test]
async fn the_next_request_sees_a_file_appear_and_change() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_with(Policy { assets: Some(folder.path().into()), ..Policy::default() }, MIB);
    let read = async || load(&mut Demand::new(store.clone()), &Derived { depth: 2 }).await;
    assert!(read().await.is_err());
    for (text, settled) in [("one", false), ("two", true), ("six", true)] {
        std::fs::write(folder.path().join("file"), text).unwrap();
        tokio::time::sleep(std::time::Duration::from_millis(if settled { 40 } else { 0 })).await;
        assert_eq!(*read().await.unwrap(), text);
    }
    assert!(Arc::ptr_eq(&read().await.unwrap(), &read().await.unwrap()), "an unchanged file is not read again");
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Panicking {
    while_decoding: bool,
}

impl Recipe for Panicking {
    type Output = ();
    async fn load(&self, loader: &Loader) -> Result<()> {
        assert!(self.while_decoding, "on purpose");
        loader.compute(|| panic!("on purpose")).await
    }
    fn byte_size((): &()) -> usize {
        0
    }
}

#[tokio::test]
async fn a_panic_fails_its_own_load_alone() {
    let store = store_with(Policy::default(), MIB);
    let claim = Arc::new(store.limits.ledger.claim());
    let loader = Loader { store, since: Instant::now(), notes: Mutex::default(), claim };
    for while_decoding in [false, true].repeat(20) {
        assert_eq!(loader.need(Panicking { while_decoding }).await.unwrap_err().fault, Fault::Internal);
    }
    assert_eq!(loader.compute(|| Ok(7)).await.unwrap(), 7);
}
