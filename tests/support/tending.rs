//! The part of the simulation in which branches confirm, dismiss, scope, pin, reword and merge through `brain tidy`.

use std::collections::BTreeSet;

use brain::document::change::Change;
use brain::document::{Document, Item, Marks};
use brain::plan::view::overlay;

use super::{Flavour, Simulation, tag_of};
use crate::sandbox::{BRAIN, column};

const PENDING: &str = ".agents/project-brain/pending";

/// What `tidy` has put on one item, on a branch or on any that it has merged.
#[derive(Clone, Default)]
pub struct Tended {
    marks: Marks,
    pinned: bool,
    /// The word that each rewording added.
    rewordings: BTreeSet<String>,
}

impl Tended {
    pub fn take_in(&mut self, other: &Tended) {
        self.marks.add_all(&other.marks);
        self.pinned |= other.pinned;
        self.rewordings.extend(other.rewordings.iter().cloned());
    }
}

impl Simulation {
    pub(super) fn tidy(&mut self) {
        let Some(tag) = self.live_tag() else { return };
        let id = self.tick();
        let item = format!("The {tag} rule");
        match self.random.u8(..7) {
            0 => self.run_tidy(&["--confirm", &item]),
            1 => self.run_tidy(&["--about", &item, &format!("src/part{id}/**")]),
            2 => self.run_tidy(&["--pin", &item]),
            3 => self.reword(&tag, id),
            4 => self.merge_with_another(tag),
            _ => self.dismiss(),
        }
    }

    fn reword(&mut self, tag: &str, id: u32) {
        let live = self.live_items();
        let item = live.iter().find(|item| tag_of(&item.text) == tag).unwrap();
        let word = format!("r{id}x");
        self.run_tidy(&["--edit", &item.text, &format!("{} {word}", item.text)]);
        let model = &mut self.models[self.current];
        model.items.get_mut(tag).unwrap().insert(id);
        model.tended.entry(tag.to_owned()).or_default().rewordings.insert(word);
    }

    /// Every branch keeps the same one of two items. Branches that disagree on that have a test of their own.
    fn merge_with_another(&mut self, tag: String) {
        let Some(other) = self.live_tag().filter(|other| *other != tag) else { return };
        let mut pair = [tag, other];
        pair.sort();
        let [staying, leaving] = pair;
        self.run_tidy(&["--merge", &format!("The {staying} rule"), &format!("The {leaving} rule")]);
        let model = &mut self.models[self.current];
        let taken_in = model.tended.get(&leaving).cloned().unwrap_or_default();
        let tended = model.tended.entry(staying).or_default();
        tended.marks.add_all(&taken_in.marks);
        tended.pinned |= taken_in.pinned;
        model.retired.insert(leaving);
    }

    fn dismiss(&mut self) {
        let ids = column(&self.shop.json(&["tidy"])["findings"], "id");
        let Some(id) = self.random.choice(ids) else { return };
        self.run_tidy(&["--dismiss", &id]);
        assert!(!column(&self.shop.json(&["tidy"])["findings"], "id").contains(&id), "{}", self.text_with_pending());
        self.tally.dismissals += 1;
    }

    /// Runs it, and adds the marks and pins that the items then have to the model.
    fn run_tidy(&mut self, flags: &[&str]) {
        self.shop.brain(&[&["tidy", "--yes"], flags].concat()).exits(0);
        for item in self.live_items() {
            let tended = self.models[self.current].tended.entry(tag_of(&item.text)).or_default();
            let is_bookkeeping = |mark: &&str| mark.starts_with("formerly") || mark.starts_with("folded");
            tended.marks.add_all(&item.marks.iter().filter(|mark| !is_bookkeeping(mark)).map(str::to_owned).collect());
            tended.pinned |= item.pinned;
        }
    }

    fn text_with_pending(&self) -> String {
        let read = |name: &String| Change::from_pending(&self.shop.read(&format!("{PENDING}/{name}"))).unwrap();
        let pending: Vec<Change> =
            self.shop.list(PENDING).iter().filter(|name| name.ends_with(".md")).map(read).collect();
        overlay(&self.shop.read(BRAIN), &Vec::from_iter(&pending), &[]).into_owned()
    }

    fn live_items(&self) -> Vec<Item> {
        Document::parse(&self.text_with_pending()).live_items().collect()
    }

    /// Each mark is still on a line of its item, live or retired, and a live item has its pin. In team mode, where
    /// nobody settles a conflict, every rewording is there too.
    pub(super) fn verify_tended(&self) {
        let text = self.text_with_pending();
        let document = Document::parse(&text);
        for (tag, tended) in &self.models[self.current].tended {
            let live = document.live_items().find(|item| tag_of(&item.text) == *tag);
            let mut marks = live.as_ref().map(|item| item.marks.clone()).unwrap_or_default();
            if live.is_none() {
                for old in document.retirements().filter(|old| tag_of(&old.text) == *tag) {
                    marks.add_all(&old.marks);
                }
            }
            for mark in tended.marks.iter().filter(|mark| !mark.starts_with("confirmed")) {
                assert!(marks.contains(mark), "{tag} lost `{mark}`:\n{text}");
            }
            let confirmed_on = |marks: &Marks| marks.confirmed().and_then(|confirmed| confirmed.date);
            assert!(confirmed_on(&marks) >= confirmed_on(&tended.marks), "{tag} lost a confirmation:\n{text}");
            assert!(live.is_none_or(|item| item.pinned == tended.pinned), "{tag} lost its pin:\n{text}");
            let is_undisputed = self.flavour == Flavour::TidyingInTeamMode || self.tally.conflicts == 0;
            for word in tended.rewordings.iter().filter(|_| is_undisputed) {
                assert!(text.contains(word), "{tag} lost the rewording {word}:\n{text}");
            }
        }
    }
}
