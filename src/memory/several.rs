//! A briefing from several brains: a package's, beside the root's.

use super::model::BrainModel;
use super::{Brain, Compacted};
use crate::error::Result;
use crate::project::Project;

impl Project {
    /// What [`Self::brains_to_brief`] say.
    pub fn models_to_brief(&self, compacted: Compacted) -> Result<Vec<BrainModel>> {
        self.brains_to_brief()?.iter().map(|file| Ok(Brain::read(self, file, compacted)?.model)).collect()
    }
}

/// The briefings that `brief` makes, within `budget` together. Each gets an even share, and what the later ones do
/// not need goes to the first, which the work is most about.
pub fn one_after_another(
    models: &[BrainModel],
    mut budget: Option<usize>,
    size: fn(&str) -> usize,
    brief: impl Fn(&BrainModel, Option<usize>) -> String,
) -> String {
    let mut text = String::new();
    for (earlier, model) in models.iter().enumerate().rev() {
        let gap = if earlier > 0 { "\n" } else { "" };
        let own = brief(model, budget.map(|left| (left / (earlier + 1)).saturating_sub(gap.len())));
        if !own.is_empty() {
            budget = budget.map(|left| left.saturating_sub(size(&own) + gap.len()));
            text = format!("{gap}{own}{text}");
        }
    }
    text
}
