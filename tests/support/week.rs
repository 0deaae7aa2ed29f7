//! Four people in four clones work a week through squash merges, once with the merge driver and once in team mode.
//!
//! Both teams make the same saves. After each merge their brains must agree with each other and with a model.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

const PEOPLE: [&str; 4] = ["Ana", "Bo", "Cy", "Dee"];
const DAYS: u32 = 5;

/// What a brain must hold.
#[derive(Clone, Default, Debug, PartialEq)]
struct State {
    steps: BTreeSet<OwnStep>,
    work: BTreeMap<String, String>,
    blockers: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OwnStep {
    text: String,
    author: String,
}

/// An open pull request.
struct Branch {
    name: String,
    base: State,
    tip: State,
}

struct Team {
    /// It merges as a hosting service does: with no driver, and under its own name.
    host: Sandbox,
    clones: Vec<Sandbox>,
    is_team_mode: bool,
}

struct Week {
    teams: [Team; 2],
    random: fastrand::Rng,
    main: State,
    branches: [Option<Branch>; 4],
    clock: u32,
    /// Whether people also take on each other's steps.
    shares_steps: bool,
}

pub fn run(seed: u64) {
    let mut week = Week {
        teams: [Team::new(false), Team::new(true)],
        random: fastrand::Rng::with_seed(seed),
        main: State::default(),
        branches: Default::default(),
        clock: 0,
        shares_steps: seed % 2 == 1,
    };
    // Ana has worked alone so far.
    week.main.steps.insert(OwnStep { text: "Step 0".into(), author: "Ana".into() });
    week.main.work.insert("Ana".into(), "Work 0".into());
    for day in 1..=DAYS {
        let mut order = [0, 1, 2, 3, week.random.usize(..4), week.random.usize(..4)];
        week.random.shuffle(&mut order);
        for person in order {
            week.save(person, day);
        }
        week.random.shuffle(&mut order);
        for person in order {
            if day == DAYS || week.random.bool() {
                week.merge(person, seed);
            }
        }
        if week.random.bool() {
            week.teams.iter().for_each(Team::keep_house);
        }
    }
    for team in &week.teams {
        team.keep_house();
        team.host.brain(&["check", "--strict"]).exits(0);
    }
    week.verify(seed);
}

impl Team {
    fn new(is_team_mode: bool) -> Self {
        let host = Sandbox::new();
        sign_in(&host, "Ana");
        host.save("summary: Start\nended: 2026-02-27\nnext_steps: Step 0\nstate: {in_progress: Work 0}");
        host.write(".agents/project-brain/config.yaml", format!("team_mode: {is_team_mode}\n"));
        host.commit("Start");
        sign_in(&host, "Host");
        host.git(&["config", "--remove-section", "merge.brain"]);
        host.git(&["config", "--global", "maintenance.auto", "false"]);
        let clone = |name: &str| {
            host.git(&["clone", "-q", ".", &format!("../{name}")]);
            let clone = host.at(name);
            sign_in(&clone, name);
            clone
        };
        Self { clones: PEOPLE.map(clone).into(), host, is_team_mode }
    }

    fn squash(&self, person: usize, branch: &str) {
        let clone = &self.clones[person];
        if !self.is_team_mode {
            // The host would report a conflict, so the author brings the branch up to date.
            clone.git(&["pull", "-q", "--no-rebase", "--no-edit", "origin", "main"]);
        }
        clone.git(&["push", "-q", "origin", branch]);
        self.host.git(&["merge", "-q", "--squash", branch]);
        self.host.commit("Squash");
    }

    fn keep_house(&self) {
        self.host.brain(&["fold"]).exits(0);
        self.host.brain(&["compact", "--yes"]).exits(0);
        self.host.commit("Fold and compact");
    }
}

pub fn sign_in(clone: &Sandbox, name: &str) {
    clone.git(&["config", "user.name", name]);
    clone.git(&["config", "user.email", &format!("{name}@example.com")]);
}

impl Week {
    fn save(&mut self, person: usize, day: u32) {
        self.clock += 1;
        let mut branch = self.branches[person].take().unwrap_or_else(|| self.open_branch(person));
        let mut record = self.record(PEOPLE[person], &mut branch.tip);
        record["summary"] = json!(format!("Session {}", self.clock));
        record["ended"] = json!(format!("2026-03-{day:02}T09:{:02}:00Z", self.clock));
        for team in &self.teams {
            team.clones[person].save_with(&record.to_string(), &["--commit"]);
        }
        self.branches[person] = Some(branch);
    }

