//! One connection from Terraform, as the gRPC server reads and writes it.

use std::{
    io::{self, IoSlice},
    pin::Pin,
    task::{Context, Poll, ready},
};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// The HTTP/2 frame that answers the ping with which Go's gRPC measures bandwidth. One comes with each small call, and
/// answering it apart would wake Terraform twice. Nothing waits for it, as something may for any other ping's answer.
const PROBE_ANSWER: &[u8] = &[0, 0, 8, 6, 1, 0, 0, 0, 0, 2, 4, 16, 16, 9, 14, 7, 7];

pub trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

/// A connection of any kind, so that the server is compiled once.
pub struct Connection {
    stream: Box<dyn Duplex>,
    /// Goes ahead of the next write.
    held: &'static [u8],
}

impl From<Box<dyn Duplex>> for Connection {
    fn from(stream: Box<dyn Duplex>) -> Self {
        Connection { stream, held: &[] }
    }
}

impl tonic::transport::server::Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        if self.held.is_empty() && bytes == PROBE_ANSWER {
            self.held = PROBE_ANSWER;
            return Poll::Ready(Ok(bytes.len()));
        }
        loop {
            let held = self.held;
            let parts = [held, bytes].map(IoSlice::new);
            let written = ready!(Pin::new(&mut self.stream).poll_write_vectored(context, &parts))?;
            self.held = held.get(written..).unwrap_or_default();
            if written == 0 || written > held.len() {
                return Poll::Ready(Ok(written.saturating_sub(held.len())));
            }
        }
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn only_a_probes_answer_waits_and_every_byte_arrives_in_order() {
        let other_answer = [&PROBE_ANSWER[..9], &[0; 8]].concat();
        let later = [PROBE_ANSWER, b"reply", PROBE_ANSWER, &other_answer];
        for room in [1, 5, 17, 18, 1000] {
            let (ours, mut theirs) = tokio::io::duplex(room);
            let mut connection = Connection::from(Box::new(ours) as Box<dyn Duplex>);
            connection.write_all(PROBE_ANSWER).await.unwrap();
            connection.flush().await.unwrap();
            assert!(theirs.read_u8().now_or_never().is_none());

            let write = async move {
                for bytes in later {
                    connection.write_all(bytes).await.unwrap();
                }
            };
            let mut arrived = Vec::new();
            tokio::join!(write, theirs.read_to_end(&mut arrived)).1.unwrap();
            assert_eq!(arrived, [PROBE_ANSWER, &later.concat()].concat(), "{room}");
        }
    }
}
