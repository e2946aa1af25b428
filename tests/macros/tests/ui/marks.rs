#[standin::api]
trait Shop {
    fn unmarked(&self);

    #[read]
    #[write]
    fn marked_twice(&self);

    #[read(approval)]
    fn unknown_option(&self);

    #[read(timeout = "5s")]
    fn synchronous_with_a_timeout(&self);

    #[write(timeout = "soon")]
    async fn timeout_without_a_unit(&self);

    #[write(undo = absent)]
    fn undone_by_nothing(&self);

    #[write(undo = remove)]
    fn add(&self, name: String);

    #[write]
    fn remove(&self, id: u32);
}

fn main() {
    ShopApi::spec();
}
