//! Passing a request, and perhaps its WebSocket, on to another replica.

use std::io;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::extract::ws::close_code;
use axum::http::header::{CONNECTION, CONTENT_LENGTH, CONTENT_TYPE, EXPECT, TRANSFER_ENCODING};
use axum::http::{StatusCode, Version};
use axum::response::Response;
use futures_util::StreamExt;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::net::TcpStream;

use super::connections::Connection;
use super::extract::Received;
use super::{App, Life};
use crate::stream::{mjpeg, socket};

const CONNECT_PATIENCE: Duration = Duration::from_secs(2);

/// Makes one request on a connection of its own.
pub async fn send(address: &str, request: Request) -> io::Result<Response> {
    let stream = tokio::time::timeout(CONNECT_PATIENCE, TcpStream::connect(address)).await??;
    stream.set_nodelay(true)?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(connection.with_upgrades());
    Ok(sender.send_request(request).await.map_err(io::Error::other)?.map(Body::new))
}

pub async fn forward(app: &App, replica: &str, address: &str, mut request: Request) -> io::Result<Response> {
    let (client, open) = (hyper::upgrade::on(&mut request), request.extensions().get::<Connection>().cloned());
    *request.body_mut() = request.extensions().get::<Received>().map(Received::bytes).unwrap_or_default().into();
    *request.version_mut() = Version::HTTP_11;
    [CONTENT_LENGTH, TRANSFER_ENCODING, EXPECT].iter().for_each(|name| _ = request.headers_mut().remove(name));
    // An owner that hangs, or whose machine has gone, closes nothing: only its lease tells.
    let mut response = tokio::select! {
        response = send(address, request) => response?,
        () = app.sessions.until_lapsed(replica) => return Err(io::ErrorKind::TimedOut.into()),
    };
    let (closing, sessions, replica) = (app.reaches(Life::Closing), app.sessions.clone(), replica.to_owned());
    let over = async move {
        tokio::select! {
            () = closing => {}
            () = sessions.until_lapsed(&replica) => {}
        }
    };
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        let owner = hyper::upgrade::on(&mut response);
        tokio::spawn(async move {
            if let Ok((client, owner)) = tokio::try_join!(client, owner) {
                let _ = splice(TokioIo::new(client), TokioIo::new(owner), over).await;
            }
            drop(open);
        });
        return Ok(response);
    }
    response.headers_mut().remove(CONNECTION);
    let is_endless = response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == mjpeg::MEDIA_TYPE);
    Ok(if is_endless {
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(over)))
    } else {
        response
    })
}

/// Copies a WebSocket both ways. When the owner goes or `over` comes, it tells the client to reconnect.
async fn splice(
    client: impl AsyncRead + AsyncWrite,
    owner: impl AsyncRead + AsyncWrite,
    over: impl Future,
) -> io::Result<()> {
    const CLOSE: u8 = 0x88;
    let ((mut from_client, mut to_client), (from_owner, mut to_owner)) =
        (tokio::io::split(client), tokio::io::split(owner));
    let (mut from_owner, mut over) = (tokio::io::BufReader::new(from_owner), std::pin::pin!(over));
    let upward = async {
        // A write that fails means that the owner has gone, which the other direction deals with.
        let _ = tokio::io::copy(&mut from_client, &mut to_owner).await;
        let _ = to_owner.shutdown().await;
        std::future::pending().await
    };
    let downward = async {
        loop {
            let frame = tokio::select! {
                biased;
                _ = &mut over => None,
                frame = read_frame(&mut from_owner) => frame.ok(),
            };
            let frame = frame.unwrap_or_else(|| [[CLOSE, 2], close_code::RESTART.to_be_bytes()].concat());
            to_client.write_all(&frame).await?;
            if frame[0] == CLOSE {
                return to_client.shutdown().await;
            }
        }
    };
    tokio::select! {
        ended = upward => ended,
        ended = downward => ended,
    }?;
    tokio::time::timeout(socket::LINGER, tokio::io::copy(&mut from_client, &mut tokio::io::sink())).await?.map(drop)
}

/// One of a server's frames, which have no mask (RFC 6455, section 5.2).
async fn read_frame(from: &mut (impl AsyncRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut frame = vec![0; 2];
    from.read_exact(&mut frame).await?;
    let length = match frame[1] {
        126 => from.read_u16().await.inspect(|length| frame.extend(length.to_be_bytes()))?.into(),
        127 => from.read_u64().await.inspect(|length| frame.extend(length.to_be_bytes()))?,
        short => short.into(),
    };
    let read = from.take(length).read_to_end(&mut frame).await?;
    if read as u64 == length { Ok(frame) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
