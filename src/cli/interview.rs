//! Asks for a session field by field, and lets the user adjust any of them.

use super::prompt;
use super::ui::Ui;
use crate::document::{Fact, Field};
use crate::error::Result;
use crate::memory::load::Model;
use crate::plan::Record;
use crate::project::Project;
use crate::store::drafts::{Draft, TYPED};
use crate::text::excerpt;
use crate::workspace::{BrainFile, Snapshot, manifests};

/// Splits `TEXT -- DETAIL`, unless the dashes are in code or pass options on, as in `npm test -- --watch`.
pub fn halves(item: &str) -> (&str, Option<&str>) {
    let at = crate::text::escape::separators(item, " -- ").find(|at| !item[at + 4..].starts_with('-'));
    at.map_or((item, None), |at| (item[..at].trim(), Some(item[at + 4..].trim())))
}

/// A list of the record: its name, what one item is called, and the name of an item's second half.
struct List(&'static str, &'static str, Option<&'static str>, fn(&mut Record) -> &mut Vec<Fact>);

const DECISIONS: List = List("Decisions", "Decision:", Some("why"), |record| &mut record.decisions);
const DISCOVERIES: List = List("Discoveries", "Discovery:", None, |record| &mut record.discoveries);
const PATTERNS: List = List("Patterns", "Pattern or convention:", None, |record| &mut record.patterns);
const GOTCHAS: List = List("Gotchas", "Constraint or gotcha:", None, |record| &mut record.gotchas);
const FILES: List = List("Files Changed", "Changed file:", Some("note"), |record| record.files.get_or_insert_default());
const STEPS: List =
    List("Next Steps", "Next step:", Some("context"), |record| record.next_steps.get_or_insert_default());
const KEY_FILES: List = List("Key Files", "Key file:", Some("role"), |record| &mut record.key_files);
const RETIRE: List = List("Items to retire", "Item to retire:", Some("reason"), |record| &mut record.retire);

struct Interview<'a> {
    ui: &'a mut Ui,
    /// `None` when the sidecar is broken, as a save works without it.
    draft: Option<Draft>,
    record: &'a mut Record,
    /// The brain as it is; empty before the first save.
    earlier: Model,
}

pub fn run(ui: &mut Ui, project: &Project, brain: &BrainFile, record: &mut Record) -> Result<()> {
    let mut interview = Interview::new(ui, project, brain, record)?;
    interview.offer_draft()?;
    interview.summary()?;
    for list in [DECISIONS, DISCOVERIES, PATTERNS, GOTCHAS] {
        interview.add_to(&list)?;
    }
    if project.workspace.common_dir.is_none() {
        interview.add_to(&FILES)?;
    }
    interview.retrospective()?;
    interview.steps()?;
    let state: Vec<String> = Field::STATE
        .iter()
        .filter_map(|field| Some(format!("  {}: {}", field.title(), interview.value(*field)?)))
        .collect();
    if !state.is_empty() {
        interview.ui.note(&state.join("\n"));
    }
    let question =
        if state.is_empty() { "Describe the current state (phase, blockers)?" } else { "Change this state?" };
    if prompt::confirm(interview.ui, question, false)? {
        interview.fields(&Field::STATE)?;
    }
    if interview.earlier.format.is_none() {
        let (inferred, _) = manifests::infer(&project.workspace);
        let unknown = [Field::Purpose, Field::Stack]
            .into_iter()
            .filter(|field| !inferred.iter().any(|(known, _)| known == field));
        interview.fields(&unknown.collect::<Vec<_>>())?;
    }
    Ok(())
}

