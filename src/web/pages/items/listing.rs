//! Which items the Brain page lists, and in which order.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::NaiveDate;

use crate::document::Session;
use crate::document::change::Change;
use crate::memory::items::{Recorded, Status};
use crate::memory::reach::{self, Reach};
use crate::memory::{Brain, Doubt, Doubts};
use crate::text::mentions::is_glob;
use crate::web::view::filters::{Choice, choice};
use crate::web::view::rows::is_pending;
use crate::web::visit::{Visit, item_id};

pub const KIND: &str = "kind";
pub const STATUS: &str = "status";
pub const PATH: &str = "path";

pub struct StatusFilter {
    pub choice: Choice<'static>,
    accepts: fn(&ListedItem) -> bool,
}

pub const STATUSES: [StatusFilter; 8] = [
    StatusFilter { choice: choice("", "Any"), accepts: |_| true },
    StatusFilter { choice: choice("live", "Live"), accepts: |own| own.is_live() },
    StatusFilter {
        choice: choice("holds", "Live, with no doubt"),
        accepts: |own| own.is_live() && own.doubt.is_empty(),
    },
    StatusFilter { choice: choice("outdated", "Outdated"), accepts: |own| own.doubt.is_outdated() },
    StatusFilter { choice: choice("clash", "Clashing"), accepts: |own| !own.doubt.clashes_with.is_empty() },
    StatusFilter { choice: choice("pinned", "Pinned"), accepts: |own| own.is_pinned() },
    StatusFilter { choice: choice("pending", "Pending"), accepts: |own| own.is_pending() },
    StatusFilter { choice: choice("retired", "Retired"), accepts: |own| !own.is_live() },
];

pub struct ListedItem<'a> {
    pub brain: &'a Brain,
    pub item: Recorded<'a>,
    /// Empty for a retired item.
    pub doubt: Doubt,
}

impl ListedItem<'_> {
    pub fn date(&self) -> Option<NaiveDate> {
        self.item.origin.and_then(|origin| origin.date).or(self.item.date())
    }

    pub fn is_pinned(&self) -> bool {
        matches!(self.item.status, Status::Live(live) if live.pinned)
    }

    /// Whether a pending file adds, changes or retires it.
    pub fn is_pending(&self) -> bool {
        let text = self.item.text();
        let is_changed_by = |change: &Change| {
            change.retire.iter().any(|old| old.text == text)
                || change.amendments.iter().any(|own| own.new_text.as_ref().unwrap_or(&own.text) == text)
        };
        self.item.origin.is_some_and(|origin| is_pending(self.brain, origin))
            || self.brain.files.pending.iter().any(|pending| is_changed_by(&pending.change))
    }

    pub fn is_live(&self) -> bool {
        self.item.retirement().is_none()
    }

    /// A retired item that was recorded again gives way to the live one.
    pub fn id(&self) -> String {
        let is_live_too = !self.is_live() && self.brain.model.live.iter().any(|live| live.text == self.item.text());
        item_id(&self.brain.files.brain, self.item.text()) + if is_live_too { "-retired" } else { "" }
    }
}

pub struct Listing<'a> {
    /// Those that pass the filters: the live ones and then the retired ones, each newest first.
    pub items: Vec<ListedItem<'a>>,
    /// These count all.
    pub total: usize,
    pub doubtful: usize,
    /// What the path can be chosen from.
    pub paths: BTreeSet<String>,
}

impl<'a> Listing<'a> {
    pub fn of(visit: &'a Visit, brains: &'a [Brain]) -> Self {
        let params = visit.params;
        let mut listing = Self { items: Vec::new(), total: 0, doubtful: 0, paths: BTreeSet::new() };
        let status = STATUSES.iter().find(|status| params.get(STATUS) == Some(status.choice.value));
        for brain in brains {
            let model = &brain.model;
            let doubts = visit.scope.doubts_at(&model.path);
            let all = model.items();
            let reaches = params.get(PATH).map(|path| reaching(visit, brain, &all, path));
            listing.total += all.len();
            listing.paths.extend(model.key_files.iter().map(|file| file.path.clone()));
            for (position, item) in all.into_iter().enumerate().rev() {
                let doubt = if item.retirement().is_none() {
                    doubts.about_in(&model.path, item.text()).clone()
                } else {
                    Doubt::default()
                };
                listing.doubtful += usize::from(!doubt.is_empty());
                listing.add_paths(doubts, &item);
                let listed = ListedItem { brain, item, doubt };
                if params.get(KIND).is_none_or(|noun| listed.item.kind().is_some_and(|kind| kind.noun() == noun))
                    && status.is_none_or(|status| (status.accepts)(&listed))
                    && reaches.as_ref().is_none_or(|reaches| reaches[position])
                {
                    listing.items.push(listed);
                }
            }
        }
        listing.items.sort_by_key(|listed| (!listed.is_live(), Reverse(listed.date())));
        listing
    }

    fn add_paths(&mut self, doubts: &Doubts, item: &Recorded) {
        let named = doubts.holding(item.text());
        let paths = named.iter().filter(|named| named.kind == crate::evidence::NameKind::Path);
        self.paths.extend(paths.map(|named| named.name.clone()));
        let scopes = item.statement().marks.about().into_iter().map(|scope| scope.trim_end_matches("/**").to_owned());
        self.paths.extend(scopes.filter(|scope| scope.contains(['/', '.']) && !is_glob(scope)));
    }
}

/// Whether each of `items` reaches the file or folder, by the rule that `brain why` has.
fn reaching(visit: &Visit, brain: &Brain, items: &[Recorded], path: &str) -> Vec<bool> {
    let project = visit.scope.project_holding(&brain.model.path);
    let workspace = &project.workspace;
    let path = path.replace('\\', "/");
    let names = reach::names_of(project, path.trim_start_matches("./").trim_end_matches('/'));
    let sessions: Vec<&Session> = brain.model.sessions.iter().collect();
    let own_file = std::iter::repeat(brain.model.path.as_path());
    let reach = Reach::of(items.iter().map(Recorded::statement)).in_brains(workspace, own_file);
    reach.ties(workspace, &names, &sessions).iter().map(Option::is_some).collect()
}
