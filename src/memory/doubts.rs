//! The one rule for "may this live item be false?": the code has outdated it, or another live item clashes with it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::model::BrainModel;
use crate::compare;
use crate::document::{Item, Listed};
use crate::error::Error;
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
    brains: Vec<OfBrain>,
    /// By key, what each item names that the code still has.
    holding: HashMap<String, Vec<Named>>,
    /// Why outdated items may be missing here, to be said beside the items.
    pub caveat: Option<String>,
}

/// In a monorepo, the same words can hold for one package and not for another.
#[derive(Debug, Default)]
struct OfBrain {
    path: PathBuf,
    /// Only the doubtful items.
    by_key: HashMap<String, Doubt>,
}

impl OfBrain {
    fn of_item(&mut self, item: &Item) -> &mut Doubt {
        self.by_key.entry(item.key()).or_default()
    }

    fn about(&self, text: &str) -> Option<&Doubt> {
        if self.by_key.is_empty() { None } else { self.by_key.get(&key(text)) }
    }
}

/// What to say where the code could not be examined.
pub fn not_checked(error: &Error) -> String {
    format!("The items were not checked against the code: {error}")
}

impl Doubts {
    /// Items are worth showing even if the code cannot be read, so a failure is only a [`Self::caveat`].
    pub fn of<'a>(project: &Project, models: impl IntoIterator<Item = &'a BrainModel>, patience: Patience) -> Self {
        let models: Vec<&BrainModel> = models.into_iter().collect();
        let claims: Vec<Claim> = models.iter().flat_map(|model| model.claims(project)).collect();
        let mut doubts = Self::default();
        let assessments = evidence::examine(project, &claims, patience).unwrap_or_else(|error| {
            doubts.caveat = Some(not_checked(&error));
            Vec::new()
        });
        if assessments.iter().any(|assessment| assessment.is_provisional) {
            doubts.caveat = Some("Some items are still being checked against the code, and may be outdated.".into());
        }
        let mut assessments = assessments.into_iter();
        for model in models {
            let mut own = OfBrain { path: model.path.clone(), ..OfBrain::default() };
            for (item, assessment) in model.live.iter().zip(assessments.by_ref()) {
                if !assessment.lapses.is_empty() {
                    own.of_item(item).lapses = assessment.lapses;
                }
                if !assessment.holding.is_empty() {
                    doubts.holding.insert(item.key(), assessment.holding);
                }
            }
            for Clash { earlier, later } in undismissed(&model.live, remembered_clashes(project, model)) {
                own.of_item(earlier).clashes_with.push(later.text.clone());
                own.of_item(later).clashes_with.push(earlier.text.clone());
            }
            doubts.brains.push(own);
        }
        doubts
    }

    /// What speaks against a live item that has this text, apart from case and markup, in any of the brains.
    pub fn about(&self, text: &str) -> &Doubt {
        self.brains.iter().find_map(|brain| brain.about(text)).unwrap_or(&NO_DOUBT)
    }

    /// The same in the brain `file`. For any other file, such as a pending one, it is [`Self::about`].
    pub fn about_in(&self, file: &Path, text: &str) -> &Doubt {
        match self.brains.iter().find(|brain| brain.path == file) {
            Some(brain) => brain.about(text).unwrap_or(&NO_DOUBT),
            None => self.about(text),
        }
    }

    /// What speaks against the first outdated item that `text` quotes.
    pub fn about_any_in(&self, text: &str) -> &Doubt {
        let text = key(text);
        let quoted = self.outdated_keys().filter(|item| text.contains(*item));
        quoted.min_by_key(|item| text.find(*item)).map_or(&NO_DOUBT, |item| self.about(item))
    }

    /// What the item names that the code still has.
    pub fn holding(&self, text: &str) -> &[Named] {
        self.holding.get(&key(text)).map_or(&[], Vec::as_slice)
    }

    pub fn any_is_outdated(&self) -> bool {
        self.outdated_keys().next().is_some()
    }

    pub(super) fn outdated_keys(&self) -> impl Iterator<Item = &String> {
        let all = self.brains.iter().flat_map(|brain| &brain.by_key);
        all.filter(|(_, doubt)| doubt.is_outdated()).map(|(key, _)| key)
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
        self.live.iter().map(|item| claim_of(project, item, &file)).collect()
    }
}

/// What `item` claims about the code. `file` is its brain, from the repository's root.
pub fn claim_of(project: &Project, item: &Item, file: &str) -> Claim {
    let confirmation = item.marks.confirmed().and_then(|confirmed| {
        Some(Confirmation { date: confirmed.date?, accepted: confirmed.accepted.into_iter().collect() })
    });
    let Item { text, reason, .. } = item.clone();
    let workspace = &project.workspace;
    let package = workspace.package_of(&workspace.root.join(file)).map(|folder| workspace.relative(&folder));
    Claim {
        text,
        reason,
        file: file.to_owned(),
        package: package.unwrap_or_default(),
        about: item.marks.about(),
        confirmation,
    }
}
