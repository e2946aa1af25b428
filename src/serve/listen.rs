//! Accepts connections, and closes those that have gone quiet.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use futures_util::future::{Either, select};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

/// It ends once `shutdown` is ready and the requests under way have been answered.
pub(super) async fn serve(
    mut listener: TcpListener,
    router: Router,
    idle_timeout: Duration,
    shutdown: impl Future<Output = ()>,
) {
    let mut http = http1::Builder::new();
    // Its clock runs whenever a connection waits for a request, and never while one is answered.
    http.timer(TokioTimer::new()).header_read_timeout(idle_timeout);
    let connections = GracefulShutdown::new();
    let mut shutdown = pin!(shutdown);
    // Unlike tokio's own `accept`, this one waits and tries again when there are no file handles left.
    while let Either::Left(((stream, _), _)) =
        select(pin!(Listener::accept(&mut listener)), &mut shutdown).await
    {
        let service = TowerToHyperService::new(router.clone());
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    connections.shutdown().await;
}
