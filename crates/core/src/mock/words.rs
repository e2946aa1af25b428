//! Names as words, so that `customerId`, `customer_id` and `Customer ID` read the same.

use heck::ToSnakeCase;

use crate::spec::names;
pub(super) use crate::text::{is_among, plain};

/// A name in lower-case words. The methods that test it take words with spaces between them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Words(pub Vec<String>);

pub(super) fn singular(word: &str) -> String {
    match word {
        "people" => "person".into(),
        "children" => "child".into(),
        "statuses" => "status".into(),
        "ids" => "id".into(),
        _ => names::singular(word),
    }
}

impl Words {
    pub fn of(name: &str) -> Self {
        let snake_case = name.to_snake_case();
        Self(snake_case.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect())
    }

    pub fn has(&self, any_of: &str) -> bool {
        self.0.iter().any(|word| is_among(word, any_of))
    }

    pub fn ends(&self, any_of: &str) -> bool {
        self.0.last().is_some_and(|word| is_among(word, any_of))
    }

    /// Whether its words, run together, are one of these.
    pub fn is(&self, any_of: &str) -> bool {
        is_among(&self.joined(), any_of)
    }

    pub fn joined(&self) -> String {
        self.0.concat()
    }

    pub fn without(&self, any_of: &str) -> Self {
        Self(self.0.iter().filter(|word| !is_among(word, any_of)).cloned().collect())
    }

    /// The same with its last word in the singular.
    pub fn singular(mut self) -> Self {
        if let Some(last) = self.0.last_mut() {
            *last = singular(last);
        }
        self
    }

    /// What it names one of: the `order` of `openOrders`.
    pub fn noun(&self) -> String {
        self.0.last().map(|word| singular(word)).unwrap_or_default()
    }

    /// All but its last word: the `customer` of `customerId`.
    pub fn stem(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn is_key(&self) -> bool {
        self.ends("id ids uid uuid guid sid sku")
    }

    /// Whether it names a person, or someone's role.
    pub fn is_person(&self) -> bool {
        const PEOPLE: &str = "person user customer client contact employee staff member author owner \
            assignee reporter creator manager student teacher patient doctor guest player driver \
            participant attendee organizer sender recipient buyer seller colleague candidate lead";
        is_among(&self.noun(), PEOPLE)
            || self.0.len() > 1 && self.ends("by")
            || self.is("assignedto")
    }
}
