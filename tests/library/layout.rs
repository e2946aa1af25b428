//! Which module may use which. Above all, the model's side and the data's side never name each other.

use std::path::{Path, PathBuf};

const BASE: &str = "spec emit script check host sandbox isolate mock";

/// A module, and the others that it may name.
fn allowed(module: &str) -> String {
    match module {
        "spec" | "model" => String::new(),
        "emit" | "host" | "script" => "spec".into(),
        "check" => "spec emit script".into(),
        "sandbox" => "spec script host".into(),
        "isolate" => "spec emit script check host sandbox".into(),
        "mock" => "spec script check host sandbox isolate".into(),
        "author" => format!("{BASE} model"),
        "run" => BASE.into(),
        "cluster" => format!("{BASE} run"),
        "source" => "spec script host run".into(),
        "assistant" => format!("{BASE} model author run source"),
        "toolkit" => format!("{BASE} model author run assistant"),
        "serve" => format!("{BASE} model author run source assistant"),
        other => panic!("give `{other}` its place here and in docs/architecture.md"),
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

#[test]
fn modules_use_only_what_the_layout_allows() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = std::fs::read_to_string(source.join("lib.rs")).unwrap();
    // A name that the root re-exports counts as its module's.
    let home = |name: &str| {
        let exports = root
            .split("pub use ")
            .skip(1)
            .filter_map(|rest| rest.split_once(';')?.0.split_once("::"));
        exports
            .into_iter()
            .find(|(_, names)| words(names).any(|it| it == name))
            .map_or(name, |(module, _)| module)
            .to_owned()
    };
    let mut seen = 0;
    for file in
        files(&source).into_iter().filter(|file| file.extension().is_some_and(|it| it == "rs"))
    {
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        if module.ends_with(".rs") || file.ends_with("tests.rs") {
            continue;
        }
        let text = std::fs::read_to_string(&file).unwrap();
        let code: Vec<&str> =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for path in code.join("\n").split("crate::").skip(1) {
            let group = path.strip_prefix('{').and_then(|rest| rest.split_once('}'));
            let names: Vec<&str> =
                group.map_or(words(path).take(1).collect(), |(names, _)| words(names).collect());
            for used in names
                .into_iter()
                .map(home)
                .filter(|used| used != module && source.join(used).is_dir())
            {
                assert!(
                    words(&allowed(module)).any(|it| it == used),
                    "{} uses `{used}`",
                    file.display()
                );
                seen += 1;
            }
        }
    }
    assert!(seen > 50, "the search finds too little to mean anything");
}