    fn open_branch(&self, person: usize) -> Branch {
        let name = format!("work-{}", self.clock);
        for team in &self.teams {
            team.clones[person].git(&["fetch", "-q"]);
            team.clones[person].git(&["switch", "-qc", &name, "origin/main"]);
        }
        Branch { name, base: self.main.clone(), tip: self.main.clone() }
    }

    /// A random record from `author`, whose effect is made on `state`.
    fn record(&mut self, author: &str, state: &mut State) -> Value {
        let mut record = json!({"state": {}});
        let own = |text: &str| OwnStep { text: text.into(), author: author.into() };
        if let Some(done) = self.random.choice(&state.steps).cloned().filter(|_| self.random.u8(..3) == 0) {
            state.steps.retain(|step| step.text != done.text);
            record["done"] = json!(done.text);
        }
        let mut listed = vec![format!("Step {}", self.clock)];
        let teammates: Vec<&OwnStep> = state.steps.iter().filter(|step| step.author != author).collect();
        listed.extend(self.random.choice(teammates).filter(|_| self.shares_steps).map(|step| step.text.clone()));
        if self.random.bool() {
            state.steps.retain(|step| step.author != author || self.random.bool());
            state.steps.extend(listed.iter().map(|text| own(text)));
            let mut all =
                Vec::from_iter(state.steps.iter().filter(|step| step.author == author).map(|step| &step.text));
            self.random.shuffle(&mut all);
            record["next_steps"] = json!(all);
        } else {
            state.steps.extend(listed.iter().map(|text| own(text)));
            record["add_steps"] = json!(listed);
        }
        match self.random.u8(..6) {
            0 => {
                state.work.remove(author);
                record["state"]["in_progress"] = json!("");
            }
            1..4 => {
                state.work.insert(author.into(), format!("Work {}", self.clock));
                record["state"]["in_progress"] = json!(state.work[author]);
            }
            _ => {}
        }
        if self.random.bool() {
            state.blockers.retain(|_| self.random.bool());
            state.blockers.insert(format!("Blocker {}", self.clock));
            record["state"]["blockers"] = json!(state.blockers);
            record["state"]["phase"] = json!(format!("Phase {}", self.clock));
        }
        record
    }

    fn merge(&mut self, person: usize, seed: u64) {
        let Some(Branch { name, base, tip }) = self.branches[person].take() else { return };
        for team in &self.teams {
            team.squash(person, &name);
        }
        self.main.steps = &(&self.main.steps - &(&base.steps - &tip.steps)) | &(&tip.steps - &base.steps);
        self.main.blockers =
            &(&self.main.blockers - &(&base.blockers - &tip.blockers)) | &(&tip.blockers - &base.blockers);
        self.main.work.remove(PEOPLE[person]);
        self.main.work.extend(tip.work.into_iter().filter(|(author, _)| author == PEOPLE[person]));
        self.verify(seed);
    }

    fn verify(&self, seed: u64) {
        let [by_driver, by_team_mode] = self.teams.each_ref().map(|team| team.host.load());
        assert_eq!(state_of(&by_driver), self.main, "with the driver, seed {seed}");
        assert_eq!(state_of(&by_team_mode), self.main, "in team mode, seed {seed}");
        let mut same = vec!["/state/phase", "/state/in_progress", "/work_in_progress", "/session_count"];
        // Where two people order one step, either order may hold.
        same.extend((!self.shares_steps).then_some("/next_steps"));
        for place in same {
            assert_eq!(by_driver.pointer(place), by_team_mode.pointer(place), "{place}, seed {seed}");
        }
        assert_eq!(column(&by_driver["sessions"], "summary"), column(&by_team_mode["sessions"], "summary"));
    }
}

/// A brain that names nobody is still Ana's alone.
fn state_of(brain: &Value) -> State {
    let mut state = State::default();
    for step in brain["next_steps"].as_array().unwrap() {
        let authors = step.get("authors").map_or(vec!["Ana".to_owned()], |authors| column(authors, "name"));
        assert!(!authors.is_empty(), "nobody's: {step}");
        let text = step["text"].as_str().unwrap();
        state.steps.extend(authors.into_iter().map(|author| OwnStep { text: text.into(), author }));
    }
    match brain["work_in_progress"].as_array() {
        Some(all) => {
            let text = |value: &Value| value.as_str().unwrap().to_owned();
            state.work.extend(all.iter().map(|work| (text(&work["author"]["name"]), text(&work["text"]))));
        }
        None => state.work.extend(brain["state"]["in_progress"].as_str().map(|text| ("Ana".into(), text.into()))),
    }
    let blockers = brain["state"]["blockers"].as_str().filter(|text| *text != "None");
    state.blockers.extend(blockers.into_iter().flat_map(|text| text.split("; ")).map(str::to_owned));
    state
}
