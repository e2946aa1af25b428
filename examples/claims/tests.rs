use rust_decimal::RoundingStrategy::MidpointAwayFromZero;
use serde_json::{Value, json};
use standin::{Function, Live, Runner, StreamExt, testing};

use super::*;

#[test]
fn the_declarations_are_fresh_and_the_functions_pass_their_examples() {
    let mock = mock().unwrap();
    testing::assert_api_files(
        &sandbox().unwrap().spec(mock.spec()),
        "examples/claims/functions/claims",
    );
    testing::assert_functions(&mock, "examples/claims/functions");
}

#[standin::data]
struct Bill {
    plan: String,
    lines: Vec<Decimal>,
}

fn payout_in_rust(bill: &Bill) -> Decimal {
    let plan = service::plan(&bill.plan).unwrap();
    let covered = (bill.lines.iter().sum::<Decimal>() - plan.deductible).max(Decimal::ZERO);
    (covered * (Decimal::ONE - plan.coinsurance))
        .round_dp_with_strategy(2, MidpointAwayFromZero)
        .min(plan.cap)
}

#[tokio::test]
async fn the_payout_matches_rust_decimal_on_10_000_bills() {
    let mut random = fastrand::Rng::with_seed(1);
    let bill = |_| Bill {
        plan: random.choice(["basic", "plus"]).unwrap().into(),
        lines: (0..random.usize(..6))
            .map(|_| Decimal::new(random.i64(-2000..150_000), 2))
            .collect(),
    };
    let bills: Vec<Bill> = (0..10_000).map(bill).collect();
    let payout = Function::<Bill, Decimal>::parse(include_str!("functions/payout.ts")).unwrap();
    let access = MemberAccess { database: made_up_database(), member: "ada".into() };
    let outcomes = Runner::new(Live::new(ClaimsApi, access)).batch(&payout, &bills).await.unwrap();
    let paid: Vec<Decimal> =
        outcomes.map(|called| called.unwrap().into_value().expose()).collect().await;
    assert_eq!(paid, bills.iter().map(payout_in_rust).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_member_settles_only_their_own_claim_and_only_the_supervisor_approves() {
    let folder = tempfile::tempdir().unwrap();
    let database = made_up_database();
    let router = web::router(database.clone(), Journal::sqlite(folder.path().join("runs.db")));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, router.await.unwrap()).into_future());
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let post = async |user: &str, path: &str, body: Value| {
        let request =
            client.post(format!("http://{address}{path}")).bearer_auth(format!("{user}-token"));
        let response = request.json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json::<Value>().await.unwrap_or_default())
    };
    let payments = || database.payments.lock().unwrap().clone();

    assert_eq!(post("nobody", "/claims/1/settle", json!({})).await.0, 401);
    assert_eq!(post("bo", "/claims/1/settle", json!({})).await.0, 404);
    let (_, nothing) = post("ada", "/claims/2/settle", json!({})).await;
    assert_eq!(nothing["value"], json!({ "amount": "0.00", "payment": null }));
    assert_eq!(nothing["reads"][1]["result"]["deductible"], "50.00");

    let (status, paused) = post("ada", "/claims/1/settle", json!({})).await;
    assert_eq!((status, &paused["waiting"][0]["args"]), (202, &json!([1, "222.39"])));
    let run = paused["run"].as_str().unwrap();
    let approval = format!("/runs/{run}/approve/{}", paused["revision"]);
    assert_eq!(post("ada", &approval, json!({})).await.0, 403);
    let mounted = format!("/scripts/api/runs/{run}/approve");
    assert_eq!(post("ada", &mounted, json!({ "revision": paused["revision"] })).await.0, 403);
    assert_eq!(payments(), []);

    let (_, approved) = post("audit", &approval, json!({})).await;
    assert_eq!(approved["value"], json!({ "amount": "222.39", "payment": 1 }));
    assert_eq!(post("audit", &approval, json!({})).await.0, 409);
    assert_eq!(payments(), [(1, Decimal::new(22_239, 2))]);

    let ids = json!({ "code": "return api.claims().map((it) => it.id);" });
    assert_eq!(post("ada", "/scripts/api/run", ids.clone()).await.1["value"], json!([1, 2]));
    assert_eq!(post("bo", "/scripts/api/run", ids).await.1["value"], json!([3]));
}
