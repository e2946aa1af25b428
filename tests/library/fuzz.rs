//! Seeded fuzzing of the front end and the value boundary. `STANDIN_FUZZ=SECONDS` makes it long
//! and picks a new seed; after a crash, `target/tmp` has the last input of each.

use std::time::{Duration, Instant};

use fastrand::Rng;
use standin::{Sandbox, Script};

use crate::fixture::ShopApi;
use crate::{cases, probe};

async fn fuzz(
    name: &str,
    mut make: impl FnMut(&mut Rng) -> String,
    mut attempt: impl AsyncFnMut(&str, &mut Rng) -> Vec<String>,
) {
    let seconds = std::env::var("STANDIN_FUZZ")
        .ok()
        .map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let mut rng = Rng::with_seed(if seconds.is_some() { fastrand::u64(..) } else { 1 });
    let (start, mut count, mut crashes) = (Instant::now(), 0, Vec::new());
    while seconds.map_or(count < 500, |seconds| start.elapsed() < seconds) && crashes.len() < 20 {
        let code = make(&mut rng);
        std::fs::write(format!("{}/fuzz-{name}.ts", env!("CARGO_TARGET_TMPDIR")), &code).unwrap();
        let said = attempt(&code, &mut rng).await;
        let bad = |message: &&String| {
            ["crashed", "to parse", "stuck"].iter().any(|word| message.contains(word))
        };
        crashes.extend(said.iter().find(bad).map(|message| format!("{message}: {code:?}")));
        count += 1;
    }
    println!("{name}: {count} inputs");
    cases::assert_none(&crashes);
}

const TOKENS: &str = "( ) [ ] { } < > => ? : . ?. ... , ; = ` ${ ' \" / /* \\ \\u{ # @ ! & | * \n é 😀 \u{2028} \0 1n 1e999 ``` as in of is \
    any async await class const declare default enum export extends function get import infer interface keyof let namespace \
    new private return satisfies static super this throw type typeof using yield api input main Promise<T> T[] Record<K,";

#[tokio::test]
async fn no_text_crashes_the_front_end() {
    let files =
        ["check/typed.ts", "check/plain.ts", "check/wrong.ts"].into_iter().chain(cases::SANDBOX);
    let seeds: Vec<String> = files
        .flat_map(cases::read)
        .map(|case| case.code)
        .filter(|code| !code.contains("Limit"))
        .collect();
    let pieces: Vec<Vec<&str>> = seeds
        .iter()
        .map(|code| code.split_inclusive([' ', '(', ')', '.', '\n', '<']).collect())
        .collect();
    let tokens: Vec<&str> = TOKENS.split(' ').collect();
    let make = |rng: &mut Rng| {
        let mut code = pieces[rng.usize(..pieces.len())].clone();
        for _ in 0..rng.usize(1..4) {
            let (at, other) = (
                rng.usize(..code.len().max(1)).min(code.len()),
                &pieces[rng.usize(..pieces.len())],
            );
            let from = rng.usize(..other.len());
            let lines = other.split_inclusive(|piece| piece.ends_with('\n')).collect::<Vec<_>>();
            match rng.u8(..6) {
                0 => code.insert(at, tokens[rng.usize(..tokens.len())]),
                1 => drop(code.drain(at..code.len().min(at + rng.usize(1..4)))),
                2 => drop(code.splice(at..at, other[from..].iter().take(rng.usize(1..8)).copied())),
                3 if at < code.len() => code[at] = code[rng.usize(..code.len())],
                // A whole line more often leaves something that parses, and so reaches the checker.
                _ => {
                    drop(code.splice(
                        0..0,
                        lines[rng.usize(..lines.len())].iter().copied().chain(["\n"]),
                    ))
                }
            }
        }
        code.concat()
    };
    let mut limits = standin::Limits::default();
    (limits.time, limits.memory) = (Duration::from_millis(300), 16 << 20);
    let mock = crate::fixture::generated().sandbox(Sandbox::new().limits(limits));
    fuzz("front-end", make, async |code, _| {
        let found = Sandbox::new().check(&ShopApi::spec(), code).await;
        let mut said: Vec<String> = found
            .iter()
            .map(|it| it.excerpt(code, "a.ts", false).lines().take(1).collect())
            .collect();
        if !found.iter().any(|it| it.is_error()) {
            said.extend(mock.test(&Script::new(code)).await.err().map(|error| error.to_string()));
        }
        said
    })
    .await;
}

