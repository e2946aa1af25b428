//! Accepts connections, and closes those that have gone quiet.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use futures_util::future::{Either, select};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

use super::peer::Connection;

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
    let server_port = listener.local_addr().map_or(0, |it| it.port());
    let connections = GracefulShutdown::new();
    let mut shutdown = pin!(shutdown);
    // Unlike tokio's own `accept`, this one waits and tries again when there are no file handles left.
    while let Either::Left(((stream, client), _)) =
        select(pin!(Listener::accept(&mut listener)), &mut shutdown).await
    {
        let routes = TowerToHyperService::new(router.clone());
        let service = service_fn(move |mut request| {
            request.extensions_mut().insert(Connection { client, server_port });
            routes.call(request)
        });
        tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
    }
    drop(listener);
    connections.shutdown().await;
}
