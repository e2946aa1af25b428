//! Files that hold what the code gives. `UPDATE_SNAPSHOTS=1 cargo test` writes them anew.

use std::path::Path;

pub fn assert_file(path: &str, actual: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(&path, actual).unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
    assert!(
        stored == actual,
        "{} is stale; run `UPDATE_SNAPSHOTS=1 cargo test`. Now:\n{actual}",
        path.display()
    );
}
