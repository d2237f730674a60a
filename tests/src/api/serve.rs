//! Carrying requests to the handler, and its replies and faults to the socket.

use super::message::Fault;
use super::{Reply, Request, Script};
use bytes::Bytes;
use futures_util::{StreamExt, future, stream};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_util::either::Either;
use tokio_util::sync::CancellationToken;

type Body = BoxBody<Bytes, io::Error>;

struct Connection {
    number: usize,
    script: Arc<Script>,
    /// A second handle on the socket, beneath HTTP and TLS.
    socket: std::net::TcpStream,
    close: CancellationToken,
}

pub(super) async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, script: Arc<Script>) {
    // Dropping the set closes the connections along with the listener.
    let mut connections = JoinSet::new();
    for number in 0..usize::MAX {
        if let Ok((stream, _)) = listener.accept().await {
            connections.spawn(serve(stream, tls.clone(), number, script.clone()));
        }
    }
}

async fn serve(stream: TcpStream, tls: Option<TlsAcceptor>, number: usize, script: Arc<Script>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let socket = stream.into_std()?;
    let stream = TcpStream::from_std(socket.try_clone()?)?;
    let stream = match tls {
        Some(tls) => Either::Left(tls.accept(stream).await?),
        None => Either::Right(stream),
    };
    let close = CancellationToken::new();
    let connection = Arc::new(Connection { number, script, socket, close: close.clone() });
    let service = hyper::service::service_fn(move |request| {
        let connection = connection.clone();
        async move {
            let reply = connection.handle(request).await?;
            connection.send(reply).await
        }
    });
    let builder = auto::Builder::new(TokioExecutor::new());
    close.run_until_cancelled(builder.serve_connection(TokioIo::new(stream), service)).await;
    Ok(())
}

impl Connection {
    async fn handle(&self, request: http::Request<Incoming>) -> io::Result<Reply> {
        let (head, body) = request.into_parts();
        let request = Request {
            method: head.method.to_string(),
            path: head.uri.path().to_owned(),
            query: head.uri.query().unwrap_or_default().to_owned(),
            headers: head.headers,
            body: body.collect().await.map_err(io::Error::other)?.to_bytes(),
            http2: head.version == http::Version::HTTP_2,
            connection: self.number,
            received: Instant::now(),
        };
        self.script.requests.lock().unwrap().push(request.clone());
        let script = self.script.clone();
        Ok(tokio::task::spawn_blocking(move || (script.handler)(&request)).await.unwrap_or_else(|panic| {
            self.script.panicked.store(true, Ordering::Relaxed);
            Reply::text(500, panic.to_string())
        }))
    }

    async fn send(&self, reply: Reply) -> io::Result<http::Response<Body>> {
        if !reply.delay.is_zero() {
            tokio::time::sleep(reply.delay).await;
        }
        let mut head = http::Response::builder();
        for (name, value) in &reply.headers {
            head = head.header(name, value);
        }
        let body = match reply.fault {
            None => Full::new(reply.body).map_err(io::Error::other).boxed(),
            Some(fault @ (Fault::CutBody | Fault::StallBody)) => {
                head = head.header("content-length", reply.body.len());
                half_of(reply.body, fault)
            }
            Some(Fault::Stall) => return future::pending().await,
            Some(fault @ (Fault::Raw | Fault::Reset)) => {
                (&self.socket).write_all(&reply.body)?;
                if fault == Fault::Reset {
                    rustix::net::sockopt::set_socket_linger(&self.socket, Some(Duration::ZERO))?;
                }
                self.close.cancel();
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
        };
        head.status(reply.status).body(body).map_err(io::Error::other)
    }
}

fn half_of(body: Bytes, fault: Fault) -> Body {
    let half = stream::iter([Ok(Frame::data(body.slice(..body.len() / 2)))]);
    let end = stream::once(async move {
        if fault == Fault::StallBody {
            future::pending::<()>().await;
        }
        // Lets the first half leave.
        tokio::time::sleep(Duration::from_millis(10)).await;
        Err(io::ErrorKind::ConnectionAborted.into())
    });
    BodyExt::boxed(StreamBody::new(half.chain(end)))
}