/// `$` is another value.
const VALUES: &[&str] = &[
    "null",
    "undefined",
    "NaN",
    "-0",
    "2 ** 53 + 2",
    "1e308",
    "2n ** 200n",
    "-5n",
    "'\\ud83d'",
    "'x'.repeat(5000)",
    "Symbol()",
    "api",
    "globalThis",
    "new Date(8.64e15)",
    "new ArrayBuffer(9)",
    "new BigInt64Array(2)",
    "/a/y",
    "new WeakMap()",
    "Array(99)",
    "[$, $]",
    "({ a: $, [String(id($)?.length)]: $ })",
    "new Map([[$, $]])",
    "new Set([$, $])",
    "Object($)",
    "Promise.resolve($)",
    "new Error('e', { cause: $ })",
    "({ toJSON: () => $ })",
    "({ toJSON() { return this; } })",
    "({ get a() { throw $; } })",
    "({ get a() { return api.echo($); } })",
    "({ __proto__: $, b: 1 })",
    "new Proxy(Object($), {})",
    "structuredClone($)",
    "new Proxy({}, { ownKeys: () => $, get: () => $, getPrototypeOf: () => $ })",
    "new Proxy([], { get: () => $ })",
    "((it) => (it.revoke(), it.proxy))(Proxy.revocable([], {}))",
    "((it) => (it.push(it, $), it))([])",
    "api.echo($)",
    "((it) => (Object.defineProperty(it, 0, { get: () => (it.length = 0, $) }), it))([1, 2, 3])",
    "[$].values()",
    "(() => $)",
    "((it) => (it.buffer.transfer(), it))(new Uint8Array(4))",
    "({ [Symbol.toStringTag]: 'Date', getTime: () => $ })",
    "(Object.prototype.toJSON = () => $)",
    "(Map.prototype[Symbol.iterator] = $)",
    "(Error.prepareStackTrace = () => $)",
    "Object.defineProperty(Error.prototype, 'code', { set() { api.echo($); } })",
    "(console.log($), console.table($))",
    "new URL('https://a.example/?' + String(id($)?.length))",
    "new TextDecoder().decode($)",
    "api.nest(99)",
    "setTimeout($, $)",
    "Object.defineProperty(Object.prototype, 'then', { get() { api.nap(0); }, configurable: true })",
    "api.nap($)",
    "id($).toLocaleString($)",
    "new Date($, $)",
    "'a'.localeCompare($, $)",
];

fn value(rng: &mut Rng, depth: u32) -> String {
    let leaves = VALUES.iter().take_while(|text| !text.contains('$')).count();
    let parts = VALUES[rng.usize(..if depth > 3 { leaves } else { VALUES.len() })].split('$');
    parts
        .enumerate()
        .map(
            |(index, part)| {
                if index == 0 {
                    part.into()
                } else {
                    format!("id({}){part}", value(rng, depth + 1))
                }
            },
        )
        .collect()
}

#[tokio::test]
async fn no_value_crashes_the_boundary() {
    let make = |rng: &mut Rng| {
        let steps = (0..3)
            .map(|_| format!("try {{ await id(api).echo(id({})); }} catch {{}}\n", value(rng, 0)))
            .collect::<String>();
        let last = if rng.u8(..4) == 0 { "throw" } else { "return" };
        format!(
            "const id = (it: any): any => it, Object: any = globalThis.Object, Map: any = globalThis.Map;\n{steps}{last} id({});",
            value(rng, 0)
        )
    };
    fuzz("values", make, async |code, rng| {
        // Memory that runs out at every moment in turn reaches the engine's rarest paths.
        let memory = if rng.bool() { rng.usize(100_000..600_000) } else { 8 << 20 };
        let (runner, _) = probe::runner(|limits| {
            (limits.time, limits.memory) = (Duration::from_millis(300), memory)
        });
        runner
            .run(&Script::new(code))
            .await
            .err()
            .iter()
            .map(|error| error.message().expose().to_owned())
            .collect()
    })
    .await;
}
