//! The shop that most tests use.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use standin::model::Reply;
use standin::{ApiError, Live, Mock, Runner};

/// In the real shop's results and errors, and nowhere else.
pub const SECRET: &str = "Zanzibar-7731";

#[standin::data]
#[serde(rename_all = "lowercase")]
#[derive(Clone, Copy)]
pub enum Status {
    Open,
    /// Has left the warehouse.
    Shipped,
    Cancelled,
}

#[standin::data]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub id: u32,
    pub customer_id: u32,
    pub status: Status,
    /// In euros.
    #[validate(range(min = 0.0))]
    pub total: f64,
    pub coupon: Option<String>,
    #[serde(rename = "Origin state")]
    pub origin: String,
    pub items: Vec<Item>,
}

#[standin::data]
pub struct Item {
    pub sku: String,
    #[serde(default = "one")]
    #[validate(range(min = 1, max = 99))]
    pub quantity: u8,
}

fn one() -> u8 {
    1
}

#[standin::data]
pub struct Customer {
    pub id: u32,
    pub name: String,
    #[validate(email)]
    pub email: String,
    pub referrer: Option<Box<Customer>>,
}

#[standin::data]
pub struct Search {
    pub status: Option<Status>,
    #[validate(range(min = 1, max = 100))]
    pub limit: Option<u8>,
}

/// A small shop.
#[standin::api]
pub trait Shop {
    /// Orders, newest first.
    #[read]
    async fn orders(&self, search: Option<Search>) -> Vec<Order>;

    #[read]
    async fn customer(&self, id: u32) -> Result<Customer, ApiError>;

    /// Units in stock, by SKU.
    #[read]
    fn stock(&self) -> BTreeMap<String, Item>;

    #[write]
    async fn place(&self, customer_id: u32, #[validate(length(min = 1))] items: Vec<Item>) -> u32;

    /// Refunds an order in full.
    #[write(approval)]
    async fn refund(
        &self,
        order_id: u32,
        /// Shown to the customer.
        #[validate(length(min = 5))]
        reason: String,
    );
}

/// Remembers its calls, and has `word` in all its text.
#[derive(Clone)]
pub struct Store {
    pub word: &'static str,
    pub calls: Arc<Mutex<Vec<&'static str>>>,
}

impl Store {
    pub fn new(word: &'static str) -> Self {
        Self { word, calls: Arc::default() }
    }

    pub fn calls(&self) -> Vec<&'static str> {
        self.calls.lock().unwrap().clone()
    }

    fn note(&self, call: &'static str) -> usize {
        let mut calls = self.calls.lock().unwrap();
        calls.push(call);
        calls.len()
    }
}

impl Shop for Store {
    async fn orders(&self, _: Option<Search>) -> Vec<Order> {
        self.note("orders");
        let order = |(id, status, total)| Order {
            id,
            customer_id: id % 2 + 1,
            status,
            total,
            coupon: (id == 1).then(|| self.word.into()),
            origin: self.word.into(),
            items: vec![Item { sku: "tea".into(), quantity: 2 }],
        };
        [(1, Status::Open, 10.5), (2, Status::Shipped, 20.0), (3, Status::Open, 4.25)]
            .map(order)
            .into()
    }

    async fn customer(&self, id: u32) -> Result<Customer, ApiError> {
        self.note("customer");
        tokio::time::sleep(Duration::from_millis(1)).await;
        if id > 2 {
            return Err(ApiError::new("not_found", format!("{} has no customer {id}", self.word)));
        }
        Ok(Customer { id, name: self.word.into(), email: "a@example.org".into(), referrer: None })
    }

    fn stock(&self) -> BTreeMap<String, Item> {
        self.note("stock");
        [("tea".into(), Item { sku: "tea".into(), quantity: 9 })].into()
    }

    async fn place(&self, _: u32, _: Vec<Item>) -> u32 {
        self.note("place") as u32
    }

    async fn refund(&self, _: u32, _: String) {
        self.note("refund");
    }
}

pub fn runner() -> (Runner, Store) {
    let store = Store::new(SECRET);
    (Runner::new(Live::new(ShopApi, store.clone())), store)
}

pub fn generated() -> Mock {
    Mock::generated(ShopApi::spec()).today("2025-06-01").unwrap()
}

pub fn call(tool: &str, code: &str) -> Reply {
    Reply::call(tool, json!({ "code": code }))
}
