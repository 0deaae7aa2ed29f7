//! What the user asks for, by a finding's id or an item's text, and the choices that it stands for.

use std::sync::Arc;

use super::change::{Choice, Deed};
use super::finding::{Action, Finding, FindingKind, Subject};
use super::suggestion;
use crate::document::change::Change;
use crate::document::listed::sentence;
use crate::document::{Document, Listed, Step, fits_in_mark};
use crate::error::{Error, Result};
use crate::plan::{self, PlanNotes, RetireRequest};
use crate::privacy::Redactor;
use crate::text::excerpt;
use crate::text::normalize::key;

/// How much of a text an error quotes.
const QUOTED: usize = 80;

#[derive(Debug, Clone)]
pub struct Request {
    pub action: Action,
    /// A finding's id, the same with `.1` or `.2` for one of a pair, or the text of an item or step.
    pub target: String,
    /// To edit, the new text. To merge, the item that goes. For `about`, a path, glob or identifier.
    pub text: Option<String>,
    /// To edit, the new reason. To retire, why.
    pub reason: Option<String>,
}

/// What a request names.
struct Target<'a> {
    /// For a whole pair, its first.
    subject: Subject,
    /// The finding that was named, or else all that the item is in.
    findings: Vec<&'a Finding>,
    named_by: Naming,
}

#[derive(PartialEq)]
enum Naming {
    Text,
    /// An id that stands for one item.
    ItemId,
    PairId,
}

impl Request {
    pub fn new(action: Action, target: impl Into<String>) -> Self {
        Self { action, target: target.into(), text: None, reason: None }
    }

    pub(super) fn choices(&self, findings: &[Finding], names: &Names) -> Result<Vec<Choice>> {
        let target = Target::named(self.target.trim(), findings, names)?;
        self.ensure_applies(&target)?;
        let deed = match self.action {
            Action::Dismiss => return dismissals(&target),
            Action::Confirm if target.named_by == Naming::PairId => return dismissals(&target),
            Action::Merge => return Ok(vec![self.merge(&target, findings, names)?]),
            Action::Edit => return self.edit(&target, findings),
            Action::Confirm => Deed::Confirm { accepted: lapsed_names(&target.subject, findings) },
            Action::Pin => Deed::Pin(true),
            Action::Unpin => Deed::Pin(false),
            Action::About => Deed::Scope(vec![self.scope()?]),
            Action::Retire => self.retire(&target),
        };
        Ok(vec![self.choice(&target.subject, deed)])
    }

    fn choice(&self, subject: &Subject, deed: Deed) -> Choice {
        Choice { action: self.action, subject: subject.clone(), deed }
    }

    fn ensure_applies(&self, target: &Target) -> Result<()> {
        let word = self.action.word();
        let takes_pair = matches!(self.action, Action::Merge | Action::Dismiss | Action::Confirm);
        if target.named_by == Naming::PairId && !takes_pair {
            let id = &target.findings[0].id;
            return Err(Error::new(format!("{id} is a pair, and `{word}` takes one item"))
                .hint(format!("Name the first as {id}.1, or the second as {id}.2.")));
        }
        if target.subject.is_step() && !matches!(self.action, Action::Edit | Action::Retire | Action::Dismiss) {
            return Err(Error::new(format!("{} is a step, which `{word}` does not apply to", quoted(&target.subject)))
                .hint("Retire a step that is finished, dismiss the finding if it is not, or edit it."));
        }
        Ok(())
    }

    fn scope(&self) -> Result<String> {
        let scope = self.text.as_deref().unwrap_or_default().trim().trim_matches('`');
        if !fits_in_mark(scope) {
            return Err(Error::new(format!("\"{}\" is no path, glob or identifier", excerpt(scope, QUOTED)))
                .hint("Give one such as src/billing/** or round_cents."));
        }
        Ok(scope.to_owned())
    }

    /// One of a pair is replaced by the other. An outdated item's reason is what changed, unless one is given.
    fn retire(&self, target: &Target) -> Deed {
        let given = self.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty()).map(str::to_owned);
        let lapses = target.findings.iter().flat_map(|finding| &finding.lapses);
        let found: Vec<String> = lapses.map(|lapse| lapse.reason()).collect();
        let pair = target.findings.first().filter(|_| target.named_by == Naming::ItemId);
        Deed::Retire {
            reason: given.or((!found.is_empty()).then(|| found.join("; "))),
            successor: pair.and_then(|finding| finding.items.iter().find(|own| !own.is(&target.subject))).cloned(),
        }
    }

    /// The target stays.
    fn merge(&self, target: &Target, findings: &[Finding], names: &Names) -> Result<Choice> {
        let staying = &target.subject;
        let pairs: Vec<&&Finding> = target.findings.iter().filter(|finding| finding.is_pair()).collect();
        let leaving = match (&self.text, &pairs[..]) {
            (Some(other), _) => {
                let other = Target::named(other.trim(), findings, names)?;
                if other.named_by == Naming::PairId || other.subject.is_step() || other.subject.is(staying) {
                    return Err(Error::new(format!("That cannot be merged into {}", quoted(staying)))
                        .hint("Name one other decision, pattern or gotcha."));
                }
                other.subject
            }
            (None, [pair]) => pair.items.iter().find(|own| !own.is(staying)).unwrap_or(staying).clone(),
            (None, _) => {
                return Err(Error::new(format!("It is not clear what to merge into {}", quoted(staying)))
                    .hint("Name the item that stays, and then the one that goes."));
            }
        };
        Ok(self.choice(&leaving, Deed::MergeInto(staying.clone())))
    }

    /// Without new words, it takes the suggestion. Whatever the item then still names was left in on purpose.
    fn edit(&self, target: &Target, findings: &[Finding]) -> Result<Vec<Choice>> {
        let subject = &target.subject;
        let own: Vec<&Finding> = findings.iter().filter(|finding| finding.items[0].is(subject)).collect();
        let suggestion = own.iter().find_map(|finding| finding.suggestion.as_ref());
        let (text, reason) = match (&self.text, &self.reason, suggestion) {
            (None, None, Some(suggestion)) => (suggestion.text.trim(), suggestion.reason.trim()),
            (None, None, None) => ("", ""),
            (text, reason, _) => {
                (text.as_ref().unwrap_or(&subject.text).trim(), reason.as_ref().unwrap_or(&subject.reason).trim())
            }
        };
        if key(text).is_empty() {
            return Err(Error::new(format!("There is no new text for {}", quoted(subject)))
                .hint("Give the new text after the item. To take the item out, retire it."));
        }
        if !reason.is_empty() && !subject.takes_reason() {
            return Err(
                Error::new(format!("A {} has no reason of its own", subject.noun())).hint("Put it in the text.")
            );
        }

        let mut deeds = vec![Deed::Reword { text: text.to_owned(), reason: reason.to_owned() }];
        deeds.extend(suggestion.map(|suggestion| Deed::Scope(suggestion.about.clone())));
        let words = sentence(text, reason);
        let lapses = own.iter().flat_map(|finding| &finding.lapses);
        let remaining = lapses.filter(|lapse| suggestion::outlasts(lapse, &subject.sentence(), &words));
        let accepted: Vec<String> = remaining.map(|lapse| lapse.name.clone()).collect();
        if !accepted.is_empty() || own.iter().any(|finding| finding.kind == FindingKind::Unused) {
            deeds.push(Deed::Confirm { accepted });
        }
        Ok(deeds.into_iter().map(|deed| self.choice(subject, deed)).collect())
    }
}

