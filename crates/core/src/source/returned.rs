//! Tells from a method's return type whether it can fail, and whether it gives one value or rows.
//!
//! A macro sees only names, and an alias can have any. So the macro writes calls on a [`Returned`],
//! and the compiler chooses: an inherent method where the type has one, and else a trait's.

use std::convert::Infallible;
use std::future::{Ready, ready};
use std::marker::PhantomData;
use std::pin::pin;

use futures_util::{FutureExt, Stream, StreamExt, stream};
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{Arguments, Call, ErrorCode, ErrorCodes, Output, Query, Rows, Table};
use crate::spec::Delivery;
use crate::{ApiError, Method};

/// Rows that are read ahead of the script.
const BUFFERED_ROWS: usize = 256;

macro_rules! markers {
    ($($(#[$doc:meta])* $name:ident<$($param:ident),*>;)*) => {$(
        $(#[$doc])*
        pub struct $name<$($param),*>(PhantomData<fn() -> ($($param,)*)>);

        impl<$($param),*> Default for $name<$($param),*> {
            fn default() -> Self {
                Self(PhantomData)
            }
        }

        impl<$($param),*> Clone for $name<$($param),*> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($param),*> Copy for $name<$($param),*> {}
    )*};
}

markers! {
    /// A type that is yet to be told apart.
    Returned<T>;
    /// A `Result`.
    Fallible<T, E>;
    /// Any other type.
    Plain<T>;
    /// An error with codes of its own.
    Coded<E>;
    /// Any other error.
    Uncoded<E>;
    /// One value.
    Single<T>;
    /// A stream of these.
    Streamed<T>;
    /// A [`Table`] of these.
    Tabled<T>;
}

impl<T, E> Returned<Result<T, E>> {
    pub fn outcome(self) -> Fallible<T, E> {
        Fallible::default()
    }
}

impl<E: ErrorCodes> Returned<E> {
    pub fn codes(self) -> Coded<E> {
        Coded::default()
    }
}

impl<S: Stream> Returned<S> {
    pub fn stream(self) -> Streamed<S::Item> {
        Streamed::default()
    }
}

impl<Row> Single<Table<Row>> {
    pub fn table(self) -> Tabled<Row> {
        Tabled::default()
    }
}

/// What a type is if no inherent method has said otherwise.
pub trait Otherwise<T>: Sized {
    fn outcome(self) -> Plain<T> {
        Plain::default()
    }

    fn codes(self) -> Uncoded<T> {
        Uncoded::default()
    }

    fn stream(self) -> Single<T> {
        Single::default()
    }
}

impl<T> Otherwise<T> for Returned<T> {}

/// The same for what is no table.
pub trait NoTable: Sized {
    fn table(self) -> Self {
        self
    }
}

impl<T> NoTable for Single<T> {}
impl<T> NoTable for Streamed<T> {}

impl<T, E> Fallible<T, E> {
    pub fn value(self) -> Returned<T> {
        Returned::default()
    }

    pub fn error(self) -> Returned<E> {
        Returned::default()
    }
}

impl<T> Plain<T> {
    /// Only a stream's items are looked into again.
    pub fn outcome(self) -> Self {
        self
    }

    pub fn value(self) -> Returned<T> {
        Returned::default()
    }

    pub fn error(self) -> Returned<Infallible> {
        Returned::default()
    }
}

/// Turns an error into what a script sees.
#[diagnostic::on_unimplemented(
    message = "this method's error cannot be shown to a script",
    note = "implement `std::error::Error` for it, or add `#[derive(standin::ErrorCodes)]`"
)]
pub trait Convert<E>: Copy + Send {
    fn convert(self, error: E) -> ApiError;
}

impl<E: ErrorCodes> Convert<E> for Coded<E> {
    fn convert(self, error: E) -> ApiError {
        error.into_api_error()
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<ApiError>> Convert<E> for Uncoded<E> {
    fn convert(self, error: E) -> ApiError {
        error.into()
    }
}

impl<E: ErrorCodes> Coded<E> {
    pub fn list(self) -> Vec<ErrorCode> {
        E::codes()
    }
}

impl<E> Uncoded<E> {
    pub fn list(self) -> Vec<ErrorCode> {
        Vec::new()
    }
}

/// Takes the value out of an `R`. A value may borrow, so its type is not the declared one.
pub trait Unwrap<R>: Copy + Send {
    type Value;

    fn value_of(self, returned: R) -> Result<Self::Value, ApiError>;
}

impl<T, E, V, C: Convert<E>> Unwrap<Result<V, E>> for (Fallible<T, E>, C) {
    type Value = V;

    fn value_of(self, returned: Result<V, E>) -> Result<V, ApiError> {
        returned.map_err(|error| self.1.convert(error))
    }
}

impl<T, V> Unwrap<V> for (Plain<T>, Uncoded<Infallible>) {
    type Value = V;

    fn value_of(self, returned: V) -> Result<V, ApiError> {
        Ok(returned)
    }
}

/// What a method that writes may return.
#[diagnostic::on_unimplemented(
    message = "only a #[read] method can return a stream or a table",
    note = "a write's whole answer is recorded, so return a `Vec`"
)]
pub trait OneValue {}

