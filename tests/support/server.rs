//! A local HTTP server that answers from a function, and keeps what it was sent.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

#[derive(Debug, Clone)]
pub struct Request {
    /// How many came before it.
    pub number: usize,
    /// The request line and headers.
    pub head: String,
    pub body: serde_json::Value,
    pub at: std::time::Instant,
}

pub type Response = (u16, Vec<&'static str>, String);

pub struct Server {
    pub url: String,
    pub requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let mut reader = BufReader::new(&stream);
                let head: String = reader
                    .by_ref()
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .map(|line| line.to_lowercase() + "\n")
                    .collect();
                let length =
                    head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok()).unwrap_or(0);
                let request = Request {
                    number,
                    head,
                    body: serde_json::from_reader(reader.take(length)).unwrap_or_default(),
                    at: std::time::Instant::now(),
                };
                let (status, headers, body) = answer(&request);
                requests.lock().unwrap().push(request);
                let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n{body}",
                    body.len()
                );
            }
        });
        server
    }
}
