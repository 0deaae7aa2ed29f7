//! A client for OpenAI-compatible servers: OpenAI itself, Ollama, LM Studio and llama.cpp.
//!
//! Every text is redacted here, on its way out.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::net;
use crate::privacy::Redactor;
use crate::text::excerpt;
use crate::workspace::settings::Endpoint;

/// The retry rules are those of OpenAI's own client.
const RETRIES: u32 = 2;
const LONGEST_WAIT: f64 = 120.0;
/// A text of this many bytes that is still refused as too long is not cut further.
const SHORTEST: usize = 200;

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
    /// Prompt and completion tokens, if the server counts them.
    pub tokens: Option<(u64, u64)>,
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
        let timeout = Duration::from_secs(if patient { 300 } else { 5 });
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

    fn failure(&self, cause: &str) -> Error {
        let cause = self
            .key
            .iter()
            .filter(|key| !key.is_empty())
            .fold(cause.to_owned(), |cause, key| cause.replace(key, crate::privacy::secrets::REDACTED));
        Error::new(format!("{} failed: {}", self.endpoint.url, excerpt(&cause, 300)))
            .hint("Check the endpoint's `url`, which usually ends in /v1, its `model` and its key.")
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value> {
        let mut attempt = 0;
        loop {
            let gap = self.endpoint.requests_per_minute.map_or(Duration::ZERO, |most| Duration::from_secs(60) / most);
            std::thread::sleep(
                self.last_request.get().map_or(Duration::ZERO, |last| gap.saturating_sub(last.elapsed())),
            );
            self.last_request.set(Some(Instant::now()));
            let backoff = (0.5 * f64::from(1 << attempt)).min(8.0) * (1.0 - 0.25 * fastrand::f64());
            let (cause, wait) = match self.exchange(path, body) {
                Err(cause) => (cause.to_string(), Some(backoff)),
                // LM Studio answers a wrong path with 200 and an error.
                Ok((200..300, _, answer)) if answer.is_object() && answer["error"].is_null() => return Ok(answer),
                Ok((status, asked, answer)) => {
                    let error = &answer["error"];
                    let why = error["message"].as_str().or(error.as_str()).unwrap_or("with no JSON that says why");
                    let lasts = error["code"] == "insufficient_quota" || is_about_length(why);
                    let passes = matches!(status, 408 | 409 | 429 | 500..) && !lasts;
                    (format!("{status}, {why}"), passes.then_some(asked.unwrap_or(backoff)))
                }
            };
            match wait.filter(|wait| attempt < self.retries && *wait <= LONGEST_WAIT) {
                Some(wait) => std::thread::sleep(Duration::from_secs_f64(wait.max(0.0))),
                None => return Err(self.failure(&cause)),
            }
            attempt += 1;
        }
    }

    /// The status, the seconds that the server asks to wait, and the body.
    fn exchange(&self, path: &str, body: &Value) -> Result<(u16, Option<f64>, Value), ureq::Error> {
        let request = self
            .agent
            .post(format!("{}/{path}", self.endpoint.url))
            .config()
            .timeout_global(Some(self.timeout))
            .max_redirects(0)
            .build()
            .content_type("application/json");
        let mut response = self
            .key
            .iter()
            .fold(request, |request, key| request.header("Authorization", format!("Bearer {key}")))
            .send(body.to_string())?;
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let until = |date: &str| {
            Some((chrono::DateTime::parse_from_rfc2822(date).ok()?.timestamp() - chrono::Utc::now().timestamp()) as f64)
        };
        let in_millis =
            header("retry-after-ms").and_then(|millis| millis.parse::<f64>().ok()).map(|millis| millis / 1000.0);
        let asked =
            in_millis.or_else(|| header("retry-after").and_then(|after| after.parse().ok().or_else(|| until(after))));
        let bytes = response.body_mut().with_config().limit(256 << 20).read_to_vec()?;
        Ok((response.status().as_u16(), asked, serde_json::from_slice(&bytes).unwrap_or_default()))
    }

    pub fn embeddings(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        let texts: Vec<_> = texts.iter().map(|text| self.redactor.redacted(text)).collect();
        // Servers refuse an empty text, and refuse or silently cut a long one.
        let input: Vec<&str> = texts
            .iter()
            .map(|text| if text.trim().is_empty() { "." } else { &text[..text.floor_char_boundary(2000)] })
            .collect();
        self.fitted_embeddings(&input)
    }

    /// One text with too many tokens fails its whole batch, so the batch is halved until that text can be cut alone.
    fn fitted_embeddings(&self, input: &[&str]) -> Result<Vec<Vec<f32>>> {
        let request = json!({"model": self.endpoint.model, "input": input, "encoding_format": "float"});
        let answer = match (self.post("embeddings", &request), input) {
            (Err(error), [_, _, ..]) if is_about_length(&error.message) => {
                let (first, second) = input.split_at(input.len() / 2);
                return Ok([self.fitted_embeddings(first)?, self.fitted_embeddings(second)?].concat());
            }
            (Err(error), [text]) if is_about_length(&error.message) && text.len() > SHORTEST => {
                return self.fitted_embeddings(&[&text[..text.floor_char_boundary(text.len() / 2)]]);
            }
            (answer, _) => answer?,
        };
        let mut vectors: Vec<Vec<f32>> = vec![Vec::new(); input.len()];
        for item in answer["data"].as_array().into_iter().flatten() {
            if let Some(slot) = item["index"].as_u64().and_then(|index| vectors.get_mut(index as usize)) {
                *slot = serde_json::from_value(item["embedding"].clone()).unwrap_or_default();
            }
        }
        let whole = vectors.iter().all(|vector| !vector.is_empty() && vector.len() == vectors[0].len());
        if whole { Ok(vectors) } else { Err(self.failure("it did not give one vector of one length for each text")) }
    }

    /// A `text` that the model has no room for loses its middle.
    pub fn complete(&self, instructions: &str, text: &str, most_tokens: u32) -> Result<Completion> {
        let text = &*self.redactor.redacted(text);
        let messages = json!([{"role": "system", "content": instructions}, {"role": "user", "content": text}]);
        let ask = |limit: &str| {
            self.post(
                "chat/completions",
                &json!({"model": self.endpoint.model, "messages": messages, limit: most_tokens}),
            )
        };
        // Local servers know only the old name of the limit, and OpenAI's reasoning models only the new.
        let answer = ask("max_tokens").or_else(|error| {
            if error.message.contains("max_completion_tokens") { ask("max_completion_tokens") } else { Err(error) }
        });
        if answer.as_ref().is_err_and(|error| is_about_length(&error.message)) && text.len() > SHORTEST {
            let [head, tail] = [1, 3].map(|quarters| text.floor_char_boundary(text.len() * quarters / 4));
            return self.complete(instructions, &format!("{}\n{}", &text[..head], &text[tail..]), most_tokens);
        }
        let answer = answer?;
        let (choice, usage) = (&answer["choices"][0], &answer["usage"]);
        Ok(Completion {
            text: choice["message"]["content"]
                .as_str()
                .and_then(|text| text.rsplit("</think>").next())
                .unwrap_or_default()
                .trim()
                .to_owned(),
            was_cut_off: choice["finish_reason"] == "length",
            tokens: usage["prompt_tokens"]
                .as_u64()
                .zip(usage["completion_tokens"].as_u64())
                .filter(|tokens| *tokens != (0, 0)),
        })
    }
}

/// Servers share no status or code for an input with too many tokens. These are llama.cpp's, Ollama's and OpenAI's words.
fn is_about_length(message: &str) -> bool {
    ["too large", "context size", "context length"].iter().any(|words| message.contains(words))
}
