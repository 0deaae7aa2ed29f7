//! A client for OpenAI-compatible servers: OpenAI itself, Ollama, LM Studio and llama.cpp.
//!
//! Every text is redacted here, on its way out.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::retry::{RETRIES, Retry};
use crate::error::{Error, Result};
use crate::net;
use crate::privacy::Redactor;
use crate::privacy::secrets::REDACTED;
use crate::text::excerpt;
use crate::transcript::Tokens;
use crate::workspace::settings::Endpoint;

/// Time enough for a local server to load its model.
const PATIENT_TIMEOUT: Duration = Duration::from_secs(300);
/// For a request that someone is waiting for.
const QUICK_TIMEOUT: Duration = Duration::from_secs(5);
/// Room for the largest batch of the longest vectors.
const MOST_ANSWER_BYTES: u64 = 256 << 20;
/// A server's complaint may quote the whole request.
const LONGEST_CAUSE: usize = 300;
/// About the 512 tokens that small models take. Servers refuse or silently cut a longer text.
const MOST_EMBEDDED_BYTES: usize = 2000;
/// A text of this many bytes that is still refused as too long is not cut further.
const SHORTEST_TEXT: usize = 200;

pub struct Client {
    pub endpoint: Endpoint,
    redactor: Arc<Redactor>,
    key: Option<String>,
    agent: ureq::Agent,
    retries: u32,
    timeout: Duration,
    last_request: Cell<Option<Instant>>,
}

pub struct Completion {
    pub text: String,
    pub was_cut_off: bool,
    /// `None` unless the server counts them.
    pub tokens: Option<Tokens>,
}

/// Why one attempt at a request failed.
struct Setback {
    cause: String,
    retry: Retry,
    fault: Fault,
}

/// What may be wrong with a request that failed.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    /// The server says that the input is too long.
    Length,
    /// It refuses the input in words that are not known here, which may mean the same.
    Input,
    Other,
}

impl From<ureq::Error> for Setback {
    fn from(error: ureq::Error) -> Self {
        Self { cause: error.to_string(), retry: Retry::WithBackoff, fault: Fault::Other }
    }
}

impl Client {
    /// A `patient` client retries, and allows time for a local server to load its model.
    pub fn new(endpoint: &Endpoint, redactor: Arc<Redactor>, patient: bool) -> Result<Self> {
        let missing = |name: &String| {
            Error::new(format!("The environment variable {name} is not set"))
                .hint("Set it to the endpoint's key, or change `api_key_env`.")
        };
        let key =
            endpoint.api_key_env.as_ref().map(|name| std::env::var(name).map_err(|_| missing(name))).transpose()?;
        let timeout = if patient { PATIENT_TIMEOUT } else { QUICK_TIMEOUT };
        Ok(Self {
            endpoint: endpoint.clone(),
            redactor,
            key,
            agent: net::agent(&endpoint.url, timeout),
            retries: if patient { RETRIES } else { 0 },
            timeout,
            last_request: Cell::new(None),
        })
    }

    /// Whether it runs on this machine, where a model without a price is free.
    pub fn is_local(&self) -> bool {
        self.endpoint.url.parse::<ureq::http::Uri>().is_ok_and(|uri| uri.host().is_some_and(net::is_loopback))
    }

