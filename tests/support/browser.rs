//! A running dashboard, and real Chromium driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{PROGRAM, Sandbox, eventually, free_port, needs};

/// A process that ends with the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The server and its address.
pub fn serve(shop: &Sandbox) -> (Running, String) {
    serve_with(shop, &[])
}

pub fn serve_with(shop: &Sandbox, flags: &[&str]) -> (Running, String) {
    let mut server = Running(
        shop.command(PROGRAM, &["serve", "--port", "0"])
            .args(flags)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let address = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (server, address)
}

pub fn http() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into()
}

pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn start() -> Self {
        needs("Chromium");
        let port = free_port();
        let driver = Command::new("chromedriver")
            .arg(format!("--port={port}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn();
        let mut browser = Self {
            session: format!("http://127.0.0.1:{port}/session"),
            _driver: Running(driver.expect("`.ci/test` installs chromedriver")),
        };
        eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
        let args = [
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let started =
            browser.post("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": args}}}}));
        browser.session += &format!("/{}", started["sessionId"].as_str().unwrap_or_else(|| panic!("{started}")));
        browser
    }

    fn post(&self, path: &str, body: Value) -> Value {
        let answer =
            http().post(format!("{}{path}", self.session)).send(body.to_string()).unwrap().into_body().into_reader();
        serde_json::from_reader::<_, Value>(answer).unwrap()["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    pub fn eval(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    pub fn press(&self, keys: &str) {
        let actions: Vec<Value> =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}))).collect();
        self.post("/actions", json!({"actions": [{"type": "key", "id": "keys", "actions": actions}]}));
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        eventually(|| {
            self.eval("document.readyState == 'complete' && document.body.innerText")
                .as_str()
                .is_some_and(|shown| shown.contains(text))
        });
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = http().delete(&self.session).call();
    }
}
