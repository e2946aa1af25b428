#[standin::api]
struct Order;

#[standin::data]
trait Shop {}

#[standin::api(name = "shop")]
trait Stock<T> {}

fn main() {}
