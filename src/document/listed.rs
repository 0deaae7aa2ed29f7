//! What items, steps and files have in common: each is one line of a list, with an optional second half.

use super::{Part, Wording};
use crate::text::escape::DASH;
use crate::text::normalize;

/// Something that a list has one line for.
pub trait Listed: Clone {
    /// The section whose lines it is written like.
    fn part(&self) -> Part;

    /// The words before the dash: a statement or a path.
    fn head(&self) -> &str;

    /// The words after the dash: a reason, context, role or note. Empty if there are none.
    fn detail(&self) -> &str;

    /// The same two texts, for editing. Not every kind has a detail.
    fn halves_mut(&mut self) -> HalvesMut<'_>;

    /// All that its line says.
    fn line(&self) -> Wording {
        Wording::new(self.head(), self.detail())
    }

    /// Takes over what `repeated` carries beside its words, such as a pin or marks.
    fn take_marks_of(&mut self, _repeated: &Self) {}

    /// Says that the brain has it already, so that applying its session does not add it.
    fn set_known(&mut self) {}

    /// What makes two of them the same.
    fn key(&self) -> String {
        self.part().key_of(self.head())
    }

    /// Both halves as one plain line.
    fn sentence(&self) -> String {
        sentence(self.head(), self.detail())
    }
}

pub struct HalvesMut<'a> {
    pub head: &'a mut String,
    pub detail: Option<&'a mut String>,
}

impl HalvesMut<'_> {
    /// `detail` is dropped where there is no room for one.
    pub fn set(self, head: &str, detail: &str) {
        head.clone_into(self.head);
        if let Some(own) = self.detail {
            detail.clone_into(own);
        }
    }
}

/// `head — detail`, or `head` alone.
pub fn sentence(head: &str, detail: &str) -> String {
    if detail.is_empty() { head.to_owned() } else { format!("{head}{DASH}{detail}") }
}

/// A discovery, or a note of progress or of what is still open.
impl Listed for String {
    fn part(&self) -> Part {
        Part::Gotchas
    }

    fn head(&self) -> &str {
        self
    }

    fn detail(&self) -> &str {
        ""
    }

    fn halves_mut(&mut self) -> HalvesMut<'_> {
        HalvesMut { head: self, detail: None }
    }

    fn key(&self) -> String {
        normalize::key(self)
    }
}
