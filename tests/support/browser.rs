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

pub struct Answer {
    pub status: u16,
    pub text: String,
}

fn answer(response: Result<ureq::http::Response<ureq::Body>, ureq::Error>) -> Answer {
    let mut response = response.unwrap();
    Answer { status: response.status().as_u16(), text: response.body_mut().read_to_string().unwrap() }
}

pub fn get(address: &str, page: &str) -> Answer {
    answer(http().get(format!("{address}{page}")).call())
}

/// Sends a form as the dashboard's own page would, and follows the redirect.
pub fn post(address: &str, page: &str, form: &[(&str, &str)]) -> Answer {
    let origin = address.trim_end_matches('/').rsplit_once('/').unwrap().0;
    answer(http().post(format!("{address}{page}")).header("origin", origin).send_form(form.iter().copied()))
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

    /// The WebDriver path of the element that an XPath finds, once there is one.
    #[track_caller]
    fn element(&self, xpath: &str) -> String {
        let mut id = None;
        eventually(|| {
            let found = self.post("/element", json!({"using": "xpath", "value": xpath}));
            id = found["element-6066-11e4-a52e-4f735466cecf"].as_str().map(str::to_owned);
            id.is_some()
        });
        format!("/element/{}", id.unwrap())
    }

    /// Clicks the first link, button, label, option or summary in `main` or the header that has `words`.
    #[track_caller]
    pub fn click(&self, words: &str) {
        let is_control = "self::a or self::button or self::label[input] or self::option or self::summary";
        let element = self.element(&format!("//*[{is_control}][contains(., \"{words}\")]"));
        assert_eq!(self.post(&format!("{element}/click"), json!({})), Value::Null, "{words}");
    }

    /// Types over what the field at `xpath` holds.
    #[track_caller]
    pub fn fill(&self, xpath: &str, text: &str) {
        let keys = format!("\u{e009}a\u{e000}{text}");
        assert_eq!(self.post(&format!("{}/value", self.element(xpath)), json!({"text": keys})), Value::Null, "{xpath}");
    }

    pub fn emulate(&self, width: u32, color_scheme: &str) {
        let send = |command: &str, params| self.post("/goog/cdp/execute", json!({"cmd": command, "params": params}));
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        send("Emulation.setDeviceMetricsOverride", screen);
        send(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": color_scheme}]}),
        );
    }

    /// The serious and critical faults that axe finds on the page.
    pub fn accessibility_faults(&self) -> Value {
        let axe = concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/web/node_modules/axe-core/axe.min.js");
        let axe = std::fs::read_to_string(axe).expect("`.ci/test` installs axe-core");
        let run = "axe.run({rules: {'target-size': {enabled: true}}}).then(({violations}) => violations
            .filter(({impact}) => impact == 'serious' || impact == 'critical').map(({id, nodes}) => id + nodes[0].html))";
        self.post("/execute/sync", json!({"script": format!("{axe}; return {run}"), "args": []}))
    }

    /// Waits until a script's `condition` is true.
    #[track_caller]
    pub fn awaits(&self, condition: &str) {
        eventually(|| self.eval(&format!("document.readyState == 'complete' && Boolean({condition})")) == true);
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
