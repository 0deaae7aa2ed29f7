//! Works out what a request of a task was billed for. Whether `tokensIn` includes the cached tokens depends on who
//! wrote it.

use serde_json::Value;

use crate::transcript::{Millis, Tokens};

/// Cline passes on these providers' count of the whole prompt. For the others, it records what was not cached.
const COUNT_WHOLE_PROMPT: [&str; 13] = [
    "aihubmix",
    "doubao",
    "fireworks",
    "hicap",
    "litellm",
    "lmstudio",
    "oca",
    "openai",
    "openai-codex",
    "qwen",
    "requesty",
    "xai",
    "zai",
];
/// Since 31 October 2025, Roo records the whole prompt under Anthropic's protocol too.
const ROO_COUNTS_WHOLE_PROMPT_SINCE: Millis = 1_761_868_800_000;

/// `None` if no tokens were recorded.
pub fn tokens_of(request: &Value, provider: Option<&str>, time: Millis) -> Option<Tokens> {
    let count = |name: &str| request[name].as_u64().unwrap_or(0);
    let (recorded, cache_read, cache_write) = (count("tokensIn"), count("cacheReads"), count("cacheWrites"));
    let includes_cached = match (request["apiProtocol"].as_str(), provider) {
        (Some(protocol), _) => protocol != "anthropic" || time >= ROO_COUNTS_WHOLE_PROMPT_SINCE,
        (None, Some(provider)) => COUNT_WHOLE_PROMPT.contains(&provider),
        // Only Anthropic's way of counting has writes to the cache, and it counts them apart.
        (None, None) => cache_write == 0,
    };
    let uncached = recorded.checked_sub(cache_read.saturating_add(cache_write)).filter(|_| includes_cached);
    let tokens = Tokens { input: uncached.unwrap_or(recorded), output: count("tokensOut"), cache_read, cache_write };
    (tokens.all() > 0).then_some(tokens)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cached_tokens_are_taken_out_of_the_input_only_where_they_were_in_it() {
        let input = |recorded: u64, protocol: Option<&str>, provider: Option<&str>, time: Millis| {
            let request = json!({"tokensIn": recorded, "cacheReads": 600, "apiProtocol": protocol});
            tokens_of(&request, provider, time).unwrap().input
        };
        let since = ROO_COUNTS_WHOLE_PROMPT_SINCE;
        assert_eq!(input(1000, None, Some("openai"), since), 400);
        assert_eq!(input(1000, None, Some("anthropic"), since), 1000);
        assert_eq!(input(1000, None, Some("openrouter"), since), 1000);
        assert_eq!(input(1000, Some("openai"), None, 0), 400);
        assert_eq!(input(1000, Some("anthropic"), None, since - 1), 1000);
        assert_eq!(input(1000, Some("anthropic"), None, since), 400);
        assert_eq!(input(4, Some("anthropic"), None, since), 4);
        assert_eq!(tokens_of(&json!({"tokensIn": 0, "cost": 0}), None, 0), None);
    }
}
