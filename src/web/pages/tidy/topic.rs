//! One thing to decide while tidying: its fields, and the request that they make.

use maud::{Markup, html};

use crate::save::tidy::{Action, Finding, FindingKind, Request, Subject};
use crate::web::address::Params;
use crate::web::view::parts::with_code;

pub enum Topic<'a> {
    Found(&'a Finding),
    /// An item that the user came to change.
    Picked(&'a Subject),
}

/// One thing that can be done about a topic.
struct Offered<'a> {
    action: Action,
    subject: &'a Subject,
    /// The subject's place in a pair, from 1. `None` where the action is about the whole topic.
    number: Option<usize>,
    /// What a request calls the subject.
    target: String,
}

impl Offered<'_> {
    fn value(&self) -> String {
        format!("{}{}", self.action.word(), self.number.unwrap_or(0))
    }

    fn label(&self, kind: Option<FindingKind>) -> String {
        let which = match self.number {
            Some(1) => "the first",
            Some(_) => "the second",
            None => "it",
        };
        match (self.action, kind) {
            (Action::Confirm, _) => "It still holds".to_owned(),
            (Action::Edit, _) => format!("Reword {which}"),
            (Action::Merge, _) => format!("Merge them into {which}"),
            (Action::Pin, _) => "Pin it to every briefing".to_owned(),
            (Action::Unpin, _) => "Unpin it".to_owned(),
            (Action::About, _) => "Say what it applies to".to_owned(),
            (Action::Retire, Some(FindingKind::Finished)) => "It is done".to_owned(),
            (Action::Retire, _) => format!("Retire {which}"),
            (Action::Dismiss, Some(FindingKind::Finished)) => "It is not done".to_owned(),
            (Action::Dismiss, _) => "Both hold".to_owned(),
        }
    }
}

impl Topic<'_> {
    fn finding(&self) -> Option<&Finding> {
        match self {
            Topic::Found(finding) => Some(finding),
            Topic::Picked(_) => None,
        }
    }

    fn id(&self) -> String {
        match self {
            Topic::Found(finding) => format!("f{}", finding.id),
            Topic::Picked(_) => "picked".to_owned(),
        }
    }

    fn subjects(&self) -> &[Subject] {
        match self {
            Topic::Found(finding) => &finding.items,
            Topic::Picked(subject) => std::slice::from_ref(subject),
        }
    }

    fn offers(&self) -> Vec<Offered<'_>> {
        let finding = match self {
            Topic::Found(finding) => finding,
            Topic::Picked(subject) => {
                let pinning = if subject.pinned { Action::Unpin } else { Action::Pin };
                let offer = |action| Offered { action, subject, number: None, target: subject.text.clone() };
                return [Action::Edit, pinning, Action::About, Action::Retire].map(offer).into();
            }
        };
        let mut offers = Vec::new();
        for &action in &finding.actions {
            // Where an item can be confirmed, dismissing the finding does the same.
            if action == Action::Dismiss && finding.actions.contains(&Action::Confirm) {
                continue;
            }
            if action == Action::Dismiss || !finding.is_pair() {
                offers.push(Offered { action, subject: &finding.items[0], number: None, target: finding.id.clone() });
                continue;
            }
            for (index, subject) in finding.items.iter().enumerate() {
                offers.push(Offered { action, subject, number: Some(index + 1), target: finding.id_of_item(index) });
            }
        }
        offers
    }

    fn field(&self, offer: &Offered, name: &str) -> String {
        format!("{}-{}-{name}", self.id(), offer.value())
    }

    /// `None` if the user leaves it as it is.
    pub fn request(&self, form: &Params) -> Option<Request> {
        let chosen = form.get(&self.id())?;
        let offer = self.offers().into_iter().find(|offer| offer.value() == chosen)?;
        let typed = |name| form.as_typed(&self.field(&offer, name)).map(|text| text.trim().to_owned());
        Some(Request { text: typed("text"), reason: typed("reason"), ..Request::new(offer.action, &offer.target) })
    }

    pub fn fields(&self, form: &Params) -> Markup {
        let id = self.id();
        let chosen = form.get(&id);
        let finding = self.finding();
        html! { fieldset.card.topic id=(id) {
            legend { span.tag.warn[finding.is_some()] { (finding.map_or("your choice", |finding| finding.kind.word())) } }
            ol.subjects.pair[self.subjects().len() > 1] { @for subject in self.subjects() { li {
                p.typed { (with_code(&subject.sentence())) }
                p.facts {
                    span { (subject.noun()) }
                    @if let Some(date) = subject.date { span { (date) } }
                    @if subject.pinned { span.tag.good { "pinned" } }
                }
            } } }
            @for reason in finding.iter().flat_map(|finding| &finding.reasons) { p.warn { (with_code(reason)) } }
            div.action { label { input type="radio" name=(id) value="" checked[chosen.is_none()]; "Leave it for now" } }
            @for offer in self.offers() {
                div.action {
                    label {
                        input type="radio" name=(id) value=(offer.value()) checked[chosen == Some(&offer.value())];
                        (offer.label(finding.map(|finding| finding.kind)))
                    }
                    (self.further_fields(&offer, form))
                }
            }
        } }
    }

    /// What an action needs to know. They show while it is chosen.
    fn further_fields(&self, offer: &Offered, form: &Params) -> Markup {
        let subject = offer.subject;
        let suggestion = self.finding().and_then(|finding| finding.suggestion.as_ref());
        let field = |name: &str, label: &str, proposed: &str| {
            let name = self.field(offer, name);
            html! { label.field { (label) textarea name=(name) { (form.as_typed(&name).unwrap_or(proposed)) } } }
        };
        match offer.action {
            Action::Edit => html! {
                @let label = if suggestion.is_some() { "New text, with the likely new names put in" } else { "New text" };
                (field("text", label, suggestion.map_or(&subject.text, |suggested| &suggested.text)))
                @if subject.takes_reason() || !subject.reason.is_empty() {
                    (field("reason", "Reason", suggestion.map_or(&subject.reason, |suggested| &suggested.reason)))
                }
            },
            Action::About => field("text", "A path, glob or identifier", ""),
            Action::Retire if !subject.is_step() => field("reason", "Why, if you care to say", ""),
            _ => html! {},
        }
    }
}
