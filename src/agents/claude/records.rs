//! The fields of Claude Code's records that matter. Large ones stay unparsed until they are needed.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::transcript::{Tier, Tokens, Usage};

type Text<'a> = Option<Cow<'a, str>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub subtype: Text<'a>,
    pub uuid: Text<'a>,
    pub session_id: Text<'a>,
    pub request_id: Text<'a>,
    /// Of Claude Code.
    pub version: Text<'a>,
    pub timestamp: Text<'a>,
    pub cwd: Text<'a>,
    pub git_branch: Text<'a>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    #[serde(borrow)]
    pub origin: Option<&'a RawValue>,
    #[serde(borrow)]
    pub message: Option<Message<'a>>,
    #[serde(borrow)]
    pub attachment: Option<Attachment<'a>>,
    /// The details of a call's result.
    #[serde(borrow)]
    pub tool_use_result: Option<&'a RawValue>,
    pub summary: Text<'a>,
    pub leaf_uuid: Text<'a>,
    pub ai_title: Text<'a>,
    pub custom_title: Text<'a>,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    #[serde(borrow, default)]
    pub content: Content<'a>,
    pub stop_reason: Text<'a>,
    pub usage: Option<Counts>,
}

#[derive(Deserialize)]
pub struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub text: Text<'a>,
    pub id: Text<'a>,
    pub name: Text<'a>,
    pub tool_use_id: Text<'a>,
    pub is_error: Option<bool>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub command_mode: Text<'a>,
    #[serde(borrow)]
    pub prompt: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_creation: Option<CacheCreation>,
    server_tool_use: Option<ServerToolUse>,
    speed: Option<String>,
    inference_geo: Option<String>,
    iterations: Option<Vec<Counts>>,
    /// Of an iteration.
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Of an advisor's iteration.
    model: Option<String>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct ServerToolUse {
    web_search_requests: Option<u64>,
}

impl Counts {
    /// What each advisor used. The other iterations only detail the response's own count.
    pub fn of_advisors(&self) -> impl Iterator<Item = Usage> {
        let advisors = self.iterations.iter().flatten().filter(|step| step.kind.as_deref() == Some("advisor_message"));
        advisors.map(|advisor| advisor.usage(advisor.model.as_deref().unwrap_or("unknown")))
    }

    pub fn usage(&self, model: &str) -> Usage {
        Usage {
            model: model.to_owned(),
            tokens: Tokens {
                input: self.input_tokens.unwrap_or(0),
                output: self.output_tokens.unwrap_or(0),
                cache_read: self.cache_read_input_tokens.unwrap_or(0),
                cache_write: self.cache_creation_input_tokens.unwrap_or(0),
            },
            cache_write_1h: self.cache_creation.as_ref().and_then(|split| split.ephemeral_1h_input_tokens).unwrap_or(0),
            tier: Tier::named(self.speed.as_deref().unwrap_or_default()),
            us_only: self.inference_geo.as_deref() == Some("us"),
            web_searches: self.server_tool_use.as_ref().and_then(|tools| tools.web_search_requests).unwrap_or(0),
            ..Usage::default()
        }
    }
}

/// A field that holds text, or a list of blocks, or one block.
pub enum Content<'a> {
    Text(String),
    Blocks(Vec<Block<'a>>),
}

impl Content<'_> {
    pub fn is_missing(&self) -> bool {
        matches!(self, Content::Blocks(blocks) if blocks.is_empty())
    }
}

impl Default for Content<'_> {
    fn default() -> Self {
        Content::Blocks(Vec::new())
    }
}

/// Serde's untagged enums cannot hold unparsed fields, so the shapes are told apart by hand.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(ContentVisitor(PhantomData))
    }
}

struct ContentVisitor<'a>(PhantomData<Content<'a>>);

impl<'de: 'a, 'a> Visitor<'de> for ContentVisitor<'a> {
    type Value = Content<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("text or blocks")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Content::default())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Content::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
        Ok(Content::Blocks(Vec::deserialize(SeqAccessDeserializer::new(blocks))?))
    }

    fn visit_map<A: MapAccess<'de>>(self, block: A) -> Result<Self::Value, A::Error> {
        Ok(Content::Blocks(vec![Block::deserialize(MapAccessDeserializer::new(block))?]))
    }
}
