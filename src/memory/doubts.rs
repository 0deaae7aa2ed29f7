//! The one rule for "may this live item be false?": the code has outdated it, or another live item clashes with it.

use std::collections::HashMap;

use serde::{Serialize, Serializer};

use super::model::BrainModel;
use crate::compare;
use crate::document::{Item, Listed};
use crate::evidence::{self, Claim, Confirmation, Lapse, Named, Patience};
use crate::project::Project;
use crate::text::excerpt;
use crate::text::normalize::key;

/// A label names this many causes. More would bury the item itself.
const MOST_CAUSES: usize = 3;
/// Enough to recognise the other item of a clash by.
const QUOTED_CHARACTERS: usize = 100;

/// What speaks against one item. Empty while it holds.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Doubt {
    #[serde(rename = "outdated", serialize_with = "as_reasons", skip_serializing_if = "Vec::is_empty")]
    pub lapses: Vec<Lapse>,
    /// The texts of the live items that it clashes with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub clashes_with: Vec<String>,
}

static NO_DOUBT: Doubt = Doubt { lapses: Vec::new(), clashes_with: Vec::new() };

fn as_reasons<S: Serializer>(lapses: &[Lapse], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(lapses.iter().map(Lapse::reason))
}

impl Doubt {
    pub fn is_empty(&self) -> bool {
        *self == NO_DOUBT
    }

    pub fn is_outdated(&self) -> bool {
        !self.lapses.is_empty()
    }

    /// The word that goes before the item, if any.
    pub fn tag(&self) -> Option<&'static str> {
        if self.is_outdated() { Some("outdated") } else { (!self.is_empty()).then_some("clash") }
    }

    /// Each cause, as a phrase.
    pub fn causes(&self) -> Vec<String> {
        let clash = |other: &String| format!("clashes with \"{}\"", excerpt(other, QUOTED_CHARACTERS));
        self.lapses.iter().map(Lapse::reason).chain(self.clashes_with.iter().map(clash)).collect()
    }

    /// The item's `words` between its tag and its causes. The tag comes first, so that it stays if the line is cut.
    pub fn around(&self, words: &str) -> String {
        let Some(tag) = self.tag() else { return words.to_owned() };
        let mut causes = self.causes();
        if causes.len() > MOST_CAUSES {
            let more = causes.len() - MOST_CAUSES;
            causes.truncate(MOST_CAUSES);
            causes.push(format!("and {more} more"));
        }
        format!("[{tag}] {words} ({})", causes.join("; "))
    }
}

/// The doubts about the live items of some brains of one project.
#[derive(Debug, Default)]
pub struct Doubts {
    /// Only the doubtful items, by key.
    by_key: HashMap<String, Doubt>,
    /// By key, what each item names that the code still has.
    holding: HashMap<String, Vec<Named>>,
    /// Why outdated items may be missing here, to be said beside the items.
    pub caveat: Option<String>,
}

