//! Counts the items that an agent is shown, for `brain tidy`.

use super::Project;
use crate::store::shown::{Counter, Counts, Occasion};

impl Project {
    /// Notes that the items with these texts were shown. Whatever shows them works without the count.
    pub fn count_shown<'a>(&self, occasion: Occasion, texts: impl IntoIterator<Item = &'a str>) {
        let mut texts = texts.into_iter().peekable();
        if texts.peek().is_none() || !self.env.user_privacy().is_ok_and(|privacy| privacy.enabled) {
            return;
        }
        if let Err(error) = self.counter().add(occasion, texts, self.env.now().date_naive()) {
            log::debug!("The shown items were not counted: {error}");
        }
    }

    /// Empty if nothing was counted yet, or the counts cannot be read.
    pub fn shown_counts(&self) -> Counts {
        self.counter().read().unwrap_or_default()
    }

    fn counter(&self) -> Counter<'_> {
        Counter::of(&self.env.sidecar, self.workspace.git().map_or(&self.workspace.root, |git| git.common_dir()))
    }
}
