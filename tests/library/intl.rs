//! Dates and `Intl` in scripts: what Node gives, or an error that says what is covered.

use std::collections::BTreeMap;
use std::process::Command;

use serde_json::{Value, json};
use standin::{Runner, Sandbox, Script};

use crate::cases::assert_none;
use crate::fixture::{generated, runner};

fn in_zone(zone: &str) -> Runner {
    runner().0.sandbox(Sandbox::new().timezone(zone).unwrap())
}

async fn run(zone: &str, code: &str) -> Value {
    match in_zone(zone).run(&Script::new(code)).await {
        Ok(run) => run.into_value().expose(),
        Err(error) => panic!("{code:.200}: {}", error.message().expose()),
    }
}

/// Each line is an expression, ` => `, and its value as a string. `·` is a no-break space.
async fn assert_values(zone: &str, lines: &str) {
    let mut failures = Vec::new();
    for (code, expected) in lines.trim().lines().map(|line| line.rsplit_once(" => ").unwrap()) {
        let script = format!(
            "const at = new Date('2024-03-05T14:07:09.123Z');\ntry {{ return String({code}); }} catch (error) {{ return String(error); }}"
        );
        let found = run(zone, &script).await;
        let found = found.as_str().unwrap().replace(['\u{a0}', '\u{202f}'], "·");
        if !expected.strip_suffix('…').map_or(found == expected, |it| found.starts_with(it)) {
            failures.push(format!("{} gives {found}, not {expected}", code.trim()));
        }
    }
    assert_none(&failures);
}

#[tokio::test]
async fn numbers_are_written_as_in_node() {
    let lines = r#"
        (1234567.891).toLocaleString() => 1,234,567.891
        (1.005).toLocaleString("en-US", { maximumFractionDigits: 2 }) => 1.01
        (-1234.5).toLocaleString("en", { style: "currency", currency: "USD", currencySign: "accounting" }) => ($1,234.50)
        (1234.5).toLocaleString("de-DE", { style: "currency", currency: "EUR" }) => 1.234,50·€
        (1234.5).toLocaleString("ja-JP", { style: "currency", currency: "JPY" }) => ￥1,235
        (1234.5).toLocaleString("en-GB", { style: "currency", currency: "KWD" }) => KWD·1,234.500
        (2).toLocaleString("fr", { style: "currency", currency: "EUR", currencyDisplay: "name" }) => 2,00 euros
        [1234, 12345].toLocaleString("es-ES") => 1234,12.345
        (12345678).toLocaleString("en-IN") => 1,23,45,678
        new Float64Array([0.5, -0.256]).toLocaleString("fr-FR", { style: "percent", signDisplay: "always" }) => +50·%,-26·%
        (2n ** 64n).toLocaleString() => 18,446,744,073,709,551,616
        [999, 1250, 999999, NaN].map(Intl.NumberFormat("en", { notation: "compact" }).format) => 999,1.3K,1M,NaN
        new Intl.NumberFormat("de").formatToParts(-1000.5).map((part) => part.type) => minusSign,integer,group,integer,decimal,fraction
        new Intl.NumberFormat().resolvedOptions().locale => en-US
    "#;
    assert_values("UTC", lines).await;
}

#[tokio::test]
async fn dates_are_written_as_in_node() {
    let lines = r#"
        at.toLocaleString() => 3/5/2024, 2:07:09 PM
        ["en-GB", "en-CA", "sv-SE", "de", "ja"].map((it) => at.toLocaleDateString(it)) => 05/03/2024,2024-03-05,2024-03-05,5.3.2024,2024/3/5
        at.toLocaleString("default", { month: "long" }) => March
        at.toLocaleDateString("es", { year: "numeric", month: "long" }) => marzo de 2024
        at.toLocaleString("de-DE", { dateStyle: "full", timeStyle: "long", timeZone: "Europe/Berlin" }) => Dienstag, 5. März 2024 um 15:07:09 MEZ
        at.toLocaleTimeString("en-US", { timeZone: "America/New_York", timeZoneName: "short" }) => 9:07:09 AM EST
        at.toLocaleTimeString("en-US", { timeZone: "Asia/Kolkata", timeZoneName: "short", hour12: false }) => 19:37:09 GMT+5:30
        Intl.DateTimeFormat("fr", { weekday: "long" }).format(at) => mardi
        new Date(NaN).toLocaleDateString() => Invalid Date
        at => Tue Mar 05 2024 14:07:09 GMT+0000 (Coordinated Universal Time)
        new Date(-8.64e15).toDateString() => Tue Apr 20 -271821
    "#;
    assert_values("UTC", lines).await;
}

