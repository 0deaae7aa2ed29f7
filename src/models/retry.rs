//! Whether a failed request is tried again, and after how long. The rules are those of OpenAI's own client.

use std::time::Duration;

use ureq::http::HeaderMap;

pub const RETRIES: u32 = 2;
/// A server that asks for a longer wait is given up on.
const LONGEST_WAIT_SECONDS: f64 = 120.0;
const FIRST_BACKOFF_SECONDS: f64 = 0.5;
const LONGEST_BACKOFF_SECONDS: f64 = 8.0;
/// Up to this share of a backoff is taken off at random, so that clients do not return all at once.
const JITTER: f64 = 0.25;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Retry {
    Never,
    /// After a wait that doubles with each attempt.
    WithBackoff,
    /// After the seconds that the server asked for.
    After(f64),
}

impl Retry {
    pub fn for_response(status: u16, headers: &HeaderMap) -> Self {
        // A timeout, a lock, a rate limit or a fault of the server.
        if !matches!(status, 408 | 409 | 429 | 500..) {
            return Self::Never;
        }
        seconds_asked_for(headers).map_or(Self::WithBackoff, Self::After)
    }

    /// The wait after `earlier_retries`, or `None` to give up.
    pub fn wait(self, earlier_retries: u32) -> Option<Duration> {
        let seconds = match self {
            Self::Never => return None,
            Self::After(seconds) => seconds,
            Self::WithBackoff => {
                let doubled = FIRST_BACKOFF_SECONDS * f64::from(1 << earlier_retries);
                doubled.min(LONGEST_BACKOFF_SECONDS) * (1.0 - JITTER * fastrand::f64())
            }
        };
        (seconds <= LONGEST_WAIT_SECONDS).then(|| Duration::from_secs_f64(seconds.max(0.0)))
    }
}

fn seconds_asked_for(headers: &HeaderMap) -> Option<f64> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    if let Some(millis) = header("retry-after-ms").and_then(|millis| millis.parse::<f64>().ok()) {
        return Some(millis / 1000.0);
    }
    // This one holds either seconds or a date.
    let after = header("retry-after")?;
    after.parse().ok().or_else(|| {
        let date = chrono::DateTime::parse_from_rfc2822(after).ok()?;
        Some((date.timestamp() - chrono::Utc::now().timestamp()) as f64)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, header: &'static str, value: &str) -> Option<Duration> {
        let mut headers = HeaderMap::new();
        headers.insert(header, value.parse().unwrap());
        Retry::for_response(status, &headers).wait(0)
    }

    #[test]
    fn the_wait_is_the_one_that_the_server_asks_for() {
        assert_eq!(wait(429, "retry-after", "3"), Some(Duration::from_secs(3)));
        assert_eq!(wait(503, "retry-after-ms", "250"), Some(Duration::from_millis(250)));
        assert_eq!(wait(429, "retry-after", "Thu, 01 Jan 2015 00:00:00 GMT"), Some(Duration::ZERO));
    }

    #[test]
    fn a_lasting_failure_or_an_endless_wait_is_given_up_on() {
        assert_eq!(wait(401, "retry-after", "3"), None);
        for endless in ["3600", "inf", "NaN"] {
            assert_eq!(wait(429, "retry-after", endless), None);
        }
    }
}
