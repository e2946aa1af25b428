struct Secret;

#[standin::api]
trait Vault {
    #[read]
    fn open(&self) -> Secret;

    #[write]
    fn drain(&self) -> standin::Table<u32>;
}

#[derive(standin::ErrorCodes)]
enum Unmarked {
    Gone,
}

fn main() {}
