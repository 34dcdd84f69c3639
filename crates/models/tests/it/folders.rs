//! Models in a folder of the user's.

use std::fs;

use nearside_models::{Bundle, Source, Store};
use tempfile::TempDir;

#[tokio::test]
async fn a_folder_is_used_in_place() {
    let (folder, cache) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let dir = folder.path().canonicalize().unwrap();
    let store = Store::at(cache.path());
    let bundle =
        Bundle::new(Source::folder(&dir)).optional("absent.json").safetensors("model.safetensors");
    let missing = |name| format!("{name} was not found in {}", dir.display());
    assert_eq!(store.find(&bundle).unwrap_err().to_string(), missing("model.safetensors"));

    let index = "\u{feff}{\r\n\"weight_map\": {\"a\": \"é.safetensors\"}}";
    fs::write(dir.join("model.safetensors.index.json"), index).unwrap();
    assert_eq!(
        store.fetch(&bundle, |_| ()).await.unwrap_err().to_string(),
        missing("é.safetensors")
    );

    fs::write(dir.join("é.safetensors"), "weights").unwrap();
    assert_eq!(store.plan(&bundle).await.unwrap(), None);
    let files = store.fetch(&bundle, |_| ()).await.unwrap();
    assert_eq!(files.shards("model.safetensors"), [dir.join("é.safetensors")]);
    assert_eq!(files.get("absent.json"), None);
    assert_eq!(
        (fs::read_dir(&dir).unwrap().count(), fs::read_dir(cache.path()).unwrap().count()),
        (2, 0)
    );
}

#[test]
fn a_missing_folder_is_named() {
    let cache = TempDir::new().unwrap();
    let bundle = Bundle::new(Source::folder(cache.path().join("nowhere"))).file("config.json");
    let error = Store::at(cache.path()).find(&bundle).unwrap_err();
    assert!(error.to_string().ends_with("nowhere does not exist"), "{error}");
}
