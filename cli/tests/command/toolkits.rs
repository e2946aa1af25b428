//! Toolkits from `standin.toml`.

use serde_json::json;

use crate::harness::Folder;

#[test]
fn the_settings_turn_toolkits_on_with_names_and_rules() {
    let folder = Folder::new();
    let settings = "[[source]]\nname = 'work'\nfiles = '.'\ndeny = 'remove'\n[[source]]\ndocs = '.'\nnotes = 'notes.json'";
    folder.file("standin.toml", settings).file("a.md", "# Fees\nA return costs nothing.");
    let run =
        |code: &str, more: &[&str]| folder.piping(code, &[&["run", "-", "--json"], more].concat());
    assert_eq!(
        run("api.notes.set('hit', (await api.docs.search('returns'))[0].section);", &[]).code,
        0
    );
    let write = "await api.work.write('b.txt', api.notes.get('hit'));";
    assert_eq!(
        folder.piping("return api.notes.keys();", &["test", "-", "--json"]).json()["value"],
        json!([])
    );
    assert_eq!(
        (run(write, &[]).code, run(write, &["--yes"]).code, folder.read("b.txt")),
        (3, 0, "Fees".into())
    );
    run("await api.work.remove('b.txt');", &["--yes"]).assert_failed(1, "denied", "a rule");
    folder.file("standin.toml", "[[source]]\nweb = 'tavily'");
    run("1", &[]).assert_failed(2, "config", "api_key");
}
