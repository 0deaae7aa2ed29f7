//! What has become of the items that a session recorded.
//!
//! Its summary may state such an item in other words, which no comparison of texts would find. So whoever quotes a
//! session says that one of its items is retired or outdated.

use std::collections::HashSet;

use super::model::BrainModel;
use super::{Doubts, Retired, Reworded};
use crate::document::session::text_hash;
use crate::document::{Item, Retirement, Session};
use crate::text::excerpt;

/// Enough to recognise an item by, in a label that goes before other text.
const LABEL_CHARACTERS: usize = 100;
const RETIRED: &str = "part of what it recorded was retired since";
const REWORDED: &str = "part of what it recorded was reworded since";
const OUTDATED: &str = "part of what it recorded is outdated";

pub struct Hindsight<'a> {
    models: &'a [BrainModel],
    pub retired: Retired<'a>,
    doubts: &'a Doubts,
    pub reworded: Reworded<'a>,
}

impl<'a> Hindsight<'a> {
    pub fn of(models: &'a [BrainModel], doubts: &'a Doubts) -> Self {
        Self { models, retired: Retired::of(models), doubts, reworded: Reworded::of(models) }
    }

    /// `session` without the items that are retired, reworded or doubtful.
    pub fn sifted(&self, session: &Session) -> Session {
        let holds = |text: &str| {
            self.retired.item(text).is_none() && self.doubts.about(text).is_empty() && !self.reworded.had(text)
        };
        let mut session = session.clone();
        session.decisions.retain(|item| holds(&item.text));
        session.gotchas.retain(|item| holds(&item.text));
        session.discoveries.retain(|text| holds(text));
        session
    }

    /// The live item that had the earlier `text`.
    pub fn now_worded(&self, text: &str) -> Option<&'a Item> {
        let hash = self.reworded.had(text).then(|| text_hash(text))?;
        let mut live = self.models.iter().flat_map(|model| &model.live);
        live.find(|item| item.marks.former_hashes().any(|former| former == hash))
    }

    /// What to say beside a summary of `sessions`. It quotes no item, as a briefing names nothing that is retired.
    pub fn caveat(&self, sessions: &[&Session]) -> Option<&'static str> {
        let recorded = recorded_by(sessions);
        if self.retired_among(&recorded).next().is_some() {
            return Some(RETIRED);
        }
        if self.reworded.hashes().any(|former| recorded.contains(*former)) {
            return Some(REWORDED);
        }
        self.doubts.outdated_keys().any(|key| recorded.contains(&text_hash(key))).then_some(OUTDATED)
    }

    /// The same for the session with this name or transcript id, quoting the retired items.
    pub fn label(&self, name: &str) -> Option<String> {
        let sessions = self.sessions_called(name);
        let recorded = recorded_by(&sessions);
        let quote = |old: &Retirement| format!("\"{}\"", excerpt(&old.text, LABEL_CHARACTERS));
        let quoted: Vec<String> = self.retired_among(&recorded).map(quote).collect();
        if quoted.is_empty() {
            return self.caveat(&sessions).map(str::to_owned);
        }
        Some(format!("since retired: {}", quoted.join(", ")))
    }

    /// The entries that have this name or link this transcript.
    pub fn sessions_called(&self, name: &str) -> Vec<&'a Session> {
        let is_called =
            |session: &&Session| session.name() == name || session.stamp.transcript.as_deref() == Some(name);
        self.models.iter().flat_map(|model| &model.sessions).filter(is_called).collect()
    }

    fn retired_among(&self, recorded: &HashSet<String>) -> impl Iterator<Item = &'a Retirement> {
        self.retired.all().filter(|old| recorded.contains(&text_hash(&old.text)))
    }
}

fn recorded_by(sessions: &[&Session]) -> HashSet<String> {
    sessions.iter().flat_map(|session| session.recorded_hashes()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_is_labelled_until_its_retired_item_is_live_again() {
        let item = Item::decision("Use Redis", "");
        let session = Session { sid: Some("first".into()), decisions: vec![item.clone()], ..Session::default() };
        let mut models = [BrainModel {
            retired: vec![Retirement::of_item(&item)],
            sessions: vec![session],
            ..BrainModel::default()
        }];
        let label = |models: &[BrainModel]| Hindsight::of(models, &Doubts::default()).label("first");
        assert_eq!(label(&models).unwrap(), "since retired: \"Use Redis\"");
        models[0].live.push(item);
        assert_eq!(label(&models), None);
    }
}