    /// Some servers repeat the key that they refuse, so it is taken out of `cause`.
    fn failure(&self, cause: &str) -> Error {
        let cause = match &self.key {
            Some(key) if !key.is_empty() => cause.replace(key, REDACTED),
            _ => cause.to_owned(),
        };
        Error::new(format!("{} failed: {}", self.endpoint.url, excerpt(&cause, LONGEST_CAUSE)))
            .hint("Check the endpoint's `url`, which usually ends in /v1, its `model` and its key.")
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value, Setback> {
        let mut retries = 0;
        loop {
            self.keep_to_rate_limit();
            let setback = match self.attempt(path, body) {
                Ok(answer) => return Ok(answer),
                Err(setback) => setback,
            };
            match setback.retry.wait(retries) {
                Some(wait) if retries < self.retries => std::thread::sleep(wait),
                _ => return Err(setback),
            }
            retries += 1;
        }
    }

    fn keep_to_rate_limit(&self) {
        if let Some(per_minute) = self.endpoint.requests_per_minute
            && let Some(last) = self.last_request.get()
        {
            let gap = Duration::from_secs(60) / per_minute;
            std::thread::sleep(gap.saturating_sub(last.elapsed()));
        }
        self.last_request.set(Some(Instant::now()));
    }

    fn attempt(&self, path: &str, body: &Value) -> Result<Value, Setback> {
        let config = self.agent.post(format!("{}/{path}", self.endpoint.url)).config();
        let mut request = config.timeout_global(Some(self.timeout)).max_redirects(0).build();
        if let Some(key) = &self.key {
            request = request.header("Authorization", format!("Bearer {key}"));
        }
        let mut response = request.content_type("application/json").send(body.to_string())?;
        let bytes = response.body_mut().with_config().limit(MOST_ANSWER_BYTES).read_to_vec()?;
        let answer: Value = serde_json::from_slice(&bytes).unwrap_or_default();

        let error = &answer["error"];
        // LM Studio answers a wrong path with 200 and an error.
        if response.status().is_success() && answer.is_object() && error.is_null() {
            return Ok(answer);
        }
        let status = response.status().as_u16();
        let why = complaint_in(&answer).unwrap_or("with no JSON that says why");
        let fault = Fault::of(status, why);
        let will_last = error["code"] == "insufficient_quota" || fault == Fault::Length;
        let retry = if will_last { Retry::Never } else { Retry::for_response(status, response.headers()) };
        Err(Setback { cause: format!("{status}, {why}"), retry, fault })
    }

    pub fn embeddings(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<_> = texts.iter().map(|text| self.redactor.redacted(text)).collect();
        let mut input = Vec::new();
        for text in &texts {
            // Servers refuse an empty text.
            input.push(if text.trim().is_empty() { "." } else { opening(text, MOST_EMBEDDED_BYTES) });
        }
        self.fitted_embeddings(&input)
    }

    /// One text with too many tokens fails its whole batch, so the batch is halved until that text can be cut alone.
    fn fitted_embeddings(&self, input: &[&str]) -> Result<Vec<Vec<f32>>> {
        // Floats are the default, and some servers refuse to be told so.
        let request = json!({"model": self.endpoint.model, "input": input});
        let has_long_text = input.iter().any(|text| text.len() > SHORTEST_TEXT);
        let may_be_too_long = |fault| fault == Fault::Length || (fault == Fault::Input && has_long_text);
        let error = match self.post("embeddings", &request) {
            Ok(answer) => return self.vectors_in(&answer, input.len()),
            Err(setback) if may_be_too_long(setback.fault) => self.failure(&setback.cause),
            Err(setback) => return Err(self.failure(&setback.cause)),
        };
        match input {
            [text] if text.len() > SHORTEST_TEXT => self.fitted_embeddings(&[opening(text, text.len() / 2)]),
            [] | [_] => Err(error),
            _ => {
                let (first, second) = input.split_at(input.len() / 2);
                Ok([self.fitted_embeddings(first)?, self.fitted_embeddings(second)?].concat())
            }
        }
    }

    /// The vectors for so many `texts`, which a server may give in any order. Some leave out an index that is 0, and
    /// some give none at all.
    fn vectors_in(&self, answer: &Value, texts: usize) -> Result<Vec<Vec<f32>>> {
        let mut vectors: Vec<Vec<f32>> = vec![Vec::new(); texts];
        let items = answer["data"].as_array().map_or(&[][..], Vec::as_slice);
        let is_numbered = items.iter().any(|item| item["index"].is_u64());
        for (position, item) in items.iter().enumerate() {
            let index = if is_numbered { item["index"].as_u64().unwrap_or(0) as usize } else { position };
            if let Some(slot) = vectors.get_mut(index) {
                *slot = serde_json::from_value(item["embedding"].clone()).unwrap_or_default();
            }
        }
        let whole = vectors.iter().all(|vector| !vector.is_empty() && vector.len() == vectors[0].len());
        if whole { Ok(vectors) } else { Err(self.failure("it did not give one vector of one length for each text")) }
    }

    /// A `text` that the model has no room for loses its middle.
    pub fn complete(&self, instructions: &str, text: &str, most_tokens: u32) -> Result<Completion> {
        let text = &*self.redactor.redacted(text);
        match self.chat(instructions, text, most_tokens) {
            Ok(answer) => Ok(Completion::of(&answer)),
            Err(setback) if setback.fault == Fault::Length && text.len() > SHORTEST_TEXT => {
                let first_quarter = opening(text, text.len() / 4);
                let last_quarter = &text[text.floor_char_boundary(text.len() * 3 / 4)..];
                self.complete(instructions, &format!("{first_quarter}\n{last_quarter}"), most_tokens)
            }
            Err(setback) => Err(self.failure(&setback.cause)),
        }
    }

    /// Local servers know only the old name of the limit on tokens, and OpenAI's reasoning models only the new.
    fn chat(&self, instructions: &str, text: &str, most_tokens: u32) -> Result<Value, Setback> {
        let messages = json!([{"role": "system", "content": instructions}, {"role": "user", "content": text}]);
        let ask = |limit_name: &str| {
            let request = json!({"model": self.endpoint.model, "messages": messages, limit_name: most_tokens});
            self.post("chat/completions", &request)
        };
        match ask("max_tokens") {
            Err(setback) if setback.cause.contains("max_completion_tokens") => ask("max_completion_tokens"),
            outcome => outcome,
        }
    }
}

impl Completion {
    fn of(answer: &Value) -> Self {
        let choice = &answer["choices"][0];
        let content = choice["message"]["content"].as_str().unwrap_or_default();
        // Local reasoning models put their thoughts before the answer.
        let text = content.rsplit("</think>").next().unwrap_or_default().trim().to_owned();
        let usage = &answer["usage"];
        let counted = usage["prompt_tokens"].as_u64().zip(usage["completion_tokens"].as_u64());
        let tokens = counted
            .map(|(input, output)| Tokens { input, output, ..Tokens::default() })
            .filter(|tokens| tokens.input > 0 || tokens.output > 0);
        Self { text, was_cut_off: choice["finish_reason"] == "length", tokens }
    }
}

fn opening(text: &str, most_bytes: usize) -> &str {
    &text[..text.floor_char_boundary(most_bytes)]
}

/// OpenAI puts it in `error`, Google in a list of those, and servers written in Python in `message` or `detail`.
fn complaint_in(answer: &Value) -> Option<&str> {
    let places = ["/error/message", "/error", "/0/error/message", "/message", "/detail", "/detail/0/msg"];
    places.iter().find_map(|place| answer.pointer(place)?.as_str())
}

impl Fault {
    /// Servers share no status, code or wording for an input with too many tokens.
    fn of(status: u16, complaint: &str) -> Self {
        const TOO_LONG: [&str; 8] = [
            "too large",
            "too long",
            "context size",
            "context length",
            "context window",
            "token limit",
            "input length",
            "batch size",
        ];
        let complaint = complaint.to_lowercase();
        match status {
            // A limit on tokens a minute is waited out, unless one request alone is over it.
            429 if !complaint.contains("too large") => Self::Other,
            _ if TOO_LONG.iter().any(|words| complaint.contains(words)) => Self::Length,
            413 => Self::Length,
            400 | 422 => Self::Input,
            _ => Self::Other,
        }
    }
}
