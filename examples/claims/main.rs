//! A claims service whose payout rule is a saved function, on the trait that the service had already.
//!
//! ```sh
//! cargo run --example claims
//! curl -X POST -H 'Authorization: Bearer ada-token' localhost:7879/claims/1/settle
//! curl -X POST -H 'Authorization: Bearer audit-token' localhost:7879/runs/RUN/approve/REVISION
//! ```
//!
//! In your own crate, turn on standin's features `serve`, `journal` and `rust_decimal`.

mod service;
#[cfg(test)]
mod tests;
mod web;

use std::sync::Arc;

use rust_decimal::Decimal;
use service::{Claim, ClaimsApi, Database, MemberAccess};
use standin::{Journal, Mock, Sandbox, Script};

/// Offers `payout.ts` to other scripts, and refuses a script once the types that it uses have changed.
fn sandbox() -> standin::Result<Sandbox> {
    Sandbox::new().strict().function("payout", Script::parse(include_str!("functions/payout.ts"))?)
}

fn made_up_database() -> Arc<Database> {
    let claim = |id, member: &str, plan: &str, cents: &[i64]| Claim {
        id,
        member: member.into(),
        plan: plan.into(),
        lines: cents.iter().map(|&cents| Decimal::new(cents, 2)).collect(),
    };
    let claims = vec![
        claim(1, "ada", "basic", &[8929, 24_767]),
        claim(2, "ada", "basic", &[1200]),
        claim(3, "bo", "plus", &[20_010]),
    ];
    Arc::new(Database { claims, ..Database::default() })
}

fn mock() -> standin::Result<Mock> {
    let access = || MemberAccess { database: made_up_database(), member: "ada".into() };
    Ok(Mock::new(ClaimsApi, access).sandbox(sandbox()?))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let router =
        web::router(made_up_database(), Journal::sqlite(folder.path().join("runs.db"))).await?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:7879").await?;
    println!("listening on http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, router).await?)
}
