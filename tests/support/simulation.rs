//! Five branches that save, retire, edit by hand, compact, merge and rebase at random, through real git.
//!
//! Beside each branch runs a model of what its brain must hold.

#[path = "tending.rs"]
mod tending;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde_json::json;
use tending::Tended;

use crate::sandbox::{BRAIN, Sandbox, column};

#[derive(Clone, Copy, PartialEq)]
pub enum Flavour {
    Plain,
    /// The branches also run `brain tidy`.
    Tidying,
    /// The same with pending files, which only main folds. Nobody else edits the brain, so nothing may conflict.
    TidyingInTeamMode,
}

#[derive(Clone, Default)]
struct Model {
    sessions: BTreeSet<String>,
    /// Each item's tag, with the hand edits and rewordings made to it.
    items: BTreeMap<String, BTreeSet<u32>>,
    tended: BTreeMap<String, Tended>,
    retired: BTreeSet<String>,
    notes: BTreeSet<String>,
    steps: BTreeSet<String>,
    dropped_steps: BTreeSet<String>,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub merges: usize,
    pub dismissals: usize,
    /// Each was two hand edits or rewordings of one item.
    pub conflicts: usize,
    /// The seeds under which a session or item was lost, a retired item revived, or anything else conflicted.
    pub failed: Vec<u64>,
}

struct Simulation {
    shop: Sandbox,
    flavour: Flavour,
    random: fastrand::Rng,
    models: Vec<Model>,
    current: usize,
    clock: u32,
    tally: Tally,
}

const BRANCHES: [&str; 5] = ["main", "b1", "b2", "b3", "b4"];
const LISTS: [&str; 3] = ["decisions", "patterns", "gotchas"];

const STEPS: usize = 40;

pub fn run_all(seeds: Vec<u64>, flavour: Flavour) -> Tally {
    let outcome = |seed| {
        std::panic::catch_unwind(|| run(seed, flavour)).unwrap_or_else(|_| {
            eprintln!("That was seed {seed}");
            Tally { failed: vec![seed], ..Tally::default() }
        })
    };
    seeds.into_par_iter().map(outcome).reduce(Tally::default, |a, b| Tally {
        merges: a.merges + b.merges,
        dismissals: a.dismissals + b.dismissals,
        conflicts: a.conflicts + b.conflicts,
        failed: [a.failed, b.failed].concat(),
    })
}

/// An item's text is "The TAG rule", and then whatever was added.
fn tag_of(text: &str) -> String {
    text.split(' ').nth(1).unwrap().to_owned()
}

fn run(seed: u64, flavour: Flavour) -> Tally {
    let mut world = Simulation {
        shop: Sandbox::new(),
        flavour,
        random: fastrand::Rng::with_seed(seed),
        models: vec![Model::default()],
        current: 0,
        clock: 0,
        tally: Tally::default(),
    };
    world.shop.git(&["config", "maintenance.auto", "false"]);
    for _ in 0..world.random.usize(1..14) {
        world.save();
    }
    world.shop.edit("## Next Steps", "## Notes\n\n- First note\n\n## Next Steps");
    let is_team_mode = flavour == Flavour::TidyingInTeamMode;
    if is_team_mode {
        world.shop.write(".agents/project-brain/config.yaml", "team_mode: true");
    }
    world.shop.commit("Start");
    for name in &BRANCHES[1..] {
        world.shop.git(&["branch", name]);
        world.models.push(world.models[0].clone());
    }
    for _ in 0..STEPS {
        let (branch, other) = (world.random.usize(..5), world.random.usize(..5));
        world.switch(branch);
        match world.random.u8(..if flavour == Flavour::Plain { 20 } else { 40 }) {
            20..36 => world.tidy(),
            10..14 if is_team_mode => {
                world.switch(0);
                world.shop.brain(&["fold"]).exits(0);
            }
            0..8 => world.save(),
            8..10 => world.retire(),
            10..13 => world.edit_by_hand(),
            13 => _ = world.shop.brain(&["compact", "--yes"]).exits(0),
            14..18 | 36..38 => world.join(other, false),
            _ => world.join(other, true),
        }
        world.shop.commit("Work");
    }
    world.switch(0);
    (1..5).for_each(|other| world.join(other, false));
    std::mem::take(&mut world.tally)
}

