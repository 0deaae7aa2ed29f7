//! A next step.

use super::list::wording::Standing;
use super::listed::{HalvesMut, Listed};
use super::{Marks, Part, Wording};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Step {
    pub text: String,
    /// What whoever takes the step should know. Empty if none was given.
    pub context: String,
    pub marks: Marks,
    pub standing: Standing,
}

impl Step {
    pub fn new(text: impl Into<String>, context: impl Into<String>) -> Self {
        Self { text: text.into(), context: context.into(), ..Self::default() }
    }

    pub(super) fn of(line: &Wording) -> Self {
        Self { marks: line.marks.clone(), standing: line.standing, ..Self::new(&line.text, &line.detail) }
    }

    /// A copy for quoting the step elsewhere. Its marks stay with its line.
    pub fn quoted(&self) -> Self {
        Self { marks: Marks::default(), ..self.clone() }
    }
}

impl Listed for Step {
    fn part(&self) -> Part {
        Part::Steps
    }

    fn head(&self) -> &str {
        &self.text
    }

    fn detail(&self) -> &str {
        &self.context
    }

    fn halves_mut(&mut self) -> HalvesMut<'_> {
        HalvesMut { head: &mut self.text, detail: Some(&mut self.context) }
    }

    fn line(&self) -> Wording {
        Wording { marks: self.marks.clone(), standing: self.standing, ..Wording::new(&self.text, &self.context) }
    }

    fn take_marks_of(&mut self, repeated: &Self) {
        self.marks.add_all(&repeated.marks);
    }

    fn set_known(&mut self) {
        self.standing = Standing::Known;
    }
}
