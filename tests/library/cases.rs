//! Reads the files in `tests/cases`. A line `// case: NAME` starts each script.

pub struct Case {
    pub name: String,
    pub code: String,
}

pub fn read(file: &str) -> Vec<Case> {
    let text =
        std::fs::read_to_string(format!("{}/tests/cases/{file}", env!("CARGO_MANIFEST_DIR")))
            .unwrap();
    let case = |part: &str| {
        let (name, code) = part.split_once('\n').unwrap();
        Case { name: format!("{file}: {}", name.trim()), code: code.trim_end().into() }
    };
    let cases: Vec<Case> = text.split("// case: ").skip(1).map(case).collect();
    assert!(!cases.is_empty());
    cases
}

impl Case {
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