impl Doubts {
    /// Items are worth showing even if the code cannot be read, so a failure is only a [`Self::caveat`].
    pub fn of<'a>(project: &Project, models: impl IntoIterator<Item = &'a BrainModel>, patience: Patience) -> Self {
        let mut doubts = Self::default();
        for model in models {
            doubts.add_lapses(project, model, patience);
            for Clash { earlier, later } in undismissed(&model.live, remembered_clashes(project, model)) {
                doubts.of_item(earlier).clashes_with.push(later.text.clone());
                doubts.of_item(later).clashes_with.push(earlier.text.clone());
            }
        }
        doubts
    }

    fn add_lapses(&mut self, project: &Project, model: &BrainModel, patience: Patience) {
        let verdicts = match evidence::examine(project, &model.claims(project), patience) {
            Ok(verdicts) => verdicts,
            Err(error) => return self.caveat = Some(format!("The items were not checked against the code: {error}")),
        };
        for (item, verdict) in model.live.iter().zip(verdicts) {
            if verdict.is_provisional {
                self.caveat = Some("Some items are still being checked against the code, and may be outdated.".into());
            }
            if !verdict.lapses.is_empty() {
                self.of_item(item).lapses = verdict.lapses;
            }
            if !verdict.holding.is_empty() {
                self.holding.insert(item.key(), verdict.holding);
            }
        }
    }

    fn of_item(&mut self, item: &Item) -> &mut Doubt {
        self.by_key.entry(item.key()).or_default()
    }

    /// What speaks against the live item that has this text, apart from case and markup.
    pub fn about(&self, text: &str) -> &Doubt {
        if self.by_key.is_empty() { &NO_DOUBT } else { self.by_key.get(&key(text)).unwrap_or(&NO_DOUBT) }
    }

    /// What speaks against the first outdated item that `text` quotes.
    pub fn about_any_in(&self, text: &str) -> &Doubt {
        let text = key(text);
        let quoted = self.outdated_keys().filter(|item| text.contains(*item));
        quoted.min_by_key(|item| text.find(*item)).map_or(&NO_DOUBT, |item| &self.by_key[item])
    }

    /// What the item names that the code still has.
    pub fn holding(&self, text: &str) -> &[Named] {
        self.holding.get(&key(text)).map_or(&[], Vec::as_slice)
    }

    pub fn any_is_outdated(&self) -> bool {
        self.outdated_keys().next().is_some()
    }

    pub(super) fn outdated_keys(&self) -> impl Iterator<Item = &String> {
        self.by_key.iter().filter(|(_, doubt)| doubt.is_outdated()).map(|(key, _)| key)
    }

    /// The caveat and a line for each doubtful item of `model`, for a reader who gets the brain as it is written.
    pub fn warnings(&self, model: &BrainModel) -> Vec<String> {
        let doubtful = model.live.iter().filter(|item| !self.about(&item.text).is_empty());
        let lines = doubtful.map(|item| self.about(&item.text).around(&excerpt(&item.text, QUOTED_CHARACTERS)));
        self.caveat.clone().into_iter().chain(lines).collect()
    }
}

/// Two live items that cannot both hold.
pub struct Clash<'a> {
    pub earlier: &'a Item,
    pub later: &'a Item,
}

/// The clashes among `live` that nobody has dismissed.
pub fn clashes(live: &[Item]) -> Vec<Clash<'_>> {
    undismissed(live, all_clashes(live))
}

fn all_clashes(live: &[Item]) -> Vec<compare::Clash> {
    compare::clashes(live.iter().map(|item| item.text.as_str()))
}

/// Every hook and query asks, and the answer changes only with the items.
fn remembered_clashes(project: &Project, model: &BrainModel) -> Vec<compare::Clash> {
    /// So few are compared sooner than a file is read.
    const FEW_ITEMS: usize = 10;
    if model.live.len() <= FEW_ITEMS {
        return all_clashes(&model.live);
    }
    let texts: Vec<&str> = model.live.iter().map(|item| item.text.as_str()).collect();
    evidence::remembered(project, &model.path.to_string_lossy(), &texts.join("\0"), || all_clashes(&model.live))
}

fn undismissed(live: &[Item], found: Vec<compare::Clash>) -> Vec<Clash<'_>> {
    let pairs = found.into_iter().map(|clash| Clash { earlier: &live[clash.earlier], later: &live[clash.later] });
    pairs.filter(|clash| !clash.earlier.goes_with(clash.later)).collect()
}

impl BrainModel {
    /// A claim for each live item, in their order.
    pub fn claims(&self, project: &Project) -> Vec<Claim> {
        let file = project.workspace.relative(&self.path);
        self.live.iter().map(|item| claim_of(item, &file)).collect()
    }
}

/// What `item` claims about the code. `file` is its brain, from the repository's root.
pub fn claim_of(item: &Item, file: &str) -> Claim {
    let confirmation = item.marks.confirmed().and_then(|confirmed| {
        Some(Confirmation { date: confirmed.date?, accepted: confirmed.accepted.into_iter().collect() })
    });
    let Item { text, reason, .. } = item.clone();
    Claim { text, reason, file: file.to_owned(), about: item.marks.about(), confirmation }
}
