//! Any Markdown as short passages under their headings.

use std::ops::Range;

use super::outline::{self, Block, Kind};
use crate::text::escape;
use crate::text::normalize::label;

/// A paragraph, list item or table row.
pub struct Passage {
    pub heading: String,
    pub span: Range<usize>,
    pub text: String,
    /// It states a rule or decision of the document, rather than background or a rejected option.
    pub is_claim: bool,
}

pub fn passages(text: &str, blocks: &[Block]) -> Vec<Passage> {
    // A decision record also lists what it decided against, and may itself have been superseded.
    let mut headings = blocks.iter().filter(|block| matches!(block.kind, Kind::Heading(_)));
    let is_record = headings.any(|block| introduces_decision(outline::title(text, block)));
    let is_withdrawn = is_record && has_withdrawn_status(text);
    let mut heading = "";
    let mut passages = Vec::new();
    for block in blocks {
        let source = &text[block.span.clone()];
        let words = match block.kind {
            Kind::Heading(_) => {
                heading = outline::title(text, block);
                continue;
            }
            Kind::Rule => continue,
            Kind::Code => source.trim().to_owned(),
            _ => escape::decode(&source[outline::marker_length(source).unwrap_or(0)..]),
        };
        if words.contains(char::is_alphanumeric) {
            let holds = !is_record || (!is_withdrawn && introduces_decision(heading));
            let is_claim = holds && matches!(block.kind, Kind::Item | Kind::Paragraph);
            passages.push(Passage { heading: heading.to_owned(), span: block.span.clone(), text: words, is_claim });
        }
    }
    passages
}

fn introduces_decision(heading: &str) -> bool {
    matches!(label(heading).as_str(), "decision" | "decision outcome")
}

/// Goes by the word that follows the first "status".
fn has_withdrawn_status(text: &str) -> bool {
    let text = text.to_lowercase();
    let Some((_, rest)) = text.split_once("status") else { return false };
    let status = rest.trim_start_matches(|c: char| !c.is_alphabetic());
    ["superseded", "deprecated", "rejected"].iter().any(|word| status.starts_with(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claims(text: &str) -> Vec<String> {
        let passages = passages(text, &outline::blocks(text));
        passages.into_iter().filter(|passage| passage.is_claim).map(|passage| passage.text).collect()
    }

    #[test]
    fn a_decision_record_claims_only_its_decision_and_only_while_it_holds() {
        let record = "Status: Accepted\n\n## Options\n- Use A\n\n## Decision\nUse B\n";
        assert_eq!(claims(record), ["Use B"]);
        assert!(claims(&record.replace("Accepted", "Superseded")).is_empty());
    }
}
