//! Refunds with a dry run, an approval and an undo: `cargo run --example refunds --features journal`.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use standin::{Decision, Journal, Live, Runner, Script};

#[standin::data]
pub struct Order {
    id: u32,
    cart: String,
}

#[standin::api]
pub trait Shop {
    #[read]
    async fn orders(&self) -> Vec<Order>;

    /// Refunds an order in full.
    #[write(approval, undo = charge_again)]
    async fn refund(&self, order_id: u32, reason: String);

    #[write]
    async fn charge_again(&self, order_id: u32);
}

#[derive(Clone, Default)]
struct Till(Arc<Mutex<BTreeSet<u32>>>);

impl Till {
    fn refunded(&self) -> MutexGuard<'_, BTreeSet<u32>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Shop for Till {
    async fn orders(&self) -> Vec<Order> {
        ["tea", "tea", "cups", "tray", "cups"]
            .into_iter()
            .zip(1..)
            .map(|(cart, id)| Order { id, cart: cart.into() })
            .collect()
    }

    async fn refund(&self, order_id: u32, _reason: String) {
        self.refunded().insert(order_id);
    }

    async fn charge_again(&self, order_id: u32) {
        self.refunded().remove(&order_id);
    }
}

const DUPLICATES: &str = "const seen = new Set<string>();
for (const order of await api.orders()) {
  if (seen.has(order.cart)) await api.refund(order.id, 'ordered twice');
  seen.add(order.cart);
}";

/// What is refunded after the dry run, the approval and the undo.
async fn story(journal: Journal) -> standin::Result<Vec<BTreeSet<u32>>> {
    let (till, mut stages) = (Till::default(), Vec::new());
    let runner = Runner::new(Live::new(ShopApi, till.clone())).journal(journal.clone());

    let plan = runner.clone().dry_run().run(&Script::new(DUPLICATES)).await?;
    stages.push(till.refunded().clone());

    // This could be days later, in another process.
    let record = journal.run(plan.id().unwrap_or_default())?;
    record.waiting.iter().for_each(|call| println!("planned: {}", call.text()));
    runner.approve(&record, "the manager").await?;
    stages.push(till.refunded().clone());

    let asking = runner.on_approval("the manager", async |calls| {
        calls.iter().for_each(|call| println!("to undo: {}", call.text()));
        Decision::Approve
    });
    asking.undo(&record.summary.id, "the manager").await?;
    stages.push(till.refunded().clone());
    Ok(stages)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    println!(
        "refunded at each stage: {:?}",
        story(Journal::sqlite(folder.path().join("runs.db"))).await?
    );
    Ok(())
}

#[tokio::test]
async fn only_the_approval_refunds_and_the_undo_charges_again() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        story(Journal::sqlite(folder.path().join("runs.db"))).await.unwrap(),
        [[].into(), [2, 5].into(), BTreeSet::new()]
    );
}
