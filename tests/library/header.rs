//! A saved script's header, as people edit it, and how closely its examples are held.

use standin::{ErrorKind, Mock, Script, Spec};

const HEADING: &str = "// standin script, format 1\n";
const INPUT: &str = "// input: {\"type\":\"number\"}\n";
const EXAMPLE: &str = "// example: {\"input\":2,\"output\":5}\n";
const CODE: &str = "\nreturn input * 2;\n";

async fn failing_lines(text: &str) -> Vec<u32> {
    let found = Mock::generated(Spec::default()).verify(&Script::parse(text).unwrap()).await;
    found.iter().map(|it| it.place.line).collect()
}

#[tokio::test]
async fn no_comment_or_blank_line_switches_an_example_off_and_saving_keeps_the_comments() {
    let asides = [
        "// reviewed in March\n",
        "//\n",
        "\n",
        "  // Note: see below\n",
        "/* old\n   rule */\n",
        "/// three\n",
        "/** a */ // b\n",
        "// Takes {\"input\": 1} and gives {\"output\": 2}\n",
        "// // example: {\"input\":1,\"output\":1}\n",
    ];
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..60 {
        let mut aside = || {
            (0..random.usize(..3)).map(|_| asides[random.usize(..asides.len())]).collect::<String>()
        };
        let head = [aside(), HEADING.into(), aside(), INPUT.into(), aside()].concat();
        let text = format!("{head}{EXAMPLE}{CODE}");
        let line = head.lines().count() as u32 + 1;
        assert_eq!(failing_lines(&text).await, [line], "{text}");
        assert_eq!(
            failing_lines(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).await,
            [line],
            "{text}"
        );
        let without_blanks =
            |text: &str| text.lines().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
        assert_eq!(
            without_blanks(&Script::parse(&text).unwrap().to_string()),
            without_blanks(&text)
        );
    }
}

#[test]
fn a_damaged_line_is_an_error_at_that_line() {
    for line in [
        r#"// exmaple: {"input":2,"output":5}"#,
        r#"// Example: {"input":2,"output":5}"#,
        r#"// example {"input":2,"output":5}"#,
        r#"// example: {"input":2,"#,
        r#"// example: {"input":2,"outptu":5}"#,
        r#"// {"input":2,"output":5}"#,
        r#"// ouput: {"type":"number"}"#,
        "// use: plan(): Plan #0123abcd",
        "// uses: plan",
        "// reads: plan {",
    ] {
        let error = Script::parse(&format!("{HEADING}{INPUT}{line}\n{CODE}")).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Source && error.to_string().contains("line 3"),
            "{line}: {error}"
        );
    }
}

#[tokio::test]
async fn an_example_outside_the_header_is_warned_of() {
    for text in [
        format!("//\n\n{EXAMPLE}\nreturn 1;"),
        format!("{HEADING}\n// example: {{\"input\":2,\nreturn 1;"),
    ] {
        let found = Mock::generated(Spec::default()).verify(&Script::parse(&text).unwrap()).await;
        assert!(
            found[0].place.line == 3
                && !found[0].is_error()
                && found[0].message.contains("not run"),
            "{text}"
        );
    }
}

#[tokio::test]
async fn a_shebang_stays_on_the_first_line() {
    let script = Script::parse("#!/usr/bin/env -S standin run\nreturn 1;").unwrap();
    let accepted = standin::Sandbox::new().accept_types(&Spec::default(), &script).await.unwrap();
    assert!(accepted.to_string().starts_with("#!") && accepted.code() == "return 1;\n");
    assert!(failing_lines(&accepted.to_string()).await.is_empty());
}

#[test]
fn the_codes_own_first_comments_are_no_entries() {
    let code = "// input: the claim\n// example: 2 gives 4\n/* a */ return 4;\n";
    let script = Script::parse(&format!("{HEADING}\n{code}")).unwrap();
    assert_eq!((script.code(), script.input()), (code, None));
    assert_eq!(Script::parse(code).unwrap().code(), code);
    let script =
        Script::parse(&format!("{HEADING}\n// input: a number\n{EXAMPLE}return 4;")).unwrap();
    assert_eq!((script.examples().len(), script.input()), (1, None));
}

#[tokio::test]
async fn an_example_allows_for_binary_noise_and_nothing_else() {
    for (code, output, passes) in [
        ("0.1 + 0.2", "0.3", true),
        ("0.1 + 0.2 - 0.3", "0", true),
        ("25000.02 - 25000", "0.02", true),
        ("Array(1000).fill(1234.56).reduce((a, b) => a + b)", "1234560", true),
        ("25000", "25000.02", false),
        ("25000000000.01", "25000000000", false),
        ("100 / 3", "33.3333", false),
        ("2e-10", "1e-10", false),
    ] {
        let text = format!("{HEADING}// example: {{\"output\":{output}}}\n\nreturn {code};");
        assert_eq!(failing_lines(&text).await.is_empty(), passes, "{code}");
    }
}

#[test]
fn a_scripts_hash_is_the_sha_256_of_its_text() {
    assert_eq!(
        Script::new("abc").hash(),
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
    );
}
