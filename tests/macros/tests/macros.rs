//! The macros, from a crate that depends on nothing but `standin`.

use standin::{ApiError, ErrorKind, Live, Runner, Script};

#[standin::data]
#[serde(rename_all = "camelCase")]
struct Line {
    #[validate(length(min = 3))]
    item_code: String,
    #[serde(default = "one")]
    #[validate(range(max = 10), custom(function = "not_seven"))]
    quantity: u32,
}

fn one() -> u32 {
    1
}

fn not_seven(quantity: u32) -> Result<(), standin::validator::ValidationError> {
    if quantity == 7 { Err(standin::validator::ValidationError::new("unlucky")) } else { Ok(()) }
}

#[standin::api]
trait Till {
    #[read]
    fn total(&self, lines: &[Line], extra: Option<Line>) -> u32 {
        lines.iter().chain(&extra).map(|line| line.quantity).sum()
    }

    #[read]
    async fn greet(
        &self,
        #[validate(length(max = 5))] first_name: &str,
        r#type: Option<u8>,
    ) -> Result<String, ApiError> {
        Ok(format!("{first_name} {type:?}", type = r#type))
    }

    #[read]
    fn parse(&self, text: String) -> std::io::Result<u8> {
        text.parse().map_err(std::io::Error::other)
    }
}

struct Defaults;

impl Till for Defaults {}

async fn run(code: &str) -> Result<String, (ErrorKind, String)> {
    match Runner::new(Live::new(TillApi, Defaults)).run(&Script::new(code)).await {
        Ok(run) => Ok(run.value().expose().to_string()),
        Err(error) => Err((error.kind(), error.message().expose().to_owned())),
    }
}

#[tokio::test]
async fn borrowed_optional_and_defaulted_arguments_arrive() {
    let total = "api.total([{ itemCode: 'abc' }, { itemCode: 'def', quantity: 4 }])";
    assert_eq!(run(total).await.unwrap(), "5");
    assert_eq!(run("api.greet('Ada')").await.unwrap(), r#""Ada None""#);
    assert_eq!(run("api.greet('Ada', 3)").await.unwrap(), r#""Ada Some(3)""#);
}

#[tokio::test]
async fn rules_hold_on_arguments_and_inside_their_types() {
    for (code, words) in [
        ("api.greet('Augusta')", "firstName"),
        ("api.total([{ itemCode: 'a' }])", "lines[0].itemCode"),
        (
            "api.total([{ itemCode: 'abc', quantity: 7 }])",
            "lines[0].quantity: breaks the rule `unlucky`",
        ),
        (
            "api.total([], { itemCode: 'abc', quantity: 7 })",
            "extra.quantity: breaks the rule `unlucky`",
        ),
    ] {
        let (kind, message) = run(code).await.unwrap_err();
        assert_eq!(kind, ErrorKind::Argument);
        assert!(message.contains(words), "{message}");
    }
}

#[tokio::test]
async fn any_error_converts_and_keeps_its_text_from_the_script() {
    let caught =
        run("try { api.parse('x') } catch (error) { return error.code + error.message }").await;
    assert_eq!(caught.unwrap(), r#""internalthe method failed""#);
    assert!(run("api.parse('x')").await.unwrap_err().1.contains("invalid digit"));
}

#[test]
fn misuse_says_what_to_do() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}

#[test]
#[ignore = "the compiler's own words are those of Rust 1.95"]
fn a_wrong_type_says_what_to_add() {
    trybuild::TestCases::new().compile_fail("tests/ui/compiler/*.rs");
}