pub fn adjust(ui: &mut Ui, project: &Project, brain: &BrainFile, record: &mut Record) -> Result<()> {
    let mut interview = Interview::new(ui, project, brain, record)?;
    let lists = [DECISIONS, DISCOVERIES, PATTERNS, GOTCHAS, FILES, STEPS, KEY_FILES, RETIRE];
    let names = [
        &["Summary"],
        &lists.each_ref().map(|list| list.0)[..],
        &["Retrospective", "Active State", "Project Identity", "Title, mood, task and agent"],
    ]
    .concat();
    let choice = prompt::select(interview.ui, "Which field?", &names, 0)?;
    match (names[choice], lists.get(choice.wrapping_sub(1))) {
        (_, Some(list)) => {
            if list.0 == STEPS.0 && interview.record.next_steps.is_none() {
                interview.record.next_steps = Some(interview.earlier.next_steps.clone());
            }
            interview.revise(list)
        }
        ("Summary", _) => interview.summary(),
        ("Retrospective", _) => interview.retrospective(),
        ("Active State", _) => interview.fields(&Field::STATE),
        ("Project Identity", _) => interview.fields(&Field::IDENTITY),
        _ => interview.details(),
    }
}

/// Opens the record as YAML, again and again until it reads or the user gives up.
pub fn edit(ui: &mut Ui, record: &mut Record) -> Result<()> {
    let example: String =
        include_str!("../../templates/session.yaml").lines().skip(1).map(|line| format!("# {line}\n")).collect();
    let own = serde_yaml::to_string(&record.to_json()).expect("a record is plain data");
    let mut text = format!("{own}\n# An example with more keys:\n#\n{example}");
    loop {
        let read = prompt::edit(&text).and_then(|edited| {
            text = edited;
            Record::parse(&text)
        });
        match read {
            Ok(edited) if edited.summary.is_empty() => ui.warn("The record needs a summary."),
            Ok(edited) => {
                let branch = record.details.branch.take();
                *record = Record { is_completed: true, is_past: record.is_past, ..edited };
                record.details.branch = branch;
                return Ok(());
            }
            Err(error) => ui.warn(&format!("{error}. {}", error.hint.as_deref().unwrap_or_default())),
        }
        if !prompt::confirm(ui, "Edit it again? Otherwise these edits are dropped.", true)? {
            return Ok(());
        }
    }
}

impl<'a> Interview<'a> {
    fn new(ui: &'a mut Ui, project: &Project, brain: &BrainFile, record: &'a mut Record) -> Result<Self> {
        let snapshot = Snapshot::read(brain)?;
        // A brain that cannot be written is refused before anything is typed.
        let exists = snapshot.file.is_some() && snapshot.writable_text().map(|_| true)?;
        let earlier = if exists { Model::of(&project.readable(snapshot)?, |_| false) } else { Model::default() };
        Ok(Self { ui, draft: project.draft(Some(TYPED)).ok(), record, earlier })
    }

    /// Keeps the record after each answer, in case the terminal is closed.
    fn keep(&self, answered: Result<()>) -> Result<()> {
        if *self.record != Record::default() {
            let _ = self.draft.as_ref().map(|draft| draft.replace(self.record));
        }
        answered
    }

    fn offer_draft(&mut self) -> Result<()> {
        let Some(draft) = self.draft.as_ref().filter(|draft| !draft.is_empty()) else { return Ok(()) };
        let mut typed = draft.record.clone();
        let question =
            format!("An earlier save was not finished (\"{}\"). Continue from it?", excerpt(&typed.summary, 60));
        if prompt::confirm(self.ui, &question, true)? {
            typed.absorb(std::mem::take(self.record));
            *self.record = typed;
            return Ok(());
        }
        draft.discard()
    }

    fn summary(&mut self) -> Result<()> {
        loop {
            let answered = prompt::text(
                self.ui,
                "Summary:",
                "what was accomplished, in two or three sentences",
                &mut self.record.summary,
            );
            self.keep(answered)?;
            if !self.record.summary.is_empty() {
                return Ok(());
            }
        }
    }

    fn retrospective(&mut self) -> Result<()> {
        let answered = prompt::text(
            self.ui,
            "Retrospective:",
            "friction, pivots, time sinks; enter to skip",
            &mut self.record.retrospective,
        );
        self.keep(answered)
    }