impl Drop for Simulation {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.shop.keep();
        }
    }
}

impl Simulation {
    fn switch(&mut self, branch: usize) {
        self.shop.git(&["switch", "-q", BRANCHES[branch]]);
        self.current = branch;
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        if self.flavour != Flavour::Plain {
            // A day for each, so that confirmations differ.
            let day = chrono::NaiveDate::from_ymd_opt(2026, 3, 1).unwrap() + chrono::Days::new(self.clock.into());
            self.shop.variables = vec![("BRAIN_NOW", format!("{day}T12:00:00Z").into())];
        }
        self.clock
    }

    fn save(&mut self) {
        let id = self.tick();
        // Three saves to a minute, so that branches share SIDs.
        let ended = format!("2026-03-01T{:02}:{:02}:{:02}Z", id / 180, id / 3 % 60, id % 3 * 20);
        let (summary, tag) = (format!("Session s{id}"), format!("item{id}x"));
        let mut record = json!({"summary": summary, "ended": ended, *self.random.choice(&LISTS).unwrap(): format!("The {tag} rule")});
        let model = &mut self.models[self.current];
        if self.flavour != Flavour::Plain {
            // Two more items, which repeat each other for `tidy` to find.
            let twins = [format!("left{id}x"), format!("right{id}x")];
            let [left, right] = &twins;
            let list = LISTS.into_iter().find(|list| record.get(list).is_some()).unwrap();
            record[list] = json!([
                format!("The {tag} rule"),
                format!("The {left} rule and the {right} one"),
                format!("The {right} rule and the {left} one"),
            ]);
            if list == "decisions" {
                record[list][0] = json!({"text": record[list][0], "rationale": format!("Reason {id}")});
            }
            model.items.extend(twins.map(|twin| (twin, BTreeSet::new())));
        }
        if self.random.bool() {
            record["state"] = json!({"phase": format!("Phase {id}"), "blockers": format!("Blocker {id}")});
        }
        if self.random.bool() {
            let open: Vec<String> = model.steps.difference(&model.dropped_steps).cloned().collect();
            let (kept, done): (Vec<String>, Vec<String>) = open.into_iter().partition(|_| self.random.bool());
            record["next_steps"] = json!([kept, vec![format!("Step {id}")]].concat());
            model.steps.insert(format!("Step {id}"));
            model.dropped_steps.extend(done);
        }
        model.sessions.insert(summary);
        model.items.insert(tag, BTreeSet::new());
        let compacts = self.random.bool() && self.flavour != Flavour::TidyingInTeamMode;
        self.shop.save_with(&record.to_string(), &[if compacts { "--compact" } else { "--no-compact" }]);
    }

    fn live_tag(&mut self) -> Option<String> {
        let model = &self.models[self.current];
        let live: Vec<&String> = model.items.keys().filter(|tag| !model.retired.contains(*tag)).collect();
        self.random.choice(live).cloned()
    }

    fn retire(&mut self) {
        if let Some(tag) = self.live_tag() {
            self.shop.brain(&["retire", &format!("The {tag} rule"), "--yes"]).exits(0);
            self.models[self.current].retired.insert(tag);
        }
    }

    fn edit_by_hand(&mut self) {
        let id = self.tick();
        let text = self.shop.read(BRAIN);
        let Some(tag) = self.live_tag().filter(|_| self.random.bool()) else {
            self.models[self.current].notes.insert(format!("- Note {id}\n"));
            return self.shop.edit("- First note\n", &format!("- First note\n- Note {id}\n"));
        };
        let (log, rest) = text.split_once("## Accumulated Context").unwrap();
        self.shop.write(
            BRAIN,
            format!(
                "{log}## Accumulated Context{}",
                rest.replacen(&format!("{tag} rule"), &format!("{tag} rule e{id}"), 1)
            ),
        );
        self.models[self.current].items.get_mut(&tag).unwrap().insert(id);
    }

