#[standin::api]
trait Shop {
    type Order;

    #[write]
    fn changes_itself(&mut self);

    #[read]
    fn has_no_self();

    #[read]
    fn generic<T>(&self, value: T);

    #[read]
    fn lends(&self) -> &str;

    #[read]
    fn unnamed(&self, _: u32, inner: Vec<&str>, out: &mut u32);

    #[read]
    fn then(&self);
}

fn main() {}
