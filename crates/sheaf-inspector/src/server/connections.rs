//! Accepting connections, and ending those that hold a place without using it.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::handler::Handler;
use axum::http::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::{Gate, PATIENCE, respond};

/// Further ones wait in the system's backlog, where they take none of the program's descriptors.
const MAX_CONNECTIONS: usize = 64;
/// A connection that neither begins nor awaits a request in a whole such period is not reading its
/// answer.
const STALL: Duration = Duration::from_secs(2 * PATIENCE.as_secs() + 1);

/// Runs until its runtime is dropped.
pub(super) async fn accept(listener: TcpListener, gate: Arc<Gate>) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // The program may be out of descriptors, and trying again at once would spin.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        let gate = gate.clone();
        tokio::spawn(async move {
            converse(stream, gate).await;
            drop(place);
        });
    }
}

async fn converse(stream: TcpStream, gate: Arc<Gate>) {
    let was_active = &AtomicBool::new(false);
    let is_waiting = &AtomicBool::new(false);
    let service = &TowerToHyperService::new(respond.with_state(gate));
    let noting = service_fn(|request: Request<Incoming>| async move {
        is_waiting.store(true, Relaxed);
        let response = service.call(request).await;
        is_waiting.store(false, Relaxed);
        was_active.store(true, Relaxed);
        response
    });
    let mut options = http1::Builder::new();
    options.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let mut connection = pin!(options.serve_connection(TokioIo::new(stream), noting));
    while timeout(STALL, connection.as_mut()).await.is_err()
        && (was_active.swap(false, Relaxed) || is_waiting.load(Relaxed))
    {}
}