    fn join(&mut self, other: usize, rebase: bool) {
        let (theirs, name) = (self.models[other].clone(), BRANCHES[other]);
        // A rebase drops merge commits, and with them what was decided there; teams rebase only plain branches.
        let rebase =
            rebase && self.current > 0 && self.shop.git(&["rev-list", "--merges", &format!("{name}..HEAD")]).is_empty();
        let mut run =
            self.shop.try_git(&if rebase { ["rebase", "--empty=drop", name] } else { ["merge", "--no-edit", name] });
        let model = &mut self.models[self.current];
        for (tag, edits) in theirs.items {
            model.items.entry(tag).or_default().extend(edits);
        }
        for (tag, tended) in &theirs.tended {
            model.tended.entry(tag.clone()).or_default().take_in(tended);
        }
        self.tally.merges += 1;
        while run.code != 0 {
            let text = self.shop.read(BRAIN);
            let conflicts = brain::document::conflict::find(&text);
            assert!(!conflicts.is_empty(), "{run:?}");
            for marked in conflicts.iter().map(|conflict| &text[conflict.span.clone()]) {
                let edited_twice = model
                    .items
                    .iter()
                    .any(|(tag, edits)| edits.len() > 1 && marked.matches(&format!("{tag} rule")).count() == 2);
                assert!(
                    edited_twice && marked.lines().count() == 5,
                    "a conflict that is not two hand edits:\n{marked}\nin\n{text}"
                );
            }
            self.tally.conflicts += conflicts.len();
            self.shop.brain(&["resolve", "--on-conflict", "ours"]).exits(0);
            run = self.shop.try_git(&[if rebase { "rebase" } else { "merge" }, "--continue"]);
        }
        model.sessions.extend(theirs.sessions);
        model.retired.extend(theirs.retired);
        model.notes.extend(theirs.notes);
        model.steps.extend(theirs.steps);
        model.dropped_steps.extend(theirs.dropped_steps);
        self.verify();
    }

    fn verify(&self) {
        let (model, brain, text) = (&self.models[self.current], self.shop.load(), self.shop.read(BRAIN));
        let sorted = |mut texts: Vec<String>| {
            texts.sort();
            texts
        };
        let tags = |texts: Vec<String>| sorted(texts.iter().map(|text| tag_of(text)).collect());
        assert_eq!(sorted(column(&brain["sessions"], "summary")), Vec::from_iter(model.sessions.clone()), "{text}");
        assert_eq!(brain["session_count"], model.sessions.len(), "{text}");
        let live = tags(LISTS.iter().flat_map(|list| column(&brain[list], "text")).collect());
        assert_eq!(
            live,
            model.items.keys().filter(|tag| !model.retired.contains(*tag)).cloned().collect::<Vec<_>>(),
            "{text}"
        );
        let mut retired = BTreeSet::from_iter(tags(column(&brain["retired"], "text")));
        if self.flavour == Flavour::TidyingInTeamMode {
            // Of two rewordings of an item, one is under Retired.
            retired.retain(|tag| model.retired.contains(tag) || model.items[tag].len() < 2);
        }
        assert_eq!(retired, model.retired, "{text}");
        self.verify_tended();
        let steps = BTreeSet::from_iter(column(&brain["next_steps"], "text"));
        assert!(model.steps.difference(&model.dropped_steps).all(|step| steps.contains(step)), "{text}");
        assert!(model.notes.iter().all(|note| text.matches(note).count() == 1), "{text}");
        let numbers = column(&brain["decisions"], "number");
        assert_eq!(numbers.len(), BTreeSet::from_iter(&numbers).len(), "{text}");
        let problems = self.shop.brain(&["check"]);
        assert_eq!(problems.code, 0, "{}\n{text}", problems.out);
    }
}
