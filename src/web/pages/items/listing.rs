//! Which items the Brain page lists, and in which order.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use chrono::NaiveDate;

use crate::document::Session;
use crate::memory::items::{Recorded, Status};
use crate::memory::reach::{self, Reach};
use crate::memory::{Brain, Doubt};
use crate::text::mentions::is_glob;
use crate::web::view::filters::{Choice, choice};
use crate::web::view::rows::is_pending;
use crate::web::visit::Visit;

pub const KIND: &str = "kind";
pub const STATUS: &str = "status";
pub const PATH: &str = "path";

pub const STATUSES: [Choice; 8] = [
    choice("", "Any"),
    choice("live", "Live"),
    choice("holds", "Live, with no doubt"),
    choice("outdated", "Outdated"),
    choice("clash", "Clashing"),
    choice("pinned", "Pinned"),
    choice("pending", "Pending"),
    choice("retired", "Retired"),
];

pub struct ListedItem<'a> {
    pub brain: &'a Brain,
    pub item: Recorded<'a>,
    /// `None` for a retired item.
    pub doubt: Option<&'a Doubt>,
}

impl ListedItem<'_> {
    pub fn date(&self) -> Option<NaiveDate> {
        self.item.origin.and_then(|origin| origin.date).or(self.item.date())
    }

    pub fn is_pinned(&self) -> bool {
        matches!(self.item.status, Status::Live(live) if live.pinned)
    }

    pub fn is_pending(&self) -> bool {
        self.item.origin.is_some_and(|origin| is_pending(self.brain, origin))
    }

    fn has_status(&self, status: &str) -> bool {
        match status {
            "live" => self.doubt.is_some(),
            "holds" => self.doubt.is_some_and(Doubt::is_empty),
            "outdated" => self.doubt.is_some_and(Doubt::is_outdated),
            "clash" => self.doubt.is_some_and(|doubt| !doubt.clashes_with.is_empty()),
            "pinned" => self.is_pinned(),
            "pending" => self.is_pending(),
            "retired" => self.doubt.is_none(),
            _ => true,
        }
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
        for brain in brains {
            let model = &brain.model;
            let doubts = visit.scope.doubts_at(&model.path);
            let all = model.items();
            let reaches = params.get(PATH).map(|path| reaching(visit, brain, &all, path));
            listing.total += all.len();
            listing.paths.extend(model.key_files.iter().map(|file| file.path.clone()));
            for (position, item) in all.into_iter().enumerate().rev() {
                let doubt = item.retirement().is_none().then(|| doubts.about_in(&model.path, item.text()));
                listing.doubtful += usize::from(doubt.is_some_and(|doubt| !doubt.is_empty()));
                listing.add_paths(visit, brain, &item);
                let listed = ListedItem { brain, item, doubt };
                if params.get(KIND).is_none_or(|noun| listed.item.kind().is_some_and(|kind| kind.noun() == noun))
                    && params.get(STATUS).is_none_or(|status| listed.has_status(status))
                    && reaches.as_ref().is_none_or(|reaches| reaches[position])
                {
                    listing.items.push(listed);
                }
            }
        }
        listing.items.sort_by_key(|listed| (listed.doubt.is_none(), Reverse(listed.date())));
        listing
    }

    fn add_paths(&mut self, visit: &Visit, brain: &Brain, item: &Recorded) {
        let named = visit.scope.doubts_at(&brain.model.path).holding(item.text());
        let paths = named.iter().filter(|named| named.kind == crate::evidence::NameKind::Path);
        self.paths.extend(paths.map(|named| named.name.clone()));
        let scopes = item.statement().marks.about().into_iter().map(|scope| scope.trim_end_matches("/**").to_owned());
        self.paths.extend(scopes.filter(|scope| scope.contains(['/', '.']) && !is_glob(scope)));
    }
}

/// Whether each of `items` reaches the file or folder, by the rule that `brain why` has.
fn reaching(visit: &Visit, brain: &Brain, items: &[Recorded], path: &str) -> Vec<bool> {
    let project = visit.scope.project_holding(&brain.model.path).1;
    let workspace = &project.workspace;
    let path = path.replace('\\', "/");
    let names = reach::names_of(project, path.trim_start_matches("./").trim_end_matches('/'));
    let sessions: Vec<&Session> = brain.model.sessions.iter().collect();
    let own_file = std::iter::repeat(brain.model.path.as_path());
    let reach = Reach::of(items.iter().map(Recorded::statement)).in_brains(workspace, own_file);
    reach.ties(workspace, &names, &sessions).iter().map(Option::is_some).collect()
}
