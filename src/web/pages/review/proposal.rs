//! A proposed record as a form, and the record that the form makes of it.
//!
//! A field is named after the text that it was proposed with, not after its position, so it keeps its meaning if the
//! proposal grows while the page is open.

use maud::{Markup, html};

use crate::document::{Item, ItemKind, Listed};
use crate::error::{Error, Result};
use crate::plan::Record;
use crate::save::review;
use crate::text::typed::{Halves, halves};
use crate::text::{capitalised, short_hash};
use crate::web::address::Params;

const SUMMARY: &str = "summary";
const TITLE: &str = "title";
const FOUND: &str = "discovery";
const OPEN: &str = "still open";
const STEP: &str = "next step";
const ID_LENGTH: usize = 10;

pub struct Proposal<'a> {
    pub record: &'a Record,
    /// Empty until the user has sent it.
    pub form: &'a Params,
}

/// Something that can be left out or reworded by itself.
struct Line<'a> {
    id: String,
    form: &'a Params,
}

impl<'a> Line<'a> {
    fn field(&self, name: &str) -> String {
        format!("{name}-{}", self.id)
    }

    /// A box that is not ticked sends nothing, so its text shows that the form had the line at all.
    fn is_ticked(&self) -> bool {
        self.form.as_typed(&self.field("text")).is_none() || self.form.has(&self.field("keep"))
    }

    fn typed(&self, name: &str, proposed: &'a str) -> &'a str {
        self.form.as_typed(&self.field(name)).unwrap_or(proposed)
    }

    /// Puts in the user's words, and says whether the line stays. One that was emptied does not.
    fn apply(&self, text: &mut String, detail: Option<&mut String>) -> bool {
        for (name, own) in [("text", Some(&mut *text)), ("detail", detail)] {
            if let Some((own, typed)) = own.zip(self.form.as_typed(&self.field(name))) {
                typed.trim().clone_into(own);
            }
        }
        self.is_ticked() && !text.is_empty()
    }
}

impl Proposal<'_> {
    fn line(&self, noun: &str, text: &str) -> Line<'_> {
        Line { id: short_hash(format!("{noun} {text}"), ID_LENGTH), form: self.form }
    }

    pub fn as_edited(&self) -> Result<Record> {
        let mut record = self.record.clone();
        review::revise(&mut record, |record| {
            for items in [&mut record.decisions, &mut record.patterns, &mut record.gotchas] {
                items.retain_mut(|new| {
                    let Item { kind, text, reason, .. } = &mut new.item;
                    self.line(kind.noun(), text).apply(text, Some(reason))
                });
            }
            for (noun, texts) in [(FOUND, &mut record.discoveries), (OPEN, &mut record.still_open)] {
                texts.retain_mut(|text| self.line(noun, text).apply(text, None));
            }
            for steps in record.next_steps.iter_mut().chain([&mut record.add_steps]) {
                steps.retain_mut(|step| self.line(STEP, &step.text).apply(&mut step.text, Some(&mut step.context)));
            }
        });
        for (kind, items) in
            ItemKind::ALL.into_iter().zip([&mut record.decisions, &mut record.patterns, &mut record.gotchas])
        {
            items.extend(self.added(kind).map(Into::into));
        }
        if let Some(summary) = self.form.as_typed(SUMMARY).map(str::trim).filter(|typed| *typed != self.record.summary)
        {
            summary.clone_into(&mut record.summary);
        }
        if self.form.as_typed(TITLE).is_some() {
            record.details.title = self.form.get(TITLE).map(str::to_owned);
        }
        if record.summary.is_empty() {
            return Err(Error::new("The summary is empty").hint("Say in a sentence what the session did."));
        }
        Ok(record)
    }

    /// The items of `kind` that the user wrote, one on each line.
    fn added(&self, kind: ItemKind) -> impl Iterator<Item = Item> {
        let lines =
            self.form.get(&more(kind)).unwrap_or_default().lines().map(str::trim).filter(|line| !line.is_empty());
        lines.map(move |line| match halves(line) {
            Halves { text, detail: Some(reason) } if kind == ItemKind::Decision => Item::decision(text, reason),
            _ => Item::new(kind, line),
        })
    }

    pub fn fields(&self) -> Markup {
        let record = self.record;
        let title = self.form.as_typed(TITLE).or(record.details.title.as_deref());
        html! {
            label.field { "Title" input name=(TITLE) value=[title]; }
            label.field { "Summary" textarea name=(SUMMARY) { (self.form.as_typed(SUMMARY).unwrap_or(&record.summary)) } }
            ul.rows {
                @for item in record.items() {
                    (self.row(item.kind.noun(), &item.text, (item.kind == ItemKind::Decision).then_some(&item.reason)))
                }
                @for text in &record.discoveries { (self.row(FOUND, text, None)) }
                @for text in &record.still_open { (self.row(OPEN, text, None)) }
                @for step in record.steps() { (self.row(STEP, step.head(), Some(step.detail()))) }
            }
            details open[record.items().next().is_none() || ItemKind::ALL.iter().any(|kind| self.form.has(&more(*kind)))] {
                summary { "Add items, one on each line" }
                @for kind in ItemKind::ALL {
                    label.field {
                        (capitalised(kind.noun())) "s"
                        textarea name=(more(kind)) placeholder=[(kind == ItemKind::Decision).then_some("What was decided -- why")] {
                            (self.form.as_typed(&more(kind)).unwrap_or_default())
                        }
                    }
                }
            }
        }
    }

    fn row(&self, noun: &str, text: &str, detail: Option<&str>) -> Markup {
        let line = self.line(noun, text);
        html! { li.proposed {
            label { input type="checkbox" name=(line.field("keep")) checked[line.is_ticked()]; "Keep this " span.tag { (noun) } }
            textarea name=(line.field("text")) aria-label={ "Text of the " (noun) } { (line.typed("text", text)) }
            @if let Some(detail) = detail {
                textarea name=(line.field("detail")) aria-label={ "Reason for the " (noun) } placeholder="Why" {
                    (line.typed("detail", detail))
                }
            }
        } }
    }
}

/// The field in which the user adds items of `kind`.
fn more(kind: ItemKind) -> String {
    format!("more-{}", kind.noun())
}
