//! `Decimal` in scripts, decimal fields in specs, and what the checker says of them.

use rust_decimal::{Decimal, RoundingStrategy};
use serde_json::{Value, json};
use standin::model::Scripted;
use standin::{Author, Live, Mock, Runner, Sandbox, Script, Spec};

use crate::cases::assert_none;
use crate::spec::returning;

#[standin::data]
struct Claim {
    id: u32,
    name: String,
    amount: Decimal,
    fee: Option<Decimal>,
}

#[standin::api]
#[allow(dead_code)]
trait Billing {
    #[read]
    async fn claims(&self) -> Vec<Claim>;
    #[read]
    fn table(&self) -> standin::Table<Claim>;
    #[write]
    async fn pay(&self, amount: Decimal);
}

async fn run(code: &str, input: Value) -> Result<Value, String> {
    let done = Runner::new(Live::default()).run_with(&Script::new(code), &input).await;
    done.map(|run| run.into_value().expose()).map_err(|error| error.message().expose().into())
}

#[tokio::test]
async fn it_is_exact_and_leaves_as_plain_text() {
    for (code, wanted) in [
        ("new Decimal('0.1').plus(0.2)", json!("0.3")),
        ("Decimal('1.005').toFixed(2)", json!("1.01")),
        ("Decimal('-0.001').toFixed(2)", json!("0.00")),
        ("Decimal('2.5').toDP(0, Decimal.ROUND_HALF_EVEN)", json!("2")),
        (
            "Decimal('123456789012345678901234567890.01').times(100)",
            json!("12345678901234567890123456789001"),
        ),
        ("Decimal(2).div(3)", json!("0.6666666666666666666666666667")),
        ("Decimal(1e21).plus('1e-9')", json!("1000000000000000000000.000000001")),
        ("Decimal('1.1').pow(3)", json!("1.331")),
        ("Decimal(144).sqrt()", json!("12")),
        ("Decimal(1000).log()", json!("3")),
        ("Decimal.clone({ rounding: Decimal.ROUND_DOWN })(8).log(2)", json!("3")),
        ("Decimal(2).pow(600).eq(2n ** 600n)", json!(true)),
        ("Decimal('1.23').toNearest('0.05')", json!("1.25")),
        (
            "Decimal.clone({ rounding: Decimal.ROUND_DOWN })('1.99').toFixed(1) + ' ' + Decimal('1.99').toFixed(1)",
            json!("1.9 2.0"),
        ),
        (
            "[Decimal(100) > Decimal(90), `${Decimal('1.50')}`, Decimal(1) instanceof Decimal]",
            json!([true, "1.5", true]),
        ),
        ("Decimal.min('5', Decimal(Infinity).minus(2), Infinity)", json!("5")),
        ("[Decimal(-Infinity).lt('-1e900'), Decimal(Infinity).gte(Infinity)]", json!([true, true])),
        (
            "Decimal('1234.5').toLocaleString('de-DE', { minimumFractionDigits: 2 })",
            json!("1.234,50"),
        ),
        ("structuredClone({ a: Decimal(1) }).a.plus(1)", json!("2")),
        ("{ const Decimal = 5; return Decimal; }", json!(5)),
    ] {
        let code = if code.starts_with('{') { code.into() } else { format!("return {code};") };
        assert_eq!(run(&code, Value::Null).await, Ok(wanted), "{code}");
    }
}

#[tokio::test]
async fn what_has_no_value_throws_with_its_cause() {
    for (code, words) in [
        ("Decimal(input)", "null is no decimal number"),
        ("Decimal(1).plus(input?.fee)", "undefined is no decimal number"),
        ("Decimal('1,200.50')", "\"1,200.50\" is no decimal"),
        ("Decimal('')", "no decimal"),
        ("Decimal(NaN)", "NaN is no decimal"),
        ("Decimal(Infinity).toFixed(2)", "can only be compared"),
        ("Decimal('1.005').round(2)", "toDecimalPlaces"),
        ("Decimal(1).div(0)", "divided by zero"),
        ("Decimal(1).mod(0)", "divided by zero"),
        ("Decimal('1e999999999')", "must lie between"),
        ("Decimal(10).pow('1e900')", "must lie between"),
        ("Decimal('9'.repeat(1e6))", "2000 digits"),
        ("Decimal(-1).sqrt()", "no square root"),
        ("Decimal(1).toFixed(1e9)", "from 0 to 500"),
        ("Decimal.set({ precision: 1e9 })", "from 1 to 200"),
    ] {
        let message = run(&format!("return {code};"), Value::Null).await.unwrap_err();
        assert!(message.contains(words), "{code}: {message}");
    }
}

