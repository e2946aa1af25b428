//! Runs that write, killed at random moments and resumed.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::Folder;
use crate::server::Server;

const SCRIPT: &str = "await Promise.all([0, 1, 2, 3].map(async (lane) => {
  for (let step = 0; step < 5; step++) {
    await Promise.all([api.getRate(), api.getRate(), new Promise((go) => setTimeout(go, Math.random() * 5))]);
    await api.postPay({ body: { tag: `${input} ${lane} ${step}`, at: Date.now() } });
  }
}));
return 'done';";

/// Starts run after run, and kills `kills` of their processes.
fn survive(kills: usize, isolation: &str) {
    let (bank, folder, mut rng) =
        (Server::start(vec![(200, "", "{}".into())]), Folder::new(), fastrand::Rng::with_seed(9));
    let paths = json!({ "/rate": { "get": {} }, "/pay": { "post": { "requestBody": { "content": { "application/json": {} } } } } });
    folder
        .file(
            "api.json",
            json!({ "openapi": "3.0.0", "servers": [{ "url": bank.url }], "paths": paths })
                .to_string(),
        )
        .file("pay.ts", SCRIPT);
    let flags = ["--openapi", "api.json", "--yes", "--json", "--isolation", isolation];
    let paid = || {
        // The server takes one connection after another, so this one is answered after all of a killed process's.
        std::io::copy(
            &mut std::net::TcpStream::connect(&bank.url[7..])
                .map(|it| (it.shutdown(std::net::Shutdown::Write), it).1)
                .unwrap(),
            &mut std::io::sink(),
        )
        .unwrap();
        let bodies = bank.requests().into_iter().filter_map(|(_, body)| body.parse::<Value>().ok());
        bodies.map(|it| it["tag"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let start = Instant::now();
    assert_eq!(
        folder.standin(&[&["run", "pay.ts", "--input", "0"], &flags[..]].concat()).json()["value"],
        "done"
    );
    let (whole, mut killed, mut unknown) = (start.elapsed(), 0, 0);
    let runs = loop {
        let runs = folder.standin(&["runs", "--json"]).json()["runs"].as_array().unwrap().clone();
        let (id, number) = (runs[0]["id"].as_str().unwrap(), runs.len().to_string());
        let verb = match runs[0]["status"].as_str().unwrap() {
            "ok" if killed >= kills => break runs.len(),
            "ok" => vec!["run", "pay.ts", "--input", &number],
            "interrupted" => vec!["resume", id],
            "unknown_outcome" => {
                let calls = folder.standin(&["runs", id, "--json"]).json()["run"]["calls"].clone();
                for call in calls.as_array().unwrap().iter().filter(|it| it["state"] == "unknown") {
                    let arrived = paid().iter().any(|tag| call["args"][0]["body"]["tag"] == **tag);
                    let flag = if arrived { "--applied" } else { "--not-applied" };
                    assert_eq!(
                        folder
                            .standin(&["resolve", id, flag, "--call", &call["id"].to_string()])
                            .code,
                        0
                    );
                    unknown += 1;
                }
                continue;
            }
            _ => panic!("{:?}", folder.standin(&["runs", id])),
        };
        let mut child =
            folder.command(&[&verb, &flags[..]].concat()).stdout(Stdio::piped()).spawn().unwrap();
        if killed < kills {
            std::thread::sleep(whole.mul_f64(rng.f64() * 0.8));
            child.kill().unwrap();
        }
        let done = child.wait_with_output().unwrap();
        assert!(
            matches!(done.status.code(), None | Some(0)),
            "{}",
            String::from_utf8_lossy(&done.stdout)
        );
        killed += usize::from(done.status.code().is_none());
    };
    let mut times: BTreeMap<String, usize> = BTreeMap::new();
    paid().into_iter().for_each(|tag| *times.entry(tag).or_default() += 1);
    assert!(times.len() == runs * 20 && times.values().all(|it| *it == 1), "{times:?}");
    let trail: Vec<Value> =
        folder.standin(&["runs", "--export"]).out.lines().map(|it| it.parse().unwrap()).collect();
    let writes = trail
        .iter()
        .flat_map(|run| run["calls"].as_array().unwrap())
        .filter(|it| it["method"] == "postPay" && it["state"] == "ok");
    let mut recorded: Vec<&str> =
        writes.map(|it| it["args"][0]["body"]["tag"].as_str().unwrap()).collect();
    recorded.sort_unstable();
    assert_eq!(recorded, times.keys().collect::<Vec<_>>());
    println!("{killed} kills in {runs} runs of 20 writes, with {unknown} unknown outcomes");
}

#[test]
fn no_write_is_sent_twice_or_missing_from_the_trail_after_kills() {
    survive(5, "process");
}

#[test]
#[ignore = "slow"]
fn the_same_holds_for_200_kills() {
    survive(200, "thread");
}
