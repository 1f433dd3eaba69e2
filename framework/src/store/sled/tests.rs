use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;

use super::*;
use crate::store::conformance::commit;

async fn write(store: &SledStore, id: &str, step: &str, text: &str) -> Result<(), StoreError> {
    store.commit(commit(id, store.load(id).await?, step, text)).await
}

async fn read(store: &SledStore, id: &str, step: &str) -> String {
    serde_json::from_str(store.load(id).await.unwrap().unwrap().states[step].get()).unwrap()
}

fn refusal(folder: &Path) -> String {
    SledStore::open(folder).err().unwrap().to_string()
}

#[tokio::test]
async fn what_was_committed_is_there_after_each_reopening() {
    let folder = tempfile::tempdir().unwrap();
    for round in 0..10 {
        let store = SledStore::open(folder.path()).unwrap();
        assert_eq!(store.log("a", 0, 100).await.unwrap().len(), round);
        write(&store, "a", "Step", &round.to_string()).await.unwrap();
    }
    assert_eq!(read(&SledStore::open(folder.path()).unwrap(), "a", "Step").await, "9");
}

#[tokio::test]
async fn large_values_never_reach_the_files_that_sled_does_not_sync() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    // Shrinking values make sled merge pages, which is when they are at their largest. The last outgrows the cache.
    for size in [300_000, 10, 1_000_000, 200_000, 5, 9_000_000] {
        for id in ["a", "b"] {
            write(&store, id, "Step", &"x".repeat(size)).await.unwrap();
            assert_eq!(read(&store, id, "Step").await.len(), size);
            assert_eq!(fs::read_dir(folder.path().join("sled/blobs")).unwrap().count(), 0);
        }
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn after_a_failed_sync_nothing_is_answered_until_the_store_is_reopened() {
    let folder = tempfile::tempdir().unwrap();
    let mut disk = Disk::open(folder.path()).unwrap();
    // Linux refuses to sync this file.
    disk.files.as_mut().unwrap().data = fs::File::open("/dev/null").unwrap();
    let store = SledStore::start(disk, CACHE_BYTES).unwrap();
    let failure = write(&store, "a", "Step", "").await.unwrap_err().to_string();
    assert!(failure.contains("reopen"), "{failure}");
    assert!(store.load("a").await.is_err() && store.list(None, 1).await.is_err());
    assert!(store.commit(commit("b", None, "Step", "")).await.is_err());
    drop(store);
    write(&SledStore::open(folder.path()).unwrap(), "b", "Step", "").await.unwrap();
}

#[tokio::test]
async fn a_store_that_is_locked_newer_or_damaged_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (format, data) = (folder.path().join("format"), folder.path().join("sled/db"));
    let store = SledStore::open(folder.path()).unwrap();
    write(&store, "a", "Step", "kept").await.unwrap();
    assert!(refusal(folder.path()).contains("in use by another process"));
    drop(store);

    for (file, content, expected) in [
        (&format, b"2\n".to_vec(), "has format 2"),
        (&format, b"junk".to_vec(), "damaged"),
        (&data, b"junk".repeat(5000), "damaged"),
        (&data, Vec::new(), "damaged"),
    ] {
        let original = fs::read(file).unwrap();
        fs::write(file, &content).unwrap();
        let refusal = refusal(folder.path());
        assert!(refusal.contains(expected), "{refusal}");
        assert!(fs::read(file).unwrap() == content, "{refusal}: the file was changed");
        fs::write(file, original).unwrap();
    }
    assert_eq!(read(&SledStore::open(folder.path()).unwrap(), "a", "Step").await, "kept");
    assert!(refusal(&format).contains("cannot be used"));
}

#[tokio::test]
async fn writes_that_sled_cuts_off_are_not_lost_silently() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    for text in ["first", "second", "third"] {
        write(&store, "a", "Step", text).await.unwrap();
    }
    drop(store);
    let data = folder.path().join("sled/db");
    let mut bytes = fs::read(&data).unwrap();
    let second = bytes.windows(6).position(|window| window == b"second").unwrap();
    bytes[second] = b'x';
    fs::write(data, bytes).unwrap();
    assert!(refusal(folder.path()).contains("its last 2 writes are gone"));
    fs::remove_file(folder.path().join("sled/tally")).unwrap();
    assert_eq!(read(&SledStore::open(folder.path()).unwrap(), "a", "Step").await, "first");
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn the_latest_value_is_read_back_whatever_its_size(
        writes in prop::collection::vec((prop::sample::select(&["A", "AB"][..]), 0..3_usize, 0..5_usize), 1..12)
    ) {
        let (store, mut expected) = (SledStore::temporary().unwrap(), BTreeMap::new());
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        for (step, chunks, less) in writes {
            let text = "x".repeat((chunks * layout::CHUNK).saturating_sub(less));
            runtime.block_on(write(&store, "a", step, &text)).unwrap();
            expected.insert(step, text);
            for (step, text) in &expected {
                prop_assert_eq!(&runtime.block_on(read(&store, "a", step)), text);
            }
        }
    }
}
