//! Parts of files, from every kind of source.

use std::ops::Range;

use farglobe_fetch::Part;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::*;

const DIGITS: &str = "0123456789";

#[derive(Clone, PartialEq, Eq, Hash)]
struct PartOf(Location, Range<u64>);

impl Recipe for PartOf {
    type Output = Option<Part>;
    async fn load(&self, loader: &Loader) -> Result<Option<Part>> {
        loader.fetch_range(&self.0, self.1.clone()).await
    }
    fn byte_size(_: &Option<Part>) -> usize {
        0
    }
}

async fn part(demand: &mut Demand, url: &str, range: Range<u64>) -> Result<Option<(String, u64)>> {
    let part = load(demand, &PartOf(demand.base().join(url)?, range)).await?;
    Ok((*part).as_ref().map(|part| (String::from_utf8_lossy(&part.bytes).into(), part.file_length)))
}

/// Serves `file` in the manner that the path names, and counts the requests.
async fn serve(file: Arc<Mutex<&'static str>>) -> (String, Arc<AtomicUsize>) {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (base, count) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<AtomicUsize>::default());
    let counted = count.clone();
    tokio::spawn(async move {
        loop {
            let (mut stream, mut request) = (BufReader::new(listener.accept().await.unwrap().0), String::new());
            while stream.read_line(&mut request).await.unwrap() > 2 {}
            counted.fetch_add(1, SeqCst);
            let (file, manner) = (*file.lock(), request.split(' ').nth(1).unwrap());
            let range = request.lines().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
            let range = range.map(|(first, last)| (first.parse::<usize>().unwrap(), last.parse::<usize>().unwrap()));
            let (length, mut headers) = (file.len(), format!("etag: \"{file}\""));
            let (status, body) = match (manner, range) {
                ("/absent", _) => (404, ""),
                ("/ignoring", _) | (_, None) => (200, file),
                (_, Some((first, last))) if first >= length || manner == "/strict" && last >= length => {
                    headers += &format!("\r\ncontent-range: bytes */{length}");
                    (416, "")
                }
                (_, Some((first, last))) => {
                    let (first, last) = (if manner == "/wrong" { 0 } else { first }, last.min(length - 1));
                    headers += &format!("\r\ncontent-range: bytes {first}-{last}/{length}");
                    match manner {
                        "/encoding" => (206, (headers += "\r\ncontent-encoding: gzip", "packed").1),
                        _ => (206, &file[first..=last]),
                    }
                }
            };
            let head = format!("HTTP/1.1 {status} \r\nconnection: close\r\ncontent-length: {}", body.len());
            let _ = stream.write_all(format!("{head}\r\n{headers}\r\n\r\n{body}").as_bytes()).await;
        }
    });
    (base, count)
}

#[tokio::test]
async fn every_source_gives_the_same_parts() {
    let (folder, (base, requests)) = (tempfile::tempdir().unwrap(), serve(Arc::new(DIGITS.into())).await);
    std::fs::write(folder.path().join("file"), DIGITS).unwrap();
    let sources = vec![format!("named={base}/plain").parse().unwrap()];
    let policy = Policy { assets: Some(folder.path().into()), allows_private: true, sources, ..Policy::default() };
    let store = store_with(policy, MIB);
    let (uploads, mut demand) = (UploadFolder::new(store.clone()), Demand::new(store));
    uploads.set("file", Some(DIGITS.into()));
    demand.follow_uploads(Some((uploads.id(), 0)));
    let remote = ["plain", "strict", "encoding", "ignoring"].map(|manner| format!("{base}/{manner}"));
    for url in ["file", "upload://file", "data:,0123456789", "source://named"]
        .into_iter()
        .chain(remote.iter().map(|url| &**url))
    {
        requests.store(0, SeqCst);
        for (range, expected) in [(2..5, "234"), (8..99, "89"), (10..11, ""), (3..3, "")] {
            assert_eq!(part(&mut demand, url, range).await.unwrap(), Some((expected.into(), 10)), "{url}");
        }
    }
    assert_eq!(requests.load(SeqCst), 2, "a server that ignores ranges is asked for the whole file once");
    for url in ["absent", "upload://absent", &format!("{base}/absent")] {
        assert_eq!(part(&mut demand, url, 0..4).await.unwrap(), None);
    }
    assert!(part(&mut demand, &format!("{base}/wrong"), 2..5).await.unwrap_err().message.contains("another range"));
}

#[tokio::test]
async fn a_request_never_mixes_two_versions_of_a_file() {
    let file = Arc::new(Mutex::new(DIGITS));
    let (url, folder) = (serve(file.clone()).await.0, tempfile::tempdir().unwrap());
    let store =
        store_with(Policy { assets: Some(folder.path().into()), allows_private: true, ..Policy::default() }, MIB);
    for url in [&url, "file"] {
        let write = async |text| {
            *file.lock() = text;
            std::fs::write(folder.path().join("file"), text).unwrap();
            tokio::time::sleep(std::time::Duration::from_millis(40)).await;
        };
        write(DIGITS).await;
        let mut early = Demand::new(store.clone());
        part(&mut early, url, 0..2).await.unwrap();
        let claim = Arc::new(store.limits.ledger.claim());
        let late = Loader { store: store.clone(), since: Instant::now(), notes: Mutex::default(), claim };
        late.fetch_range(&Location::parse(url).unwrap(), 0..2).await.unwrap();
        write("abcdefghij").await;
        assert_eq!(part(&mut early, url, 2..4).await.unwrap().unwrap().0, "cd");
        assert_eq!(part(&mut early, url, 0..2).await.unwrap().unwrap().0, "ab", "what it held is read again");
        let late = late.fetch_range(&Location::parse(url).unwrap(), 4..6).await;
        assert!(late.unwrap_err().message.contains("changed while"), "{url}");
    }
}
