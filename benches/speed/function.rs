//! Calls of a loaded function, each in a fresh sandbox: alone, in a batch, and with an API for each user.

use std::time::Instant;

use standin::{Function, Live, Runner, StreamExt};

#[standin::data]
struct Order {
    cents: u32,
    country: String,
}

const HEADER: &str = r#"// standin script, format 1
// input: {"type":"object","properties":{"cents":{"type":"integer"},"country":{"type":"string"}},"required":["cents","country"]}
// output: {"type":"integer"}
"#;
/// `benches/peers/function.js` gives the peer the same rule.
const FEE: &str =
    r#"return Math.max(30, Math.round(input.cents * (input.country === "DE" ? 0.02 : 0.03)));"#;
const EXACT_FEE: &str = r#"return Decimal.max(30, new Decimal(input.cents).times(input.country === "DE" ? "0.02" : "0.03").round()).toNumber();"#;
const READ_FEE: &str =
    "return Math.round(input.cents * (await api.fees.plan(input.country)).rate);";
const BATCH: usize = 20_000;

#[standin::data]
struct Plan {
    name: String,
    rate: f64,
}

#[standin::api]
trait Fees {
    #[read]
    async fn plan(&self, country: String) -> Plan;
    #[read]
    async fn plans(&self) -> Vec<Plan>;
    #[write]
    async fn charge(&self, order: Order);
}

struct Tenant;

impl Fees for Tenant {
    async fn plan(&self, name: String) -> Plan {
        Plan { name, rate: 0.02 }
    }

    async fn plans(&self) -> Vec<Plan> {
        Vec::new()
    }

    async fn charge(&self, _: Order) {}
}

pub async fn run() {
    let function =
        |code| Function::<Order, u32>::parse(&format!("{HEADER}\n{code}")).expect("a saved script");
    let order = Order { cents: 5000, country: "DE".into() };
    let call = async |runner: &Runner, function: &Function<Order, u32>| {
        assert_eq!(runner.call(function, &order).await.expect("a fee").expose(), 100)
    };
    let runner = Runner::new(Live::default());
    for (name, code) in [("function", FEE), ("function with Decimal", EXACT_FEE)] {
        let function = function(code);
        crate::report(
            &format!("{name}: one call"),
            crate::median(async || call(&runner, &function).await).await,
        );
        let start = Instant::now();
        let mut outcomes =
            runner.batch(&function, std::iter::repeat_n(&order, BATCH)).await.expect("it checks");
        while let Some(called) = outcomes.next().await {
            assert_eq!(called.expect("a fee").into_value().expose(), 100);
        }
        crate::report(
            &format!("{name}: each call of a batch"),
            start.elapsed().as_secs_f64() / BATCH as f64,
        );
    }
    let function = function(READ_FEE);
    let live = || Live::new(FeesApi, Tenant).named("fees");
    let shared = Runner::new(live());
    crate::report(
        "function: one read of a shared API",
        crate::median(async || call(&shared, &function).await).await,
    );
    let own = async || call(&shared.for_user("ada", live()), &function).await;
    crate::report("function: one read of each user's own API", crate::median(own).await);
}
