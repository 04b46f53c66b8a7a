//! A connection that writes only once the other calls that are ready have added their answers.
//!
//! Calls that arrived together are then answered together, and their peer is woken once.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub struct Socket<S> {
    pub stream: S,
    /// If it says that it is, h2 sends each answer of over 256 bytes by itself.
    is_vectored: bool,
    /// The size of the write that was put off. The libraries' buffers bound how far it can grow.
    offered: usize,
}

impl<S> Socket<S> {
    pub fn new(stream: S, is_vectored: bool) -> Self {
        Self {
            stream,
            is_vectored,
            offered: 0,
        }
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Socket<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let size = slices.iter().map(|it| it.len()).sum();
        // The write is put off for as long as it keeps growing.
        if size > std::mem::replace(&mut self.offered, size) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let written = ready!(match slices {
            [only] => Pin::new(&mut self.stream).poll_write(context, only),
            _ => Pin::new(&mut self.stream).poll_write_vectored(context, slices),
        });
        self.offered = 0;
        Poll::Ready(written)
    }

    fn is_write_vectored(&self) -> bool {
        self.is_vectored
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Socket<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}