fn pairs(count: usize) -> Vec<(Decimal, Decimal)> {
    let mut random = fastrand::Rng::with_seed(7);
    let mut one = || {
        let size = 10_i64.pow(random.u32(1..10));
        Decimal::new(random.i64(-size..size), random.u32(..5))
    };
    (0..count).map(|_| (one(), one())).filter(|(_, divisor)| !divisor.is_zero()).collect()
}

#[tokio::test]
async fn it_agrees_with_rust_decimal() {
    use RoundingStrategy::*;
    let modes = [
        AwayFromZero,
        ToZero,
        ToPositiveInfinity,
        ToNegativeInfinity,
        MidpointAwayFromZero,
        MidpointTowardZero,
        MidpointNearestEven,
    ];
    let pairs = pairs(1000);
    let wanted = |&(a, b): &(Decimal, Decimal)| {
        let exact =
            [a + b, a - b, a * b, a % b, (a / b).round_dp_with_strategy(4, MidpointAwayFromZero)];
        let rounded = modes.map(|mode| a.round_dp_with_strategy(2, mode));
        exact.into_iter().chain(rounded).map(|it| it.normalize().to_string()).collect::<Value>()
    };
    let code = "return input.map(([x, b]) => { const a = new Decimal(x);
        return [a.plus(b), a.minus(b), a.times(b), a.mod(b), a.div(b).toDP(4), ...[0, 1, 2, 3, 4, 5, 6].map((mode) => a.toDP(2, mode))]; });";
    let found = run(code, json!(pairs)).await.unwrap();
    for (pair, found) in pairs.iter().zip(found.as_array().unwrap()) {
        assert_eq!(*found, wanted(pair), "{pair:?}");
    }
}

#[tokio::test]
#[ignore = "needs node, and `npm ci --prefix .ci`"]
async fn it_agrees_with_decimal_js() {
    let code = "return input.map(([x, b], index) => {
        Decimal.set({ precision: 28, rounding: index % 9 });
        const a = new Decimal(x), size = a.abs().plus('0.001');
        const all = [a.div(b), a.divToInt(b), a.toDP(1), a.toSD(3), a.toNearest('0.25'), a.round(), a.ceil(), a.floor(), a.trunc(),
            size.sqrt(), size.ln(), a.mod(20).exp(), size.pow(new Decimal(b).mod(3)).toSD(), size.mod(1).div(100).plus(1).pow(360).toSD()];
        return [...all.map((it) => it.isZero() ? '0' : it.toFixed()), a.cmp(b), a.dp(), a.sd(), size.toFixed(2), size.plus(1).toPrecision(12)];
    });";
    let input = json!(pairs(270));
    let program = format!(
        "const Decimal = require('decimal.js'); console.log(JSON.stringify(((input) => {{ {code} }})({input})));"
    );
    let node = std::process::Command::new("node")
        .args(["-e", &program])
        .current_dir(".ci")
        .output()
        .unwrap();
    let wanted: Vec<Value> = serde_json::from_slice(&node.stdout).unwrap();
    let found = run(code, input.clone()).await.unwrap();
    let differs = |index: &usize| found[index] != wanted[*index];
    let failures = (0..wanted.len())
        .filter(differs)
        .map(|index| format!("{}:\n{}\n{}", input[index], found[index], wanted[index]));
    assert_none(&failures.collect::<Vec<_>>());
}

