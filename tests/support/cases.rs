//! Reads the files in `tests/cases`. A line `// case: NAME` starts each script.

pub struct Case {
    pub name: String,
    pub code: String,
}

pub fn read(file: &str) -> Vec<Case> {
    let folders = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let path =
        folders.map(|folder| folder.join("tests/cases").join(file)).find(|path| path.exists());
    let text = std::fs::read_to_string(path.unwrap()).unwrap();
    let case = |part: &str| {
        let (name, code) = part.split_once('\n').unwrap();
        Case { name: format!("{file}: {}", name.trim()), code: code.trim_end().into() }
    };
    let cases: Vec<Case> = text.split("// case: ").skip(1).map(case).collect();
    assert!(!cases.is_empty());
    cases
}

pub const SANDBOX: [&str; 4] =
    ["sandbox/shapes.ts", "sandbox/language.ts", "sandbox/values.ts", "sandbox/failures.ts"];

impl Case {
    /// How a run differs from what the marks `gives`, `logs`, `warns` and `fails` say.
    pub fn judge(&self, run: standin::Result<standin::Run>) -> Option<String> {
        let texts = |mark| self.marks(mark).into_iter().map(|(_, text)| text).collect::<Vec<_>>();
        let fits = match (&run, self.marks("fails").first()) {
            (Ok(run), None) => {
                let (logs, warnings) = (run.logs().expose().join("\n"), run.warnings().expose());
                let value = run.value().expose().to_string();
                value == texts("gives").concat()
                    && logs == texts("logs").join("\n")
                    && warnings.len() == texts("warns").len()
                    && warnings
                        .iter()
                        .zip(texts("warns"))
                        .all(|(warning, words)| warning.contains(words))
            }
            (Err(error), Some((line, expected))) => {
                let (kind, words) = expected.split_once(' ').unwrap();
                format!("{:?}", error.kind()) == kind
                    && error.message().expose().contains(words)
                    && error
                        .place()
                        .map_or(self.name.contains("no line"), |place| place.line == *line)
            }
            _ => false,
        };
        (!fits).then(|| match run {
            Ok(run) => format!(
                "{}: {} {:?} {:?}",
                self.name,
                run.value().expose(),
                run.logs().expose(),
                run.warnings().expose()
            ),
            Err(error) => format!(
                "{}: {:?} {:?} {}",
                self.name,
                error.kind(),
                error.place(),
                error.message().expose()
            ),
        })
    }

    /// The line and the text of each comment `// MARK: text`.
    pub fn marks(&self, mark: &str) -> Vec<(u32, &str)> {
        let mark = format!("// {mark}: ");
        (1..)
            .zip(self.code.lines())
            .filter_map(|(line, text)| Some((line, text.split_once(&mark)?.1)))
            .collect()
    }
}

#[track_caller]
pub fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failed:\n{}", failures.len(), failures.join("\n"));
}