/// What keeps each of the target's findings from being raised again.
fn dismissals(target: &Target) -> Result<Vec<Choice>> {
    if target.findings.is_empty() {
        return Err(Error::new(format!("There is no finding about {}", quoted(&target.subject)))
            .hint("`brain tidy --json` lists the findings."));
    }
    let mut choices = Vec::new();
    for finding in &target.findings {
        let deed = match finding.kind {
            FindingKind::Outdated | FindingKind::Unused => {
                Deed::Confirm { accepted: finding.lapses.iter().map(|lapse| lapse.name.clone()).collect() }
            }
            FindingKind::Clash | FindingKind::Repeated => Deed::AgreeWithItem(finding.items[1].clone()),
            FindingKind::SourceClash | FindingKind::Finished => Deed::AgreeWithTexts(finding.witnesses.clone()),
        };
        choices.push(Choice { action: Action::Dismiss, subject: finding.items[0].clone(), deed });
    }
    Ok(choices)
}

fn lapsed_names(subject: &Subject, findings: &[Finding]) -> Vec<String> {
    let own = findings.iter().filter(|finding| finding.items[0].is(subject));
    own.flat_map(|finding| &finding.lapses).map(|lapse| lapse.name.clone()).collect()
}

fn quoted(subject: &Subject) -> String {
    format!("\"{}\"", excerpt(&subject.text, QUOTED))
}

impl<'a> Target<'a> {
    fn named(name: &str, findings: &'a [Finding], names: &Names) -> Result<Self> {
        for finding in findings {
            if let Some(index) = (0..finding.items.len()).find(|index| finding.id_of_item(*index) == name) {
                let subject = finding.items[index].clone();
                return Ok(Self { subject, findings: vec![finding], named_by: Naming::ItemId });
            }
            if finding.id == name {
                let subject = finding.items[0].clone();
                return Ok(Self { subject, findings: vec![finding], named_by: Naming::PairId });
            }
        }
        let subject = names.subject(name).map_err(|error| {
            if !Finding::could_be_id(name) {
                return error;
            }
            Error::new(format!("There is no finding {name}"))
                .hint("It may have been dealt with, or its item reworded. `brain tidy --json` lists the findings.")
        })?;
        let findings = findings.iter().filter(|finding| finding.items.iter().any(|own| own.is(&subject))).collect();
        Ok(Self { subject, findings, named_by: Naming::Text })
    }
}

/// Finds items and steps by their texts.
pub struct Names {
    /// The brain as it may be shown, with its pending files applied.
    pub text: String,
    pub redactor: Arc<Redactor>,
}

impl Names {
    /// A step by its whole text, else an item as `brain retire` finds it, else the one step with these words.
    fn subject(&self, text: &str) -> Result<Subject> {
        let document = Document::parse(&self.text);
        let wanted = key(text);
        let mut steps: Vec<Step> = document.steps().collect();
        steps.retain(|step| !suggestion::places(&step.key(), &wanted).is_empty());
        let is_an_item = document.live_texts().any(|live| key(live) == wanted);
        if let Some(step) = steps.iter().find(|step| step.key() == wanted && !is_an_item) {
            return Ok(Subject::of_step(step));
        }
        match (self.item(&document, text), &steps[..]) {
            (Err(_), [only]) => Ok(Subject::of_step(only)),
            (found, _) => found,
        }
    }

    fn item(&self, document: &Document, text: &str) -> Result<Subject> {
        let mut change = Change::default();
        plan::retire(
            document,
            &[RetireRequest::new(text, "")],
            &self.redactor,
            &mut change,
            &mut PlanNotes::default(),
        )?;
        let named = change.retire.first().and_then(|named| document.live_items().find(|item| item.text == named.text));
        named.as_ref().map(Subject::of_item).ok_or_else(|| {
            Error::new(format!("\"{}\" is already retired", excerpt(text, QUOTED)))
                .hint("To bring it back, save it again.")
        })
    }
}
