//! The HTTP server: who may ask, and the queue to the game's thread.

mod connections;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::{Request as HttpRequest, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use tokio::sync::oneshot;
use tokio::time::timeout;

use crate::page;
use crate::protocol::{Answer, Refusal, Request, Result};

const MAX_BODY_BYTES: usize = 256 * 1024;
const MAX_QUEUE: usize = 32;
/// How long a request's headers may take to arrive, then its body, and then a poll to begin it.
const PATIENCE: Duration = Duration::from_secs(3);
const NOT_BEGUN: &str =
    "nothing was done: the program is busy, or is not calling `Inspector::poll`";

const RESPONSE_HEADERS: [(&str, &str); 4] = [
    ("cache-control", "no-store"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
    (
        "content-security-policy",
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
];

/// A request that waits for the game's thread.
pub(crate) struct Call {
    request: Request,
    reply: oneshot::Sender<Result<Answer>>,
    /// Set by the game's thread when it begins, or by the server's when it gives up. Whichever sets
    /// it first decides, so the page is never told that a request failed which then takes effect.
    is_decided: Arc<AtomicBool>,
}

impl Call {
    /// Does nothing if the page has left, or was told that the request failed.
    pub(crate) fn answer_with(self, work: impl FnOnce(Request) -> Result<Answer>) {
        if !self.reply.is_closed() && !self.is_decided.swap(true, Relaxed) {
            _ = self.reply.send(work(self.request));
        }
    }
}

pub(crate) struct Server {
    url: String,
    calls: Receiver<Call>,
    /// Dropping the sender ends the thread.
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

struct Gate {
    token: String,
    port: u16,
    calls: SyncSender<Call>,
}

impl Server {
    pub(crate) fn start(port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let help = "help: choose another port, or 0 for any free one";
            let problem = format!("the inspector cannot listen on port {port}: {error}\n{help}");
            io::Error::new(error.kind(), problem)
        })?;
        listener.set_nonblocking(true)?;
        let (port, token) = (listener.local_addr()?.port(), random_token()?);
        let url = format!("http://127.0.0.1:{port}/{token}/");
        let (sender, calls) = sync_channel(MAX_QUEUE);
        let gate = Arc::new(Gate { token, port, calls: sender });

        // The runtime lives wholly on the new thread, so that an async host can start one too.
        let (stop, stopped) = oneshot::channel::<()>();
        let (report, started) = sync_channel(1);
        let serve = move || {
            let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
                Ok(runtime) => runtime,
                Err(error) => return report.send(Err(error)).unwrap_or(()),
            };
            runtime.block_on(async {
                let serving = tokio::net::TcpListener::from_std(listener).map(|listener| {
                    tokio::spawn(connections::accept(listener, gate));
                });
                _ = report.send(serving);
                _ = stopped.await;
            });
        };
        let thread = std::thread::Builder::new().name("sheaf-inspector".into()).spawn(serve)?;
        started.recv().map_err(io::Error::other)??;
        Ok(Self { url, calls, running: Some((stop, thread)) })
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    pub(crate) fn next_call(&self) -> Option<Call> {
        self.calls.try_recv().ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

fn random_token() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

type Rejection = (StatusCode, String);

async fn respond(State(gate): State<Arc<Gate>>, request: HttpRequest) -> Response {
    let mut response = gate.route(request).await.into_response();
    for (name, value) in RESPONSE_HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

impl Gate {
    async fn route(&self, request: HttpRequest) -> std::result::Result<Response, Rejection> {
        let (head, body) = request.into_parts();
        if !self.is_own_page(&head.headers) {
            let problem = "the inspector answers only its own page, at 127.0.0.1 or localhost";
            return Err((StatusCode::FORBIDDEN, problem.into()));
        }
        let path = head.uri.path().trim_start_matches('/');
        let name = path.split_once('/').filter(|(token, _)| self.is_token(token));
        let Some((_, name)) = name else {
            let problem = "open the whole URL that the program printed; it changes with each run";
            return Err((StatusCode::FORBIDDEN, problem.into()));
        };
        match (head.method, name, page::file(name)) {
            (Method::POST, "api", _) => {
                let json = self.ask(body).await?;
                Ok(([(header::CONTENT_TYPE, "application/json")], json).into_response())
            }
            (Method::GET | Method::HEAD, _, Some((media_type, text))) => {
                Ok(([(header::CONTENT_TYPE, media_type)], text).into_response())
            }
            _ => Err((StatusCode::NOT_FOUND, "the inspector has no such page".into())),
        }
    }

    /// `Host` stops a site whose name resolves to loopback, and `Origin` one that posts here.
    fn is_own_page(&self, headers: &HeaderMap) -> bool {
        let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or("");
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        let origin = format!("http://{host}");
        matches!(name, "127.0.0.1" | "localhost")
            && port.parse() == Ok(self.port)
            && headers.get_all(header::ORIGIN).iter().all(|given| *given == *origin)
    }

    /// Takes as long wherever the first difference is.
    fn is_token(&self, given: &str) -> bool {
        let pairs = given.bytes().zip(self.token.bytes());
        given.len() == self.token.len()
            && pairs.fold(0, |differs, (a, b)| std::hint::black_box(differs | (a ^ b))) == 0
    }

    async fn ask(&self, body: Body) -> std::result::Result<String, Rejection> {
        let bytes = timeout(PATIENCE, to_bytes(body, MAX_BODY_BYTES))
            .await
            .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the request arrived too slowly".into()))?
            .map_err(|_| {
                let problem = format!("a request may have at most {MAX_BODY_BYTES} bytes");
                (StatusCode::PAYLOAD_TOO_LARGE, problem)
            })?;
        let request = serde_json::from_slice(&bytes)
            .map_err(|error| (StatusCode::BAD_REQUEST, format!("malformed request: {error}")))?;
        let unavailable = |problem: &str| (StatusCode::SERVICE_UNAVAILABLE, problem.to_owned());
        let (reply, mut answered) = oneshot::channel();
        let is_decided = Arc::new(AtomicBool::new(false));
        let call = Call { request, reply, is_decided: is_decided.clone() };
        self.calls.try_send(call).map_err(|error| match error {
            TrySendError::Full(_) => (StatusCode::TOO_MANY_REQUESTS, NOT_BEGUN.into()),
            TrySendError::Disconnected(_) => unavailable(NOT_BEGUN),
        })?;
        let outcome = match timeout(PATIENCE, &mut answered).await {
            Ok(outcome) => outcome,
            // The program is at work on it, and only the result can say how it went.
            Err(_) if is_decided.swap(true, Relaxed) => answered.await,
            Err(_) => return Err(unavailable(NOT_BEGUN)),
        };
        match outcome {
            Ok(Ok(answer)) => Ok(answer()),
            Ok(Err(Refusal(reason))) => Err((StatusCode::UNPROCESSABLE_ENTITY, reason)),
            Err(_) => Err(unavailable("the program stopped before it had answered")),
        }
    }
}