#[tokio::test]
async fn texts_are_ordered_as_in_node() {
    let lines = r#"
        ["bob", "Zoe", "Émile", "amy"].sort((a, b) => a.localeCompare(b)) => amy,bob,Émile,Zoe
        ["de", "sv"].map((it) => "ä".localeCompare("z", it)) => -1,1
        ["a10", "a2"].sort(new Intl.Collator(undefined, { numeric: true }).compare) => a2,a10
        "a".localeCompare("Á", "en", { sensitivity: "base" }) => 0
        "\ud800".localeCompare("a") => 1
        "straße".toLocaleUpperCase("de") + "É".toLocaleLowerCase() => STRASSEé
    "#;
    assert_values("UTC", lines).await;
}

#[tokio::test]
async fn local_time_is_that_of_the_sandboxs_zone() {
    let lines = r#"
        [at.getHours(), at.getTimezoneOffset(), at.toLocaleTimeString()] => 9,300,9:07:09 AM
        new Date("2024-03-01").getDate() => 29
        new Date("2021-01-01 00:00:00").toISOString() => 2021-01-01T05:00:00.000Z
        new Date("March 5, 2024").toISOString() => 2024-03-05T05:00:00.000Z
        Date.parse("7/1/2024 3:30 PM") === Date.UTC(2024, 6, 1, 19, 30) => true
        new Date(2024, 2, 10, 2, 30) => Sun Mar 10 2024 03:30:00 GMT-0400 (Eastern Daylight Time)
        new Date(2024, 10, 3, 1, 30).toISOString() => 2024-11-03T05:30:00.000Z
        new Date(at.setDate(15)).toISOString() => 2024-03-15T13:07:09.123Z
        new Date(8.64e15).getFullYear() => 275760
        new Date("the 5th").getHours() => NaN
        Intl.DateTimeFormat().resolvedOptions().timeZone => America/New_York
    "#;
    assert_values("America/New_York", lines).await;
}

#[tokio::test]
async fn date_is_still_a_class() {
    let lines = r#"
        [at instanceof Date, at.constructor === Date, typeof Date(), +new Date(at) === +at] => true,true,string,true
        (() => { class Day extends Date { next() { return this.getDate() + 1; } } return new Day(2024, 0, 5).next(); })() => 6
        [new Date(null as any).getTime(), new Date(undefined as any).getTime(), new Date(["2024"] as any).getTime()] => 0,NaN,1704067200000
    "#;
    assert_values("Asia/Tokyo", lines).await;
}

#[tokio::test]
async fn the_clock_is_the_runs() {
    let code = "const start = Date.now();\nawait new Promise((done) => setTimeout(done, 86_400_000));\nreturn [Number.isInteger(start), new Date().toLocaleDateString(), Intl.DateTimeFormat().format()];";
    let rehearsal = generated().test(&Script::new(code)).await.unwrap();
    assert_eq!(*rehearsal.value(), json!([true, "6/2/2025", "6/2/2025"]));
}

#[tokio::test]
async fn a_changed_option_is_not_served_from_the_cache() {
    let code = "const options = { minimumFractionDigits: 0 };\nreturn [1, 2, 1].map((n) => (options.minimumFractionDigits = n, (1).toLocaleString('en', options)));";
    assert_eq!(run("UTC", code).await, json!(["1.0", "1.00", "1.0"]));
}

