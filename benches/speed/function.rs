//! A call of a loaded function, each in a fresh sandbox.

use standin::{Function, Live, Runner};

#[standin::data]
struct Order {
    cents: u32,
    country: String,
}

const FEE: &str = r#"// standin script, format 1
// input: {"type":"object","properties":{"cents":{"type":"integer"},"country":{"type":"string"}},"required":["cents","country"]}
// output: {"type":"integer"}

return Math.max(30, Math.round(input.cents * (input.country === "DE" ? 0.02 : 0.03)));"#;

pub async fn run() {
    let fee = Function::<Order, u32>::parse(FEE).expect("a saved script");
    let (runner, order) =
        (Runner::new(Live::default()), Order { cents: 5000, country: "DE".into() });
    let time = crate::median(async || {
        assert_eq!(runner.call(&fee, &order).await.expect("a fee").expose(), 100)
    })
    .await;
    crate::report("call a saved function in a fresh sandbox", time);
}
