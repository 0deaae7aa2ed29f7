//! What the file and the headings above a piece say about it.

use super::cues::{self, Role, word_count};
use super::{FileContext, FrontMatter, Why, personal};
use crate::text::normalize::{kebab, label};
use crate::text::time;

#[derive(Clone, Default)]
pub struct Context<'a> {
    pub file: FileContext<'a>,
    pub level: u8,
    pub heading: String,
    pub role: Option<Role>,
    pub is_personal: bool,
    /// A heading has a date, so the notes may be a diary's whatever stands above that.
    pub is_dated: bool,
    /// How many bullets above the piece were read like sections.
    pub groups: usize,
    /// The headings that name a subject, outermost first.
    pub subjects: Vec<String>,
    /// The subject of the whole file, for notes that have no other.
    pub title: Option<String>,
    /// The title stands before no note, as the file is about more than it says.
    pub hides_title: bool,
}

impl<'a> Context<'a> {
    pub fn of_file(file: FileContext<'a>, front: &FrontMatter) -> Self {
        let stem = file.file_stem;
        let name = kebab(stem).replace('-', " ");
        let is_personal = match front.value("type") {
            Some(kind) => kind.eq_ignore_ascii_case("user"),
            None => personal::is_personal_file(stem),
        };
        let is_report = |role: &Role| matches!(role, Role::NoItems(_));
        // A single memory is named after its subject, which may well be "task_status".
        let has_any_name = file.is_rules || front.value("type").is_some();
        let role = cues::role_of(&name).filter(|role| !(has_any_name && is_report(role)));
        Self { file, role, is_personal: is_personal || role == Some(Role::Personal), ..Self::default() }
    }

    /// The context of what stands under `heading`.
    pub fn under(&self, heading: &str) -> Self {
        let mut context = Self { heading: heading.to_owned(), ..self.clone() };
        context.is_dated |= time::find_date(heading).is_some();
        context.is_personal |= self.file.is_private && personal::heads_private_notes(heading, self.file.project);
        let is_diary = self.role.is_none() && context.is_dated;
        let is_in_items = matches!(self.role, Some(Role::Items(_)));
        let is_list_of_items = |role| matches!(role, Role::Items(_)) && label(heading).ends_with('s');
        match cues::role_of(heading) {
            _ if self.role == Some(Role::NoItems(Why::Withdrawn)) => {}
            Some(Role::Personal) => {
                context.is_personal = true;
                context.role = None;
            }
            // "Decisions" may be grouped by phase, and one of them may be about a pattern.
            Some(role)
                if is_in_items
                    && self.level > 1
                    && !is_list_of_items(role)
                    && !cues::subject_words(heading, "").is_empty() => {}
            // Rules may be about commits or tasks.
            Some(Role::NoItems(_)) if self.file.is_rules && word_count(heading) == 1 => {}
            Some(role) => {
                if matches!(self.role, Some(Role::NoItems(_))) {
                    // "Session 4" is no subject of the decisions that it lists.
                    context.subjects.retain(|subject| cues::is_against(subject));
                    context.title = None;
                }
                context.role = Some(role);
            }
            None if is_diary && !self.file.is_rules => context.role = Some(Role::NoItems(Why::Status)),
            None => {}
        }
        let subject = cues::tidied(heading);
        if cues::is_against(&subject) || !cues::subject_words(&subject, self.file.project).is_empty() {
            context.subjects.push(subject);
        }
        context
    }

    /// The headings by which the notes say what not to do, outermost first.
    pub fn negations(&self) -> impl Iterator<Item = &String> {
        self.subjects.iter().filter(|subject| cues::is_against(subject))
    }

    pub fn is_negated(&self) -> bool {
        self.negations().next().is_some()
    }

    pub fn shown_title(&self) -> Option<&String> {
        self.title.as_ref().filter(|_| !self.hides_title)
    }
}
