//! A pricing rule that a model writes once, and that then runs with no model.
//!
//! `cargo run --example pricing` calls the committed `price.ts`; that needs no feature of standin.
//! `cargo run --example pricing -- write` has the model that the environment sets up write it anew.

use standin::{Function, Live, Runner};

#[standin::data]
#[serde(rename_all = "camelCase")]
pub struct Basket {
    customer_id: u32,
    /// Before any discount.
    cents: u32,
}

#[standin::api]
pub trait Customers {
    /// How many orders a customer has placed.
    #[read]
    async fn order_count(&self, customer_id: u32) -> u32;
}

/// One tenant's real records.
struct Database(&'static [(u32, u32)]);

impl Customers for Database {
    async fn order_count(&self, customer_id: u32) -> u32 {
        self.0.iter().find(|(id, _)| *id == customer_id).map_or(0, |(_, count)| *count)
    }
}

#[cfg(feature = "author")]
mod writing {
    use standin::{Author, Mock, model::Model};

    use super::*;

    const RULE: &str = "The price in cents: 10% off from a customer's fifth order on, rounded; then 490 for shipping if that is under 5000.";

    /// Customer 2 is a regular.
    pub fn mock() -> Mock {
        Mock::new(CustomersApi, || Database(&[(2, 4)]))
    }

    pub async fn write(model: impl Model) -> standin::Result<Function<Basket, u32>> {
        let basket = |customer_id, cents| Basket { customer_id, cents };
        let author = Author::new(model, mock());
        author
            .function(RULE)
            .example(basket(1, 1000), 1490)
            .example(basket(2, 10_000), 9000)
            .held_out(basket(2, 5200), 5170)
            .await
    }
}

async fn price(records: Database, basket: Basket) -> standin::Result<u32> {
    let rule = Function::<Basket, u32>::parse(include_str!("price.ts"))?;
    Ok(Runner::new(Live::new(CustomersApi, records)).call(&rule, &basket).await?.expose())
}

#[tokio::main]
async fn main() -> standin::Result<()> {
    #[cfg(feature = "author")]
    if std::env::args().nth(1).is_some_and(|word| word == "write") {
        let rule = writing::write(standin::model::from_env()?).await?;
        return rule
            .script()
            .save(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pricing/price.ts"));
    }
    println!("{}", price(Database(&[(7, 12)]), Basket { customer_id: 7, cents: 8000 }).await?);
    Ok(())
}

#[cfg(test)]
#[path = "../../tests/support/snapshot.rs"]
mod snapshot;

#[cfg(feature = "author")]
#[tokio::test]
async fn the_committed_rule_is_what_the_gate_lets_through_and_prices_real_baskets() {
    let code = "const isRegular = (await api.orderCount(input.customerId)) >= 4;\n\
        const cents = isRegular ? Math.round(input.cents * 0.9) : input.cents;\n\
        return cents < 5000 ? cents + 490 : cents;";
    let rule = writing::write(standin::model::Scripted::commits(code)).await.unwrap();
    snapshot::assert_file("examples/pricing/price.ts", &rule.script().to_string());
    standin::testing::assert_api_files(&CustomersApi::spec(), "api-defs/pricing");
    assert_eq!(
        writing::mock().verify(&standin::Script::parse(include_str!("price.ts")).unwrap()).await,
        []
    );
    for (records, cents) in [(Database(&[(7, 12)]), 7200), (Database(&[]), 8000)] {
        assert_eq!(price(records, Basket { customer_id: 7, cents: 8000 }).await.unwrap(), cents);
    }
}
