//! The real TypeScript compiler: as an option, and as the oracle. These need `tsc` in `PATH`.

use std::collections::HashSet;

use standin::{ErrorKind, Sandbox};

use crate::cases::{self, assert_none};
use crate::fixture::ShopApi;
use crate::spec::{random_document, returning};

/// What tsc says of these files, each with the sandbox's declarations.
fn compile(files: &[(String, String)], strict: bool) -> String {
    let folder = tempfile::tempdir().unwrap();
    let options = serde_json::json!({ "strict": strict, "noEmit": true, "target": "esnext", "lib": ["esnext"], "types": [] });
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("tsconfig.json", &format!(r#"{{ "compilerOptions": {options} }}"#));
    write("sandbox.d.ts", include_str!("../../crates/core/src/check/sandbox.d.ts"));
    write("decimal.d.ts", include_str!("../../crates/core/src/check/decimal.d.ts"));
    files.iter().for_each(|(name, text)| write(name, text));
    let output = std::process::Command::new("tsc")
        .args(["--pretty", "false"])
        .current_dir(&folder)
        .output()
        .unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_missing_compiler_is_a_config_error() {
    assert_eq!(Sandbox::new().tsc("./no/such/tsc").unwrap_err().kind(), ErrorKind::Config);
}

#[tokio::test]
#[ignore = "needs tsc"]
async fn it_adds_its_findings_at_the_lines_as_written_in_every_shape() {
    let sandbox = Sandbox::new().tsc("tsc").unwrap();
    let mistake = "const é: (1 extends 1 ? number : never) = 'a';";
    for shape in [
        "// @ts-nocheck\n// @ts-ignore\n$\nreturn 1;",
        "```ts\r\nimport type { Order } from './api';\r\n$\r\nexport {};\r\n```",
        "declare const api: any;\nexport default async function () {\n$\n}",
        "export const one = 1;\nexport async function main() {\n$\n}",
    ] {
        assert_eq!(
            sandbox.check(&ShopApi::spec(), &shape.replace('$', "await api.orders();")).await,
            []
        );
        let found = sandbox.check(&ShopApi::spec(), &shape.replace('$', mistake)).await;
        let found: Vec<_> =
            found.iter().map(|it| (it.place.line, it.place.column, &it.message[..6])).collect();
        assert_eq!(found, [(3, 7, "TS2322")], "{shape}");
    }
}

#[test]
#[ignore = "needs tsc"]
fn every_emitted_declaration_compiles() {
    let random = (0..300).map(|seed| returning(random_document(seed)).typescript());
    let frozen = standin::Spec::from_json(
        &serde_json::from_str(include_str!("../formats/spec-1.json")).unwrap(),
    );
    let own = [
        ShopApi::spec().typescript(),
        frozen.unwrap().typescript(),
        include_str!("../../api-defs/sales.d.ts").into(),
    ];
    let files = random
        .chain(own)
        .enumerate()
        .map(|(index, text)| (format!("api{index}.ts"), text + "export {};"));
    assert_eq!(compile(&files.collect::<Vec<_>>(), true), "");
    assert!(compile(&[("a.ts".into(), "const a: Nope = 1;".into())], true).contains("TS2304"));
}

/// One slip of the kinds that models make: a wrong name, a name from elsewhere, a lost word.
fn mutate(code: &str, rng: &mut fastrand::Rng) -> String {
    let keywords = "as async await break case class const constructor else enum for function get if in interface let new \
        null of private public readonly return static switch this type yield number string";
    let is_word = |c: char| c.is_ascii_alphabetic();
    let starts =
        code.char_indices().filter(|&(at, c)| is_word(c) && !code[..at].ends_with(is_word));
    let words: Vec<(usize, &str)> =
        starts.map(|(at, _)| (at, code[at..].split(|c| !is_word(c)).next().unwrap())).collect();
    let is_name = |word: &str| !keywords.split(' ').any(|keyword| keyword == word);
    let fields: Vec<&str> = words
        .iter()
        .filter(|(at, word)| code[..*at].ends_with('.') && is_name(word))
        .map(|it| it.1)
        .collect();
    loop {
        let (at, word) = words[rng.usize(..words.len())];
        let new = match word {
            "await" => String::new(),
            "let" => "const".into(),
            _ if !is_name(word)
                || word.starts_with(char::is_uppercase)
                    && !code[at + word.len()..].starts_with('.') =>
            {
                continue;
            }
            _ if code[..at].ends_with('.') && rng.bool() => {
                fields[rng.usize(..fields.len())].into()
            }
            _ => format!("{word}s"),
        };
        return format!("{}{new}{}", &code[..at], &code[at + word.len()..]);
    }
}

#[tokio::test]
#[ignore = "needs tsc"]
async fn it_agrees_with_tsc_on_mutated_scripts() {
    let (originals, mut rng) = (cases::read("check/typed.ts"), fastrand::Rng::with_seed(1));
    let mut scripts: indexmap::IndexSet<String> =
        originals.iter().map(|case| case.code.clone()).collect();
    scripts
        .extend((0..1500).map(|index| mutate(&originals[index % originals.len()].code, &mut rng)));
    let wrap = |(index, code)| {
        (format!("s{index}.ts"), format!("export async function script() {{ {code}\n}}"))
    };
    let files: Vec<_> = scripts
        .iter()
        .enumerate()
        .map(wrap)
        .chain([("api.d.ts".into(), ShopApi::spec().typescript())])
        .collect();
    let output = compile(&files, false);
    let refused: HashSet<usize> = output
        .lines()
        .filter_map(|line| line.strip_prefix('s')?.split_once('.')?.0.parse().ok())
        .collect();
    assert!((0..originals.len()).all(|index| !refused.contains(&index)), "{output:.2000}");

    let (mut found, mut alarms) = (0, Vec::new());
    for (index, code) in scripts.iter().enumerate() {
        let error =
            Sandbox::new().check(&ShopApi::spec(), code).await.into_iter().find(|it| it.is_error());
        match (error, refused.contains(&index)) {
            (Some(_), true) => found += 1,
            (Some(error), false) => alarms.push(format!("{error}\n{code}")),
            (None, true) => println!(
                "missed: {}",
                output.lines().find(|line| line.starts_with(&format!("s{index}."))).unwrap()
            ),
            (None, false) => {}
        }
    }
    let (all, wrong) = (scripts.len(), refused.len());
    println!(
        "{all} scripts; tsc refuses {wrong}, of which {found} are found; {} others are refused",
        alarms.len()
    );
    // tsc lets a misspelt key through where it is quoted, or is an extra field of a mapped object.
    assert!(alarms.len() * 100 <= all);
    alarms.retain(|alarm| !alarm.contains("s`; did you mean"));
    assert_none(&alarms);
    assert!(found * 100 >= wrong * 90);
}
