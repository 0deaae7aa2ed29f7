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

const ID_LENGTH: usize = 10;

fn answer_field(question: &Question) -> String {
    format!("answer-{}", short_hash(format!("{:?} {:?} {:?}", question.kind, question.old, question.new), ID_LENGTH))
}

fn replacement_field(related: &Related, old: &str) -> String {
    format!("replaces-{}", short_hash(format!("{}\n{old}", related.new), ID_LENGTH))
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
    // One answer can raise another question or take it away, so the plan is made until all that were asked are answered.
    loop {
        let mut has_changed = false;
        for question in flow.plan(project, brain)?.open_questions() {
            let given = form.get(&answer_field(question)).and_then(Answer::from_word);
            if let Some(answer) = given.filter(|given| question.choices().iter().any(|choice| choice.answer == *given))
            {
                flow.answers.give(question, answer);
                has_changed |= answer != question.chosen();
            }
        }
        if !has_changed {
            return Ok(all_related);
        }
    }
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
            }
        }
        @for related in all_related {
            fieldset.question id=(replacement_field(related, "")) {
                legend { "Does “" (with_code(&related.new)) "” replace one of these? That one is then retired." }
                @for old in &related.old {
                    @let name = replacement_field(related, old);
                    label id=(name) { input type="checkbox" name=(name) checked[form.has(&name)]; span { (with_code(old)) } }
                }
            }
        }
    }
}