impl<T> OneValue for Single<T> {}

pub fn expect_one_value(_: impl OneValue) {}

impl<T> Single<T> {
    pub fn item(self) -> Plain<T> {
        Plain::default()
    }

    pub fn rows(self) -> Option<Delivery> {
        None
    }

    pub fn open(self, _: &Method, _: &mut Arguments) -> Result<(Self, Self), ApiError> {
        Ok((self, self))
    }

    pub fn give(self, value: T, _: impl Sized) -> Ready<Result<Output, ApiError>>
    where
        T: Serialize,
    {
        ready(Output::of(&value))
    }

    pub fn call(
        self,
        work: impl Future<Output = Result<Output, ApiError>> + Send + 'static,
    ) -> Call {
        Box::pin(work)
    }
}

impl<T> Streamed<T> {
    pub fn item(self) -> Returned<T> {
        Returned::default()
    }

    pub fn rows(self) -> Option<Delivery> {
        Some(Delivery::Stream)
    }

    pub fn open(
        self,
        method: &Method,
        arguments: &mut Arguments,
    ) -> Result<(StreamWriter, RowReader), ApiError> {
        let (sender, reader) = RowReader::open(method, arguments)?;
        Ok((StreamWriter(sender), reader))
    }
}

impl<Row> Tabled<Row> {
    pub fn item(self) -> Plain<Row> {
        Plain::default()
    }

    pub fn rows(self) -> Option<Delivery> {
        Some(Delivery::Rows)
    }

    pub fn open(
        self,
        method: &Method,
        arguments: &mut Arguments,
    ) -> Result<(TableWriter, RowReader), ApiError> {
        let (sender, reader) = RowReader::open(method, arguments)?;
        Ok((TableWriter(sender, reader.query.clone()), reader))
    }
}

type Sender = mpsc::Sender<Result<Value, ApiError>>;

/// A stream may borrow the service and the arguments, so it stays inside the future that owns
/// those, and its rows come out through a channel.
pub struct StreamWriter(Sender);

pub struct TableWriter(Sender, Query);

pub struct RowReader {
    query: Query,
    receiver: mpsc::Receiver<Result<Value, ApiError>>,
}

fn json_of(row: &impl Serialize) -> Result<Value, ApiError> {
    match Output::of(row)? {
        Output::Value(value) => Ok(value),
        _ => Ok(Value::Null),
    }
}

impl StreamWriter {
    pub async fn give<S: Stream, U: Unwrap<S::Item, Value: Serialize>>(
        self,
        rows: S,
        unwrap: U,
    ) -> Result<(), ApiError> {
        let mut rows = pin!(rows);
        loop {
            let row = match rows.next().await {
                Some(item) => json_of(&unwrap.value_of(item)?)?,
                None => return Ok(()),
            };
            _ = self.0.send(Ok(row)).await;
        }
    }
}

impl TableWriter {
    pub async fn give<Row: Serialize>(
        self,
        table: Table<Row>,
        _: impl Sized,
    ) -> Result<(), ApiError> {
        let unwrap = (Fallible::<Row, ApiError>::default(), Uncoded::default());
        StreamWriter(self.0).give((table.0)(self.1), unwrap).await
    }
}

impl RowReader {
    fn open(method: &Method, arguments: &mut Arguments) -> Result<(Sender, Self), ApiError> {
        let query = Query::read(method, arguments)?;
        arguments.shift_remove(method.query_name());
        let (sender, receiver) = mpsc::channel(BUFFERED_ROWS);
        Ok((sender, Self { query, receiver }))
    }

    /// `work` runs only while rows are asked for. Its error comes after the rows that it gave.
    pub fn call(self, work: impl Future<Output = Result<(), ApiError>> + Send + 'static) -> Call {
        let Self { query, mut receiver } = self;
        let mut work = Some(work.boxed());
        let mut failure = None;
        let rows = stream::poll_fn(move |context| {
            if receiver.is_empty()
                && let Some(std::task::Poll::Ready(done)) =
                    work.as_mut().map(|it| it.poll_unpin(context))
            {
                work = None;
                failure = done.err();
            }
            receiver.poll_recv(context).map(|row| row.or_else(|| failure.take().map(Err)))
        });
        Box::pin(ready(Ok(Output::Rows(Rows::new(query, rows)))))
    }
}
