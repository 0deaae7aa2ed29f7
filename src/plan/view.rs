//! A brain as readers see it: its document with pending sessions applied, and its compacted entries.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::compare::Catalog;
use crate::document::change::Change;
use crate::document::ownership::Ownership;
use crate::document::session::base_sid;
use crate::document::update::{self, Mishap, Mode};
use crate::document::{Document, Item, Session};

pub struct View<'a> {
    pub document: &'a Document<'a>,
    pub compacted: &'a [Session],
    live: OnceCell<Vec<Item>>,
    catalog: OnceCell<Catalog>,
    ownership: OnceCell<Ownership>,
}

/// Finds the copy of a session among many without comparing it with each.
#[derive(Default)]
pub struct SessionSet<'a> {
    ids: HashSet<&'a str>,
    by_summary: HashMap<String, Vec<&'a Session>>,
}

impl<'a> SessionSet<'a> {
    pub fn contains(&self, session: &Session) -> bool {
        session.stamp.id.as_deref().is_some_and(|id| self.ids.contains(id))
            || self
                .by_summary
                .get(&Self::summary_key(session))
                .is_some_and(|all| all.iter().any(|other| other.is(session)))
    }

    /// Adds `session` unless it holds a copy of it.
    pub fn insert(&mut self, session: &'a Session) -> bool {
        let is_new = !self.contains(session);
        if is_new {
            self.ids.extend(session.stamp.id.as_deref());
            self.by_summary.entry(Self::summary_key(session)).or_default().push(session);
        }
        is_new
    }

    fn summary_key(session: &Session) -> String {
        crate::text::normalize::key(&session.summary)
    }
}

impl<'a> View<'a> {
    pub fn new(document: &'a Document<'a>, compacted: &'a [Session]) -> Self {
        Self { document, compacted, live: OnceCell::new(), catalog: OnceCell::new(), ownership: OnceCell::new() }
    }

    pub fn live(&self) -> &[Item] {
        self.live.get_or_init(|| self.document.live_items().collect())
    }

    /// The live items, in the order of [`Self::live`].
    pub fn catalog(&self) -> &Catalog {
        self.catalog.get_or_init(|| self.document.live_texts().collect())
    }

    pub fn ownership(&self) -> &Ownership {
        self.ownership.get_or_init(|| Ownership::of_document(self.document, self.compacted))
    }

    /// Each session once, newest first.
    pub fn sessions(&self) -> Vec<&'a Session> {
        let mut seen = SessionSet::default();
        let mut sessions = Vec::new();
        // Two entries of the log are two sessions, however alike.
        for session in self.document.sessions() {
            seen.insert(session);
            sessions.push(session);
        }
        for session in self.compacted {
            if seen.insert(session) {
                sessions.push(session);
            }
        }
        sort_newest_first(&mut sessions, |session| session);
        sessions
    }

    /// The sessions whose SID is `sid`, with or without a suffix.
    pub fn sharing_sid(&self, sid: &str) -> Vec<&'a Session> {
        let all = self.document.sessions().chain(self.compacted);
        all.filter(|session| session.sid.as_deref().is_some_and(|own| base_sid(own) == base_sid(sid))).collect()
    }
}

/// By end time, then by number. What an import or a migration brought in is older than any session.
pub fn sort_newest_first<T>(items: &mut [T], session: impl Fn(&T) -> &Session) {
    items.sort_by_cached_key(|item| {
        let session = session(item);
        Reverse((!session.is_migration(), !session.is_import(), session.time(), session.number))
    });
}

/// `text` with the `pending` changes applied in order of end time. One that it already holds changes nothing.
pub fn overlay<'a>(text: &'a str, pending: &[&Change], compacted: &[Session]) -> Cow<'a, str> {
    overlay_watched(text, pending, compacted, |_, _| {})
}

/// The amendments among the `pending` changes that [`overlay`] cannot make as they were meant.
pub fn mishaps(text: &str, pending: &[&Change], compacted: &[Session]) -> Vec<Mishap> {
    let mut mishaps = Vec::new();
    if pending.iter().any(|change| !change.amendments.is_empty()) {
        overlay_watched(text, pending, compacted, |document, change| mishaps.extend(update::mishaps(document, change)));
    }
    mishaps
}

/// `watch` sees each change with the document that it is about to be applied to.
fn overlay_watched<'a>(
    text: &'a str,
    pending: &[&Change],
    compacted: &[Session],
    mut watch: impl FnMut(&Document, &Change),
) -> Cow<'a, str> {
    let mut pending = pending.to_vec();
    pending.sort_by_cached_key(|change| change.session.time());
    let elsewhere: Vec<&Session> = compacted.iter().collect();
    let mut text = Cow::Borrowed(text);
    for change in pending {
        let document = Document::parse(&text);
        let folded =
            change.has_entry() && document.sessions().chain(compacted).any(|session| session.is(&change.session));
        if !folded {
            watch(&document, change);
            text = update::apply(&document, change, &elsewhere, Mode::Replay).into();
        }
    }
    text
}