    /// Asks for one item, starting from `fact`, and puts it at `at`. Returns whether there is one.
    fn item(&mut self, list: &List, at: usize, fact: Fact, help: &str) -> Result<bool> {
        let List(_, label, second_half, facts) = list;
        let before =
            if fact.detail.is_empty() { fact.text.clone() } else { format!("{} -- {}", fact.text, fact.detail) };
        let mut line = before.clone();
        let help = second_half.map_or(help.to_owned(), |name| format!("{help}; add ` -- {name}` if you like"));
        let answered = prompt::text(self.ui, label, &help, &mut line);
        let (text, detail) = if second_half.is_some() { halves(&line) } else { (line.as_str(), None) };
        if !text.is_empty() {
            facts(self.record).insert(
                at,
                if line == before {
                    fact
                } else {
                    Fact { pinned: fact.pinned, ..Fact::new(text, detail.unwrap_or_default()) }
                },
            );
        }
        self.keep(answered).map(|()| !text.is_empty())
    }

    fn add_to(&mut self, list: &List) -> Result<()> {
        let given = list.3(&mut self.record.clone()).clone();
        given.iter().for_each(|fact| self.ui.note(&format!("  {} {}", list.1, fact.sentence())));
        let mut at = given.len();
        while self.item(list, at, Fact::default(), "one a line, enter to go on")? {
            at += 1;
        }
        Ok(())
    }

    fn revise(&mut self, list: &List) -> Result<()> {
        let mut at = 0;
        while at < list.3(self.record).len() {
            let fact = list.3(self.record).remove(at);
            at += usize::from(self.item(list, at, fact, "enter keeps it, an empty line removes it")?);
        }
        self.add_to(list)
    }

    fn steps(&mut self) -> Result<()> {
        let adds = std::mem::take(&mut self.record.adds_steps);
        let (earlier, given) = (self.earlier.next_steps.clone(), self.record.next_steps.is_some() && !adds);
        if !given && !earlier.is_empty() {
            let kept = prompt::keep(
                self.ui,
                "Carry over these next steps?",
                &earlier.iter().map(Fact::sentence).collect::<Vec<_>>(),
            )?;
            self.record.next_steps.get_or_insert_default().splice(..0, kept.into_iter().map(|at| earlier[at].clone()));
        }
        self.add_to(&STEPS)?;
        // Steps that were only carried over were not discussed in this session.
        if !given && self.record.next_steps.as_ref() == Some(&earlier) {
            self.record.next_steps = None;
        }
        Ok(())
    }

    fn value(&self, field: Field) -> Option<&str> {
        self.record.field(field).or(self.earlier.field(field))
    }

    fn fields(&mut self, fields: &[Field]) -> Result<()> {
        for &field in fields {
            let before = self.value(field).unwrap_or_default().to_owned();
            let mut value = before.clone();
            let answered = prompt::text(self.ui, &format!("{}:", field.title()), "enter to go on", &mut value);
            if value != before {
                self.record.set_field(field, value);
            }
            self.keep(answered)?;
        }
        Ok(())
    }

    fn details(&mut self) -> Result<()> {
        let details = &mut self.record.details;
        for (label, slot) in
            [("Episode title:", &mut details.title), ("Task:", &mut details.task), ("Agent:", &mut details.agent)]
        {
            let mut value = slot.take().unwrap_or_default();
            let answered = prompt::text(self.ui, label, "enter to go on", &mut value);
            *slot = Some(value).filter(|value| !value.is_empty());
            answered?;
        }
        let moods = [&["none"], &crate::document::session::MOODS[..]].concat();
        let start = moods.iter().position(|mood| Some(*mood) == details.mood.as_deref()).unwrap_or(0);
        details.mood =
            Some(prompt::select(self.ui, "Mood:", &moods, start)?).filter(|at| *at > 0).map(|at| moods[at].to_owned());
        Ok(())
    }
}
