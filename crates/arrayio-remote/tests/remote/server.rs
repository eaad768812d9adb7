//! An HTTP server on loopback that serves one object in ranges, records the requests and misbehaves on demand.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

/// After this many, the server answers 400, which no client retries.
const MAX_REQUESTS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Faithful,
    /// With a body that repeats the request, as S3's do.
    Status(u16),
    IgnoreRange,
    IgnoreCondition,
    HangUp,
    HangUpInBody,
    /// Half of the range, with a Content-Length to match.
    ShortBody,
    /// With this status and no length: the range for 206, and else the whole object.
    Chunked(u16),
    /// In twenty parts, with this pause before each.
    Slow(Duration),
    /// Nothing, until the client hangs up.
    Silence,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub head: String,
    pub range: Range<u64>,
}

pub struct State {
    pub content: Arc<Vec<u8>>,
    /// Lines for the head, such as an ETag or Last-Modified.
    pub validator: &'static str,
    /// By the request's number.
    pub answer: fn(usize) -> Answer,
    pub requests: Vec<Request>,
    is_stopped: bool,
}

pub struct Server {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Server {
    pub fn start(content: &[u8]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let content = Arc::new(content.to_vec());
        let validator = "ETag: \"1\"";
        let state = State { content, validator, answer: |_| Answer::Faithful, requests: Vec::new(), is_stopped: false };
        let server = Self { address: listener.local_addr().unwrap(), state: Arc::new(Mutex::new(state)) };
        let state = server.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().take(2 * MAX_REQUESTS).flatten() {
                if state.lock().unwrap().is_stopped {
                    break;
                }
                let state = state.clone();
                thread::spawn(move || serve(&stream, &state));
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.state().is_stopped = true;
        // Wakes the listener.
        _ = TcpStream::connect(self.address);
    }
}

fn serve(stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    for _ in 0..MAX_REQUESTS {
        let head = lines.by_ref().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        if head.is_empty() || !respond(stream, &head, state)? {
            break;
        }
    }
    Ok(())
}

/// Tells whether the connection stays open.
fn respond(mut stream: &TcpStream, head: &str, state: &Mutex<State>) -> io::Result<bool> {
    let header = |start: &str| head.lines().find_map(|line| line.strip_prefix(start));
    let (first, last) = header("range: bytes=").and_then(|range| range.split_once('-')).expect("a range");
    let mut state = state.lock().unwrap();
    let content = state.content.clone();
    let validator = state.validator;
    let number = state.requests.len();
    let range = first.parse().unwrap()..content.len().min(last.parse::<usize>().unwrap() + 1);
    state.requests.push(Request { head: head.into(), range: range.start as u64..range.end as u64 });
    let is_stale = header("if-match: ").is_some_and(|tag| tag.starts_with("W/") || !validator.ends_with(tag));
    let answer = match (state.answer)(number) {
        _ if number >= MAX_REQUESTS => Answer::Status(400),
        Answer::Faithful if is_stale => Answer::Status(412),
        Answer::Faithful if range.is_empty() => Answer::Status(416),
        answer => answer,
    };
    drop(state);

    let complaint = format!("<Error><Code>Refused</Code><Request>{head}</Request></Error>");
    let (status, body) = match answer {
        Answer::HangUp => return Ok(false),
        Answer::Status(status) => (status, complaint.as_bytes()),
        Answer::Silence => return io::copy(&mut stream, &mut io::sink()).map(|_| false),
        Answer::IgnoreRange | Answer::Chunked(200) => (200, &content[..]),
        Answer::ShortBody => (206, &content[range.start..range.start + range.len() / 2]),
        _ => (206, &content[range.clone()]),
    };
    let mut head = format!("HTTP/1.1 {status} \r\n{validator}\r\n");
    if status != 200 {
        head += &format!("Content-Range: bytes {}-{}/{}\r\n", range.start, range.end.saturating_sub(1), content.len());
    }
    if let Answer::Chunked(_) = answer {
        write!(stream, "{head}Transfer-Encoding: chunked\r\n\r\n")?;
        for part in body.chunks(50_000).chain([&[][..]]) {
            stream.write_all(&[format!("{:x}\r\n", part.len()).as_bytes(), part, b"\r\n"].concat())?;
        }
        return Ok(true);
    }
    stream.write_all(format!("{head}Content-Length: {}\r\n\r\n", body.len()).as_bytes())?;
    if let Answer::Slow(pause) = answer {
        for part in body.chunks(body.len().div_ceil(20)) {
            thread::sleep(pause);
            stream.write_all(part)?;
        }
        return Ok(true);
    }
    let stays_open = answer != Answer::HangUpInBody;
    stream.write_all(if stays_open { body } else { &body[..body.len() / 3] })?;
    Ok(stays_open)
}
