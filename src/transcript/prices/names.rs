//! The ids that a cloud's, a gateway's or an editor's name for a model surely stands for.
//!
//! Only known affixes are taken off, and nothing is matched by prefix: `claude-opus-4-5` is not `claude-opus-4`.

use crate::text::word_list::is_listed;

/// Start the id of a Bedrock profile that keeps to one region.
const REGIONS: &str = "us eu apac au jp";
const BEDROCK_MAKERS: &str = "anthropic openai";
/// How hard a model thinks changes how many tokens it uses, but not their price.
const EFFORTS: &str = "thinking minimal low medium high xhigh";
const CLAUDE_FAMILIES: &str = "haiku sonnet opus fable";

pub(super) struct Name {
    /// The most exact first.
    pub ids: Vec<String>,
    pub is_regional: bool,
}

impl Name {
    pub fn of(written: &str) -> Self {
        let lower = written.trim().to_lowercase();
        // That is a label which the user made up.
        if lower.starts_with("custom:") {
            return Self { ids: Vec::new(), is_regional: false };
        }
        let id = lower.rsplit('/').next().unwrap_or_default();
        // Claude Code marks the larger context so, and Vertex puts the version after an `@`.
        let id = id.trim_end_matches("[1m]").split('@').next().unwrap_or_default();
        let in_region = after_word(id, REGIONS);
        let id = in_region.or(id.strip_prefix("global.")).unwrap_or(id);
        let id = after_word(id, BEDROCK_MAKERS).unwrap_or(id);

        let mut ids = vec![id.to_owned()];
        let is_claude = id.starts_with("claude-");
        let mut id = without_date(if is_claude { without_revision(id) } else { id });
        ids.push(id.to_owned());
        while let Some((rest, last)) = id.rsplit_once('-')
            && is_listed(last, EFFORTS)
            && (is_claude || id.starts_with("gpt-"))
        {
            id = rest;
        }
        ids.push(id.to_owned());
        ids.extend(claude_spellings(id).into_iter().flatten());
        Self { ids, is_regional: in_region.is_some() }
    }
}

/// What follows one of `words` and a dot.
fn after_word<'a>(id: &'a str, words: &str) -> Option<&'a str> {
    id.split_once('.').filter(|(word, _)| is_listed(word, words)).map(|(_, rest)| rest)
}

/// A cloud's revision is `-v1:0` or `-v2`.
fn without_revision(id: &str) -> &str {
    let is_number = |text: &str| text.split(':').all(|part| part.parse::<u8>().is_ok());
    id.rsplit_once("-v").filter(|(_, revision)| is_number(revision)).map_or(id, |(rest, _)| rest)
}

fn without_date(id: &str) -> &str {
    let undated = |length: usize, format| {
        let (name, date) = id.split_at_checked(id.len().checked_sub(length)?)?;
        chrono::NaiveDate::parse_from_str(date, format).ok().map(|_| name)
    };
    undated("-20251101".len(), "-%Y%m%d").or_else(|| undated("-2025-11-01".len(), "-%Y-%m-%d")).unwrap_or(id)
}

/// Anthropic writes a version with dashes, after the family or, for older models, before it.
fn claude_spellings(id: &str) -> Option<[String; 2]> {
    let words = id.strip_prefix("claude-")?.split(['-', '.']);
    let (families, numbers): (Vec<&str>, Vec<&str>) = words.partition(|word| is_listed(word, CLAUDE_FAMILIES));
    let [family] = families[..] else { return None };
    let version = numbers.join("-");
    Some([format!("claude-{family}-{version}"), format!("claude-{version}-{family}")])
}
