//! What `standin::source` has released.

use super::*;

mod of_source_mcp {
    use super::*;
    fn traits(this: source::Mcp) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn from_file(path: impl AsRef<Path>) -> Result<Vec<(String, source::Mcp)>> { <source::Mcp>::from_file(path) }
    fn command(words: impl IntoIterator<Item = impl Into<String>>) -> source::Mcp { <source::Mcp>::command(words) }
    fn url(url: impl Into<String>) -> source::Mcp { <source::Mcp>::url(url) }
    fn env(this: source::Mcp, name: impl Into<String>, value: impl Into<String>) -> source::Mcp { <source::Mcp>::env(this, name, value) }
    fn header(this: source::Mcp, name: impl Into<String>, value: impl Into<String>) -> source::Mcp { <source::Mcp>::header(this, name, value) }
    fn reads(this: source::Mcp, pattern: impl Into<String>) -> source::Mcp { <source::Mcp>::reads(this, pattern) }
    fn timeout(this: source::Mcp, timeout: Duration) -> source::Mcp { <source::Mcp>::timeout(this, timeout) }
    async fn open(this: source::Mcp) -> Result<Live> { <source::Mcp>::open(this).await }
}

mod of_source_open_api {
    use super::*;
    fn traits(this: source::OpenApi) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(location: impl Into<String>) -> source::OpenApi { <source::OpenApi>::new(location) }
    fn base_url(this: source::OpenApi, url: impl Into<String>) -> source::OpenApi { <source::OpenApi>::base_url(this, url) }
    fn variable(this: source::OpenApi, name: impl Into<String>, value: impl Into<String>) -> source::OpenApi { <source::OpenApi>::variable(this, name, value) }
    fn header(this: source::OpenApi, name: impl Into<String>, value: impl Into<String>) -> source::OpenApi { <source::OpenApi>::header(this, name, value) }
    fn bearer(this: source::OpenApi, token: &str) -> source::OpenApi { <source::OpenApi>::bearer(this, token) }
    fn basic(this: source::OpenApi, user: &str, password: &str) -> source::OpenApi { <source::OpenApi>::basic(this, user, password) }
    fn api_key(this: source::OpenApi, key: impl Into<String>) -> source::OpenApi { <source::OpenApi>::api_key(this, key) }
    fn reads(this: source::OpenApi, pattern: impl Into<String>) -> source::OpenApi { <source::OpenApi>::reads(this, pattern) }
    fn timeout(this: source::OpenApi, timeout: Duration) -> source::OpenApi { <source::OpenApi>::timeout(this, timeout) }
    fn max_reply(this: source::OpenApi, max_reply: usize) -> source::OpenApi { <source::OpenApi>::max_reply(this, max_reply) }
    async fn open(this: source::OpenApi) -> Result<Live> { <source::OpenApi>::open(this).await }
}

mod of_source_data {
    use super::*;
    fn traits(this: source::Data) -> impl Send + Sync + Unpin + Clone + Debug { this }
    fn new(place: impl AsRef<Path>) -> source::Data { <source::Data>::new(place) }
    fn and(this: source::Data, place: impl AsRef<Path>) -> source::Data { <source::Data>::and(this, place) }
    fn name(this: source::Data, name: &str) -> source::Data { <source::Data>::name(this, name) }
    fn reading(this: source::Data, reading: source::Reading) -> source::Data { <source::Data>::reading(this, reading) }
    fn reveal(this: source::Data, column: impl Into<String>) -> source::Data { <source::Data>::reveal(this, column) }
    fn pin(this: source::Data, spec: Spec) -> source::Data { <source::Data>::pin(this, spec) }
    fn limits(this: source::Data, limits: &Limits) -> source::Data { <source::Data>::limits(this, limits) }
    fn on_progress(this: source::Data, listener: impl Fn(source::Loading<'_>) + Send + Sync + 'static) -> source::Data { <source::Data>::on_progress(this, listener) }
    async fn open(this: &source::Data) -> Result<Live> { <source::Data>::open(this).await }
}

mod of_source_date_order {
    use super::*;
    fn traits(this: source::DateOrder) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + DeserializeOwned { this }
    fn variants(this: source::DateOrder) { match this { source::DateOrder::Dmy => {} source::DateOrder::Mdy => {} _ => {} } }
}

mod of_source_decimal {
    use super::*;
    fn traits(this: source::Decimal) -> impl Send + Sync + Unpin + Clone + Copy + Debug + PartialEq + Eq + DeserializeOwned { this }
    fn variants(this: source::Decimal) { match this { source::Decimal::Point => {} source::Decimal::Comma => {} _ => {} } }
}

mod of_source_loading {
    use super::*;
    fn traits(this: source::Loading<'static>) -> impl Send + Sync + Unpin + Clone + Copy + Debug { this }
    fn fields(source::Loading { path, done, total, .. }: source::Loading<'static>) -> (&'static Path, u64, u64,) { (path, done, total,) }
}

mod of_source_reading {
    use super::*;
    fn traits(this: source::Reading) -> impl Send + Sync + Unpin + Clone + Debug + Default + PartialEq + DeserializeOwned { this }
    fn fields(source::Reading { encoding, delimiter, decimal, dates, header_row, .. }: source::Reading) -> (Option<String>, Option<char>, Option<source::Decimal>, Option<source::DateOrder>, Option<u64>,) { (encoding, delimiter, decimal, dates, header_row,) }
}

fn source_shape_of<'v>(values: impl IntoIterator<Item = &'v Value>) -> Value { standin::source::shape_of(values) }

fn source_shape_of_input<'v>(values: impl IntoIterator<Item = &'v Value>) -> Value { standin::source::shape_of_input(values) }