#[test]
fn each_way_to_declare_a_decimal_is_marked_and_survives_a_spec_file() {
    let is_marked = |schema: Value| {
        let spec = returning(json!({ "type": "object", "properties": { "it": schema } }));
        assert_eq!(Spec::from_json(&spec.to_json()).unwrap().typescript(), spec.typescript());
        spec.typescript().contains("decimal")
    };
    for schema in [
        json!({ "type": "string", "format": "decimal" }),
        json!({ "type": ["string", "null"], "format": "big-decimal" }),
        json!({ "type": "number", "format": "decimal" }),
        json!({ "type": "object", "additionalProperties": { "type": "string", "format": "decimal" } }),
        json!({ "type": "string", "pattern": r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$" }),
        json!({ "type": "string", "pattern": r"^[0-9]{1,8}[.][0-9]{2}$" }),
    ] {
        assert!(is_marked(schema.clone()), "{schema}");
    }
    for pattern in [r"^\d+\.\d+\.\d+$", r"^[\d\.]+$", r"^\w+\.\w+$", r"^\d+$", r"\.("] {
        assert!(!is_marked(json!({ "type": "string", "pattern": pattern })), "{pattern}");
    }
    assert!(
        BillingApi::spec()
            .typescript()
            .contains("/** decimal as text: use Decimal */\n  amount: string;")
    );
}

async fn findings(code: &str) -> Vec<String> {
    let code = format!("const all = await api.claims();\nconst [a, b] = all;\n{code}");
    Sandbox::new().check(&BillingApi::spec(), &code).await.iter().map(ToString::to_string).collect()
}

#[tokio::test]
async fn the_checker_points_out_decimals_that_are_used_as_numbers() {
    let mut failures = Vec::new();
    for code in [
        "let total = 0; for (const it of all) total += it.amount; return total;",
        "return all.reduce((sum, it) => sum + it.amount, 0);",
        "return all.map((it) => it.amount).reduce((x, y) => x + y);",
        "return all.reduce((sum: number, it: any) => sum + it.amount, 0);",
        "function cost(it) { return it.amount + it.fee; } return cost(a);",
        "const by: Record<string, any> = {}; by[a.name] = (by[a.name] ?? 0) + a.amount; return by;",
        "const { amount, fee } = a; return amount + (fee ?? '0');",
        "const total: string = a.amount; return total > '90.00';",
        "if (a.fee !== null) return a.fee + 1;",
        "return a.amount <= b.amount;",
        "return all.map((it) => it.amount).reduce((x: any, y: any) => x + y, 0);",
        "return [Decimal(1)].reduce((x: any, y: any) => x + y, 0);",
        "return all.map((it) => it.amount).map(Number).map((it) => (it * 0.15).toFixed(2));",
        "return Decimal(a.amount).toNumber().toFixed(2);",
        "const round = (it: number) => Math.round(it * 100) / 100; return round(Decimal(a.amount).toNumber());",
        "function vat(price: string) { return parseFloat(price) * 0.19; } return vat(a.amount);",
        "return a.amount === '10';",
        "return a.amount === 0;",
        "return Math.round(a.amount * 0.15 * 100) / 100;",
        "const rate = Number(a.amount); return rate * 200;",
        "return parseFloat(a.amount).toFixed(2);",
        "return +a.amount + +b.amount;",
        "return all.map((it) => Number(it.amount)).reduce((x, y) => x + y, 0);",
        "return all.map((it) => it.amount).sort();",
        "return all.sort((x, y) => x.amount.localeCompare(y.amount));",
        "return new Decimal(a.amount) + 1;",
        "let total = new Decimal(0); total += a.amount; return total;",
        "return new Decimal(a.amount) === new Decimal(b.amount);",
        "return new Decimal(a.amount).toFixed(2) > '90.00';",
        "return api.table({ where: { amount: { gt: '90' } } });",
        "return api.table({ orderBy: [{ amount: 'desc' }], limit: 1 });",
    ] {
        let found = findings(code).await;
        if !found.iter().any(|it| it.contains("warning") && it.contains("Decimal")) {
            failures.push(format!("{code}: {found:?}"));
        }
    }
    assert_none(&failures);
}

#[tokio::test]
async fn right_uses_get_no_finding() {
    let mut failures = Vec::new();
    for code in [
        "return all.reduce((sum, it) => sum.plus(it.amount).plus(it.fee ?? 0), new Decimal(0)).toFixed(2);",
        "const total: Decimal = Decimal.sum(...all.map((it) => it.amount)); await api.pay(total); return total;",
        "const round = (it: Decimal.Value): Decimal => Decimal(it).toDP(2, Decimal.ROUND_HALF_EVEN); return round(a.amount);",
        "return 'Total: ' + a.amount + ' for ' + a.name + `${new Decimal(a.amount)}`;",
        "return a.name + a.amount;",
        "return a.amount > 90 && Number(b.amount) < 5 && new Decimal(1).gt(a.amount);",
        "return all.sort((x, y) => Number(y.amount) - Number(x.amount));",
        "return a.fee === null || a.fee === '' || a.amount.length + a.id > 3;",
        "let best: Decimal | null = null; for (const it of all) if (best === null || best.lt(it.amount)) best = new Decimal(it.amount); return best;",
        "const cents = Decimal(a.amount).times(100).round().toNumber(); return [cents % 3, Number(Decimal(1).toFixed(0)) * 2];",
        "return Decimal(a.amount).toFixed(2) === '0.00';",
        "const show = (it: string) => '$' + it, half = (it: any) => Decimal(it).div(2); return [show(a.amount), half(a.amount)];",
        "function add(x: any) { x = Decimal(x).round().toNumber(); return x + 1; } return add(a.amount);",
        "return api.table({ where: { name: 'x' }, orderBy: { id: 'asc' } });",
    ] {
        failures.extend(findings(code).await.iter().map(|it| format!("{code}: {it}")));
    }
    assert_none(&failures);
}

#[tokio::test]
async fn the_model_is_told_of_decimal_and_of_its_mistake() {
    let right = "return Decimal.sum(...(await api.claims()).map((it) => it.amount));";
    let drafts = ["return (await api.claims()).reduce((sum, it) => sum + it.amount, 0);", right];
    let model = Scripted::new(drafts.map(|code| crate::fixture::call("commit", code)));
    let author = Author::new(model.clone(), Mock::generated(BillingApi::spec()));
    let script = author.write("The total").await.unwrap();
    assert_eq!((script.code(), script.doubts()), (right, &[][..]));
    let seen = format!("{:?}", model.requests());
    assert!(seen.contains("the global `Decimal`") && seen.contains("joins it as text"), "{seen}");
}

#[tokio::test]
async fn a_databases_declared_decimals_are_marked() {
    let folder = crate::tables::Folder::new();
    let sql = "CREATE TABLE bills (price DECIMAL(9,2), weight REAL, note NUMERIC); INSERT INTO bills VALUES (1.5, 1.5, 'ask Bo');";
    let types = crate::tables::types(folder.sqlite(sql)).await;
    assert!(
        types.contains("/** decimal */\n  price") && types.matches("decimal").count() == 1,
        "{types}"
    );
    let types = crate::tables::types(
        folder.data("a.parquet", include_bytes!("../cases/tables/types.parquet")),
    )
    .await;
    assert!(types.contains("/** decimal */\n  price"), "{types}");
}

#[tokio::test]
async fn text_that_is_no_decimal_neither_enters_nor_leaves_as_one() {
    let schema = r#"{"type":"string","format":"decimal"}"#;
    let saved = format!(
        "// standin script, format 1\n// input: {schema}\n// output: {schema}\n\nreturn `${{input}}${{input}}`;"
    );
    let twice = standin::Function::<String, String>::parse(&saved).unwrap();
    let call = async |text: &str| {
        Runner::new(Live::default())
            .call(&twice, &text.into())
            .await
            .map(|it| it.expose())
            .map_err(|it| it.kind())
    };
    assert_eq!(call("12").await, Ok("1212".into()));
    assert_eq!(call("1.5").await, Err(standin::ErrorKind::Value));
    for text in ["NaN", "abc", "1,5", "", "Infinity"] {
        assert_eq!(call(text).await, Err(standin::ErrorKind::Argument), "{text}");
    }
}
