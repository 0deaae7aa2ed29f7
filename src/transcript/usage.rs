//! The tokens that an agent recorded.

use serde::{Deserialize, Serialize};

/// One billed response, unless `extent` says otherwise. Importers build it with `..Usage::default()`.
///
/// | The agent recorded | The importer sends |
/// |---|---|
/// | Every token of a response | One of these |
/// | No tokens, or only zeros | Nothing. The turn's tokens are then shown as unknown |
/// | Some of them, such as only the output, or only the last request of a turn | [`Extent::Part`] |
/// | That it made a request, such as a compaction, but not its tokens | [`Usage::unrecorded`] |
/// | Only a sum, such as a session's running total | [`Extent::Total`], always under one key for each model |
///
/// Of several with one key, only one counts: that with the highest [`Usage::weight`], and the later on a tie.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    /// As the agent wrote it, with any prefix; `unknown` if it wrote none.
    pub model: String,
    pub tokens: Tokens,
    /// The part of the cache writes that lasts an hour.
    pub cache_write_1h: u64,
    pub tier: Tier,
    pub us_only: bool,
    pub web_searches: u64,
    pub extent: Extent,
}

/// What a [`Usage`] counts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    #[default]
    Response,
    /// Less than was billed, so every sum that holds it is marked as not exact. Counts that are missing are 0.
    Part,
    /// Several responses together, up to the event's time. It takes the place of its model's parts until then, but
    /// is added to whole responses and to totals with other keys. A subagent's only adds. No rate for long prompts is applied to it.
    Total,
}

/// How quickly a request was to be served, which has its price.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tier {
    #[default]
    Standard,
    /// Anthropic's fast mode, and OpenAI's priority tier.
    Fast,
    Ultrafast,
    Flex,
}

impl Tier {
    /// From the `speed` or `service_tier` of a request.
    pub fn named(name: &str) -> Self {
        match name {
            "fast" | "priority" => Self::Fast,
            "ultrafast" => Self::Ultrafast,
            "flex" => Self::Flex,
            _ => Self::Standard,
        }
    }
}

impl Usage {
    /// A request that is known to have been made, and nothing more.
    pub fn unrecorded() -> Self {
        Self { extent: Extent::Part, ..Self::default() }
    }

    /// Grows as a response streams, and as a total runs up.
    pub fn weight(&self) -> u64 {
        match self.extent {
            Extent::Response | Extent::Part => self.tokens.output,
            Extent::Total => self.tokens.all(),
        }
    }

    /// Its key where `shared` turned out to be that of several responses, and was withdrawn.
    pub fn key_apart(&self, shared: u64) -> u64 {
        shared ^ crate::text::hash(self.tokens.prompt().to_le_bytes())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    /// Uncached.
    pub input: u64,
    /// All that is billed as output, reasoning included.
    pub output: u64,
    pub cache_read: u64,
    pub cache_write: u64,
}

impl Tokens {
    pub fn add(&mut self, other: &Tokens) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
    }

    /// From counts whose `input` is the whole prompt, with what was read from and written to the cache.
    pub fn without_cached_input(self) -> Self {
        Self { input: self.input.saturating_sub(self.cache_read).saturating_sub(self.cache_write), ..self }
    }

    /// What a running total has gained since it stood at `earlier`. `None` if any count has shrunk.
    pub fn beyond(&self, earlier: &Tokens) -> Option<Tokens> {
        Some(Tokens {
            input: self.input.checked_sub(earlier.input)?,
            output: self.output.checked_sub(earlier.output)?,
            cache_read: self.cache_read.checked_sub(earlier.cache_read)?,
            cache_write: self.cache_write.checked_sub(earlier.cache_write)?,
        })
    }

    pub fn prompt(&self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub fn all(&self) -> u64 {
        self.prompt().saturating_add(self.output)
    }
}
