//! A trait, a mock of it, the real thing over a file, and a question.
//!
//! `cargo run --example sales [-- "QUESTION"]` uses the model that the environment sets up, or
//! else the embedded one.

use standin::{ApiError, Assistant, Author, Live, Mock, Runner, model};

/// One sale.
#[standin::data]
pub struct Sale {
    /// YYYY-MM-DD.
    date: String,
    region: Region,
    product: String,
    units: u32,
    /// In euros.
    revenue: f64,
}

#[standin::data]
#[derive(Clone, Copy)]
pub enum Region {
    North,
    South,
    East,
    West,
}

#[standin::api]
pub trait Sales {
    /// The sales of one year.
    #[read]
    async fn sales(
        &self,
        #[validate(range(min = 2000, max = 2100))] year: u16,
    ) -> Result<Vec<Sale>, ApiError>;
}

/// What the model tests against. It sees every value here.
struct MadeUp;

impl Sales for MadeUp {
    async fn sales(&self, year: u16) -> Result<Vec<Sale>, ApiError> {
        let sale = |month, region, product: &str, units| Sale {
            date: format!("{year}-{month:02}-15"),
            region,
            product: product.into(),
            units,
            revenue: f64::from(units) * 10.0,
        };
        Ok(vec![sale(1, Region::North, "Kettle", 2), sale(6, Region::South, "Teapot", 5)])
    }
}

/// What the committed script runs against. The model sees none of it.
struct SalesFile(&'static str);

impl Sales for SalesFile {
    async fn sales(&self, year: u16) -> Result<Vec<Sale>, ApiError> {
        let all: Vec<Sale> =
            csv::Reader::from_path(self.0)?.deserialize().collect::<Result<_, _>>()?;
        Ok(all.into_iter().filter(|sale| sale.date.starts_with(&year.to_string())).collect())
    }
}

fn assistant(model: impl model::Model) -> Assistant {
    let file = SalesFile(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/sales.csv"));
    Assistant::new(
        Author::new(model, Mock::new(SalesApi, || MadeUp)),
        Runner::new(Live::new(SalesApi, file)),
    )
}

#[tokio::main]
async fn main() -> standin::Result<()> {
    let question = std::env::args().nth(1);
    let question = question.as_deref().unwrap_or("How many sales were there in the north in 2025?");
    let name = model::name_from_env().unwrap_or_else(|| "local".into());
    eprintln!("Asking the model `{name}`: {question}");

    let answer = assistant(model::named(&name)?).ask(question).await?;
    eprintln!("{}", answer.script.code());
    println!("{}", answer.run.value().expose());
    Ok(())
}

#[tokio::test]
async fn the_script_runs_on_the_file() {
    let code = "return (await api.sales(2025)).filter((sale) => sale.product === 'Kettle').length;";
    let kettles = include_str!("data/sales.csv").matches(",Kettle,").count();
    let answer =
        assistant(model::Scripted::commits(code)).ask("How many sales of kettles?").await.unwrap();
    assert_eq!(*answer.run.value().expose(), kettles);
    standin::testing::assert_api_files(&SalesApi::spec(), "api-defs/sales");
}
