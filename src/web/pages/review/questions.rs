//! What a save asks: its questions, and whether a new item replaces one that is near it.

use maud::{Markup, html};

use crate::error::Result;
use crate::plan::{Answer, Question, Related};
use crate::project::Project;
use crate::save::flow::SaveFlow;
use crate::text::short_hash;
use crate::web::address::Params;
use crate::web::view::parts::with_code;
use crate::workspace::BrainFile;

/// These start the names of the fields.
const ANSWER: &str = "answer-";
const REPLACES: &str = "replaces-";
const ID_LENGTH: usize = 10;

fn answer_field(question: &Question) -> String {
    format!("{ANSWER}{:x}", question.id())
}

fn replacement_field(related: &Related, old: &str) -> String {
    format!("{REPLACES}{}", short_hash(format!("{}\n{old}", related.new), ID_LENGTH))
}

/// Gives `flow` what `form` answers. Returns the related items as they were before any was replaced, so that a tick can
/// be taken back.
pub fn take_answers(project: &Project, brain: &BrainFile, flow: &mut SaveFlow, form: &Params) -> Result<Vec<Related>> {
    let all_related = flow.plan(project, brain)?.notes.related;
    for related in &all_related {
        let replaced = related.old.iter().filter(|old| form.has(&replacement_field(related, old)));
        if let Some(new) = flow.record.items_mut().nth(related.place) {
            new.replaces.extend(replaced.cloned());
        }
    }
    flow.take_answers(project, brain, |question| form.get(&answer_field(question)).and_then(Answer::from_word))?;
    Ok(all_related)
}

/// Carries the answers on while there is no plan to ask its questions.
pub fn kept(form: &Params) -> Markup {
    html! { @for (name, value) in form.iter().filter(|(name, _)| name.starts_with(ANSWER) || name.starts_with(REPLACES)) {
        input type="hidden" name=(name) value=(value);
    } }
}

/// Whether a question of its own already offers to retire `old` for the new item.
fn is_asked(questions: &[Question], related: &Related, old: &str) -> bool {
    let is_about_both =
        |question: &&Question| question.old.as_deref() == Some(old) && question.new.as_ref() == Some(&related.new);
    questions.iter().filter(is_about_both).any(|question| question.offers(Answer::Retire))
}

pub fn fields(questions: &[Question], all_related: &[Related], form: &Params) -> Markup {
    html! {
        @for question in questions {
            @let name = answer_field(question);
            fieldset.question id=(name) {
                legend { (with_code(&question.prompt)) }
                @for choice in question.choices() {
                    label {
                        input type="radio" name=(name) value=(choice.answer.word()) checked[choice.answer == question.chosen()];
                        (choice.meaning)
                    }
                }
                @if question.chosen() == Answer::Allow { p.warn { "It will be written as it is, although the diff hides it." } }
            }
        }
        @for related in all_related {
            @let unasked = Vec::from_iter(related.old.iter().filter(|old| !is_asked(questions, related, old)));
            @if !unasked.is_empty() { fieldset.question id=(replacement_field(related, "")) {
                legend { "Does “" (with_code(&related.new)) "” replace one of these? That one is then retired." }
                @for old in unasked {
                    @let name = replacement_field(related, old);
                    label id=(name) { input type="checkbox" name=(name) checked[form.has(&name)]; span { (with_code(old)) } }
                }
            } }
        }
    }
}
