//! The service as the team had it. Only the attributes and the `ErrorCodes` derive are new.

use std::sync::Mutex;

use async_trait::async_trait;
use rust_decimal::Decimal;
use standin::Table;

#[standin::data]
#[derive(Clone)]
pub struct Claim {
    pub id: u32,
    pub member: String,
    pub plan: String,
    /// What each line of the bill costs.
    pub lines: Vec<Decimal>,
}

#[standin::data]
pub struct Plan {
    /// What the member pays first, for each claim.
    pub deductible: Decimal,
    /// The member's share of the rest: 0.15 is 15%.
    pub coinsurance: Decimal,
    /// The most that is paid for one claim.
    pub cap: Decimal,
}

#[derive(Debug, standin::ErrorCodes)]
pub enum ClaimError {
    /// There is no such claim or plan.
    #[code]
    NotFound,
    /// The claim has been paid before.
    #[code]
    AlreadyPaid,
}

impl std::fmt::Display for ClaimError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::NotFound => "not found",
            Self::AlreadyPaid => "already paid",
        })
    }
}

pub type Fallible<T> = Result<T, ClaimError>;

/// The claims of the member who is signed in.
#[standin::api]
#[async_trait]
pub trait Claims: Send + Sync {
    #[read]
    async fn claim(&self, id: u32) -> Fallible<Claim>;

    #[read]
    async fn claims(&self) -> Table<Claim>;

    #[read]
    async fn plan(&self, name: &str) -> Fallible<Plan>;

    /// Pays a claim out, and gives the payment's number.
    #[write(approval)]
    async fn pay(&self, id: u32, amount: Decimal) -> Fallible<u32>;

    #[skip]
    async fn is_healthy(&self) -> bool;
}

#[derive(Default)]
pub struct Database {
    pub claims: Vec<Claim>,
    pub payments: Mutex<Vec<(u32, Decimal)>>,
}

/// The database as one member may see it.
pub struct MemberAccess {
    pub database: std::sync::Arc<Database>,
    pub member: String,
}

pub fn plan(name: &str) -> Fallible<Plan> {
    let (deductible, coinsurance, cap) = match name {
        "basic" => (5000, 225, 200_000),
        "plus" => (0, 150, 500_000),
        _ => return Err(ClaimError::NotFound),
    };
    Ok(Plan {
        deductible: Decimal::new(deductible, 2),
        coinsurance: Decimal::new(coinsurance, 3),
        cap: Decimal::new(cap, 2),
    })
}

impl MemberAccess {
    fn own_claims(&self) -> impl Iterator<Item = &Claim> {
        self.database.claims.iter().filter(|claim| claim.member == self.member)
    }
}

#[async_trait]
impl Claims for MemberAccess {
    async fn claim(&self, id: u32) -> Fallible<Claim> {
        self.own_claims().find(|claim| claim.id == id).cloned().ok_or(ClaimError::NotFound)
    }

    async fn claims(&self) -> Table<Claim> {
        Table::new(self.own_claims().cloned().collect::<Vec<_>>())
    }

    async fn plan(&self, name: &str) -> Fallible<Plan> {
        plan(name)
    }

    async fn pay(&self, id: u32, amount: Decimal) -> Fallible<u32> {
        self.claim(id).await?;
        let mut payments = self.database.payments.lock().unwrap_or_else(|it| it.into_inner());
        if payments.iter().any(|(paid, _)| *paid == id) {
            return Err(ClaimError::AlreadyPaid);
        }
        payments.push((id, amount));
        Ok(payments.len() as u32)
    }

    async fn is_healthy(&self) -> bool {
        !self.database.payments.is_poisoned()
    }
}