#[tokio::test]
async fn what_is_not_covered_throws_and_says_what_is() {
    let lines = r#"
        (1).toLocaleString("de-CH") => RangeError: the locale "de-CH" is not covered in this sandbox; use one of "en-US", …
        "i".toLocaleUpperCase("tr") => RangeError: the locale "tr" is not covered…
        "a".localeCompare("b", "en-u-kn") => RangeError: the locale "en-u-kn" is not covered…
        "a".localeCompare("b", "de", { collation: "phonebk" }) => RangeError: collation: "phonebk" is not covered in this sandbox; use "default"
        (1).toLocaleString("en", { style: "unit", unit: "liter" }) => RangeError: style: "unit" is not covered in this sandbox; use one of "decimal", "currency", "percent"
        (1).toLocaleString("en", { notation: "scientific" }) => RangeError: notation: "scientific" is not covered…
        (1).toLocaleString("en", { roundingIncrement: 5 }) => RangeError: roundingIncrement: 5 is not covered…
        (1).toLocaleString("en", { numberingSystem: "arab" }) => RangeError: numberingSystem: "arab" is not covered…
        (1).toLocaleString("en", { style: "currency" }) => TypeError: style: "currency" needs a currency…
        at.toLocaleString("ja", { calendar: "japanese" }) => RangeError: calendar: "japanese" is not covered…
        at.toLocaleString("en", { timeZone: "../../etc/localtime" }) => RangeError: timeZone: "../../etc/localtime" is not covered…
        at.toLocaleString("en", { timeZoneName: "longGeneric" }) => RangeError: timeZoneName: "longGeneric" is not covered…
        at.toLocaleString("en", { hour: "numeric", second: "numeric" }) => RangeError: the combination of hour, second is not covered…
        at.toLocaleString("en", { dateStyle: "long", hour: "numeric" }) => TypeError: dateStyle cannot be used with hour
        Intl.DateTimeFormat().format("2024-03-05") => RangeError: Invalid time value
    "#;
    assert_values("UTC", lines).await;
}

#[tokio::test]
async fn the_checker_knows_what_intl_has() {
    let spec = crate::fixture::ShopApi::spec();
    let right = "const options: Intl.NumberFormatOptions = {};\nconst it: Intl.NumberFormat = new Intl.NumberFormat('en', options);\nreturn it.format(1).trim();";
    assert_eq!(Sandbox::new().check(&spec, right).await, []);
    for wrong in ["new Intl.ListFormat();", "new Intl.NumberFormat().format(1).toFixed(2);"] {
        assert!(Sandbox::new().check(&spec, wrong).await[0].is_error(), "{wrong}");
    }
}

fn in_node(zone: &str, body: &str) -> Value {
    let code = format!("console.log(JSON.stringify((() => {{ {body} }})()))");
    let output = Command::new("node").args(["-e", &code]).env("TZ", zone).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[tokio::test]
#[ignore = "needs node"]
async fn random_calls_give_what_node_gives_or_a_range_error() {
    let zones = "UTC America/New_York Europe/Berlin Europe/Dublin Asia/Kolkata Australia/Lord_Howe America/Sao_Paulo";
    let rounds = std::env::var("INTL_ROUNDS").unwrap_or("600".into());
    let (mut failures, mut counts) = (Vec::new(), BTreeMap::<String, [usize; 2]>::new());
    for (seed, zone) in zones.split(' ').enumerate() {
        let calls = include_str!("../cases/intl/differential.js");
        let body = format!("const SEED = {seed}, ROUNDS = {rounds};\n{calls}");
        let rows = |value| serde_json::from_value::<Vec<[String; 3]>>(value).unwrap();
        let (ours, nodes) = (rows(run(zone, &body).await), rows(in_node(zone, &body)));
        assert_eq!(ours.len(), nodes.len());
        for ([kind, given, found], [_, _, expected]) in ours.into_iter().zip(nodes) {
            if found != expected && found != "RangeError" {
                failures.push(format!("{zone} {kind} {given}\n  ours {found}\n  node {expected}"));
            }
            if !expected.ends_with("Error") {
                let [equal, all] = counts.entry(kind).or_default();
                *equal += usize::from(found == expected);
                *all += 1;
            }
        }
    }
    println!("of the calls that Node answers, [equal, all]: {counts:?}");
    assert_none(&failures);
    assert!(counts.values().all(|[equal, all]| equal * 100 >= all * 80));
}

#[tokio::test]
async fn a_second_can_have_up_to_three_decimals() {
    let code = "return [1, 2, 3].map((fractionalSecondDigits) => new Date(125).toLocaleTimeString('de', { minute: '2-digit', second: '2-digit', fractionalSecondDigits }));";
    assert_eq!(run("UTC", code).await, serde_json::json!(["00:00,1", "00:00,12", "00:00,125"]));
}
