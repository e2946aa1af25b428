//! Events as a stream.

use futures_util::Stream;

/// A listener for `on_event`, and the stream of what it hears. The stream ends once the listener is dropped.
///
/// ```
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// use futures_util::StreamExt;
/// use standin::{Live, Runner, Script};
///
/// let (listener, events) = standin::event_stream();
/// Runner::new(Live::default()).on_event(listener).run(&Script::new("return 1;")).await?;
/// assert_eq!(events.count().await, 2);
/// # Ok::<(), standin::Error>(()) }).unwrap();
/// ```
pub fn event_stream<E: Clone + Send + 'static>()
-> (impl Fn(&E) + Send + Sync + 'static, impl Stream<Item = E> + Send + Unpin) {
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    (
        move |event: &E| _ = sender.send(event.clone()),
        futures_util::stream::poll_fn(move |context| receiver.poll_recv(context)),
    )
}
