//! Asks for a session field by field, and lets the user adjust any of them.

use super::prompt;
use super::ui::Ui;
use crate::document::ownership;
use crate::document::{Field, Item, ItemKind, Listed, ListedFile, Mood, Person, Step};
use crate::error::Result;
use crate::memory::model::BrainModel;
use crate::memory::{Brain, Compacted};
use crate::plan::{NewItem, Record, RetireRequest};
use crate::project::Project;
use crate::save::manifests;
use crate::store::drafts::{Draft, TYPED};
use crate::text::excerpt;
use crate::text::typed::{Halves, SEPARATOR, halves};
use crate::workspace::{BrainFile, Snapshot};

/// How much of an unfinished save's summary fits into the question about it.
const QUOTED_SUMMARY_LENGTH: usize = 60;

/// A list of the record, as it is asked for.
struct List<T> {
    /// What the prompt for one entry says.
    label: &'static str,
    /// What an entry's second half is called, if it has one.
    detail_name: Option<&'static str>,
    /// Its entries in a record. Files and steps that were left out become an empty list, which means something else.
    entries: fn(&mut Record) -> &mut Vec<T>,
    blank: fn() -> T,
}

const DECISIONS: List<NewItem> = List {
    label: "Decision:",
    detail_name: Some("why"),
    entries: |record| &mut record.decisions,
    blank: || Item::new(ItemKind::Decision, "").into(),
};
const DISCOVERIES: List<String> =
    List { label: "Discovery:", detail_name: None, entries: |record| &mut record.discoveries, blank: String::new };
const PATTERNS: List<NewItem> = List {
    label: "Pattern or convention:",
    detail_name: None,
    entries: |record| &mut record.patterns,
    blank: || Item::new(ItemKind::Pattern, "").into(),
};
const GOTCHAS: List<NewItem> = List {
    label: "Constraint or gotcha:",
    detail_name: None,
    entries: |record| &mut record.gotchas,
    blank: || Item::new(ItemKind::Gotcha, "").into(),
};
const FILES: List<ListedFile> = List {
    label: "Changed file:",
    detail_name: Some("note"),
    entries: |record| record.files.get_or_insert_default(),
    blank: ListedFile::default,
};
const STEPS: List<Step> = List {
    label: "Next step:",
    detail_name: Some("context"),
    entries: |record| record.next_steps.get_or_insert_default(),
    blank: Step::default,
};
const ADDED_STEPS: List<Step> = List { label: "Step to add:", entries: |record| &mut record.add_steps, ..STEPS };
const DONE: List<String> =
    List { label: "Finished step:", detail_name: None, entries: |record| &mut record.done, blank: String::new };
const KEY_FILES: List<ListedFile> = List {
    label: "Key file:",
    detail_name: Some("role"),
    entries: |record| &mut record.key_files,
    blank: ListedFile::default,
};
const RETIRE: List<RetireRequest> = List {
    label: "Item to retire:",
    detail_name: Some("reason"),
    entries: |record| &mut record.retire,
    blank: RetireRequest::default,
};

/// Asks for one part of the record.
type Topic = fn(&mut Interview) -> Result<()>;

const TOPICS: [(Topic, &str); 15] = [
    (|interview| interview.ask_summary(), "Summary"),
    (|interview| interview.revise(&DECISIONS), "Decisions"),
    (|interview| interview.revise(&DISCOVERIES), "Discoveries"),
    (|interview| interview.revise(&PATTERNS), "Patterns"),
    (|interview| interview.revise(&GOTCHAS), "Gotchas"),
    (|interview| interview.revise(&FILES), "Files Changed"),
    (|interview| interview.revise_steps(), "Next Steps"),
    (|interview| interview.revise(&KEY_FILES), "Key Files"),
    (|interview| interview.revise(&RETIRE), "Items to retire"),
    (|interview| interview.ask_retrospective(), "Retrospective"),
    (|interview| interview.ask_fields(&Field::STATE), "Active State"),
    (|interview| interview.ask_fields(&Field::IDENTITY), "Project Identity"),
    (|interview| interview.ask_details(), "Title, mood, task and agent"),
    (|interview| interview.revise(&ADDED_STEPS), "Steps to add"),
    (|interview| interview.revise_done(), "Finished steps"),
];

struct Interview<'a> {
    ui: &'a mut Ui,
    /// Where what is typed is kept. `None` when the sidecar is broken, as a save works without it.
    typed: Option<Draft>,
    record: &'a mut Record,
    /// The brain as it is; empty before the first save.
    earlier: BrainModel,
    /// Who is saving.
    person: Option<Person>,
}

/// Asks for a whole session.
pub fn run(ui: &mut Ui, project: &Project, brain: &BrainFile, record: &mut Record) -> Result<()> {
    let mut interview = Interview::new(ui, project, brain, record)?;
    interview.offer_unfinished_save()?;
    interview.ask_summary()?;
    interview.add_to(&DECISIONS)?;
    interview.add_to(&DISCOVERIES)?;
    interview.add_to(&PATTERNS)?;
    interview.add_to(&GOTCHAS)?;
    // In a repository, git says which files changed.
    if project.workspace.common_dir.is_none() {
        interview.add_to(&FILES)?;
    }
    interview.ask_retrospective()?;
    interview.ask_steps()?;
    interview.ask_teammates_steps()?;
    interview.offer_state()?;
    let is_first_save = interview.earlier.format.is_none();
    if is_first_save {
        let inferred = manifests::infer(&project.workspace).identity;
        let mut unknown = vec![Field::Purpose, Field::Stack];
        unknown.retain(|field| !inferred.iter().any(|known| known.field == *field));
        interview.ask_fields(&unknown)?;
    }
    Ok(())
}

/// Asks which part of the record to change, and then for that part.
pub fn adjust(ui: &mut Ui, project: &Project, brain: &BrainFile, record: &mut Record) -> Result<()> {
    let mut interview = Interview::new(ui, project, brain, record)?;
    let ask = prompt::choose(interview.ui, "Which field?", &TOPICS, 0)?;
    ask(&mut interview)
}

/// Opens the record as YAML, again and again until it reads or the user gives up.
pub fn edit(ui: &mut Ui, record: &mut Record) -> Result<()> {
    let template = include_str!("../../templates/session.yaml");
    let example: String = template.lines().skip(1).map(|line| format!("# {line}\n")).collect();
    let own = serde_yaml::to_string(&record.to_json()).expect("a record is plain data");
    let mut text = format!("{own}\n# An example with more keys:\n#\n{example}");
    loop {
        let read = prompt::edit(&text).and_then(|edited| {
            text = edited;
            Record::parse(&text)
        });
        match read {
            Ok(edited) if edited.summary.is_empty() => ui.warn("The record needs a summary."),
            Ok(mut edited) => {
                // The YAML holds none of these.
                edited.details.branch = record.details.branch.take();
                edited.is_past = record.is_past;
                edited.carried_steps = std::mem::take(&mut record.carried_steps);
                edited.done_in_draft = std::mem::take(&mut record.done_in_draft);
                edited.is_completed = true;
                *record = edited;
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
        let mut earlier = BrainModel::default();
        if snapshot.file.is_some() {
            // A brain that cannot be written is refused before anything is typed.
            snapshot.writable_text()?;
            earlier = Brain::of(snapshot, &project.rules()?.redactor, Compacted::All).model;
        }
        Ok(Self { ui, typed: project.draft(Some(TYPED)).ok(), record, earlier, person: project.person() })
    }

    /// Keeps the record after each prompt, even a cancelled one, in case the terminal is closed.
    fn keep_typed(&self) {
        if let Some(typed) = &self.typed
            && *self.record != Record::default()
        {
            // The save itself does not need the draft.
            let _ = typed.replace(self.record);
        }
    }

    fn offer_unfinished_save(&mut self) -> Result<()> {
        let Some(typed) = self.typed.as_ref().filter(|typed| !typed.is_empty()) else { return Ok(()) };
        let summary = excerpt(&typed.record.summary, QUOTED_SUMMARY_LENGTH);
        let question = format!("An earlier save was not finished (\"{summary}\"). Continue from it?");
        if !prompt::confirm(self.ui, &question, true)? {
            return typed.discard();
        }
        let given = std::mem::replace(self.record, typed.record.clone());
        self.record.absorb(given);
        Ok(())
    }

    fn ask_summary(&mut self) -> Result<()> {
        let help = "what was accomplished, in two or three sentences";
        loop {
            let answered = prompt::text(self.ui, "Summary:", help, &mut self.record.summary);
            self.keep_typed();
            answered?;
            if !self.record.summary.is_empty() {
                return Ok(());
            }
        }
    }

    fn ask_retrospective(&mut self) -> Result<()> {
        let help = "friction, pivots, time sinks; enter to skip";
        let answered = prompt::text(self.ui, "Retrospective:", help, &mut self.record.retrospective);
        self.keep_typed();
        answered
    }

    /// Lets the user edit `entry`, and puts it at `position`. Returns false if the line was left empty.
    fn ask_entry<T: Listed>(&mut self, list: &List<T>, position: usize, mut entry: T, help: &str) -> Result<bool> {
        let old_line = match entry.detail() {
            "" => entry.head().to_owned(),
            detail => [entry.head(), detail].join(SEPARATOR),
        };
        let help = match list.detail_name {
            Some(name) => format!("{help}; add `{SEPARATOR}{name}` if you like"),
            None => help.to_owned(),
        };
        let mut line = old_line.clone();
        let answered = prompt::text(self.ui, list.label, &help, &mut line);
        let typed = if list.detail_name.is_some() { halves(&line) } else { Halves { text: &line, detail: None } };
        let has_entry = !typed.text.is_empty();
        if has_entry {
            if line != old_line {
                entry.halves_mut().set(typed.text, typed.detail.unwrap_or_default());
            }
            (list.entries)(self.record).insert(position, entry);
        }
        self.keep_typed();
        answered.map(|()| has_entry)
    }

    /// Shows the list's entries, and asks for more until a line is left empty.
    fn add_to<T: Listed>(&mut self, list: &List<T>) -> Result<()> {
        // A copy is looked at, so that a list which was left out stays so unless an entry is typed.
        let given = std::mem::take((list.entries)(&mut self.record.clone()));
        for entry in &given {
            self.ui.note(&format!("  {} {}", list.label, entry.sentence()));
        }
        let mut position = given.len();
        while self.ask_entry(list, position, (list.blank)(), "one a line, enter to go on")? {
            position += 1;
        }
        Ok(())
    }

    /// Goes through the list's entries, and then asks for more.
    fn revise<T: Listed>(&mut self, list: &List<T>) -> Result<()> {
        let mut position = 0;
        while position < (list.entries)(self.record).len() {
            let old = (list.entries)(self.record).remove(position);
            if self.ask_entry(list, position, old, "enter keeps it, an empty line removes it")? {
                position += 1;
            }
        }
        self.add_to(list)
    }

    /// The brain's steps that a list from this person replaces.
    fn own_steps(&self) -> Vec<Step> {
        self.earlier.ownership().steps_of(self.person.as_ref()).map(Step::unsigned).collect()
    }

    /// Where teammates have steps, asks whether any of them is finished.
    fn ask_teammates_steps(&mut self) -> Result<()> {
        let mut steps = self.earlier.ownership().steps;
        steps.retain(|step| !ownership::is_at_disposal(step, self.person.as_ref()));
        if !steps.is_empty() && prompt::confirm(self.ui, "Did you finish a teammate's step?", false)? {
            self.ask_which_are_done(&steps)?;
        }
        Ok(())
    }

    fn revise_done(&mut self) -> Result<()> {
        if !self.record.done.is_empty() {
            return self.revise(&DONE);
        }
        let steps = self.earlier.ownership().steps;
        if steps.is_empty() {
            self.ui.note("The brain has no next steps.");
            return Ok(());
        }
        self.ask_which_are_done(&steps)
    }

    fn ask_which_are_done(&mut self, steps: &[Step]) -> Result<()> {
        let label =
            |step: &Step| if step.is_by(self.person.as_ref()) { step.sentence() } else { step.signed_sentence() };
        let labels: Vec<String> = steps.iter().map(label).collect();
        let open = prompt::keep(self.ui, "Which of these steps are still open?", &labels)?;
        let done = steps.iter().enumerate().filter(|(index, _)| !open.contains(index));
        self.record.done.extend(done.map(|(_, step)| step.text.clone()));
        self.keep_typed();
        Ok(())
    }

    /// A record that gives no steps starts from the person's own in the brain.
    fn revise_steps(&mut self) -> Result<()> {
        if self.record.next_steps.is_none() {
            self.record.next_steps = Some(self.own_steps());
        }
        self.revise(&STEPS)
    }

    /// Unless the record already replaces the next steps, asks which of the brain's to keep. Then asks for new ones.
    fn ask_steps(&mut self) -> Result<()> {
        let replaces_steps = self.record.next_steps.is_some() && !self.record.adds_steps;
        self.record.adds_steps = false;
        let mut earlier = self.own_steps();
        earlier.retain(|step| !self.record.done.iter().any(|done| done.key() == step.key()));
        if !replaces_steps && !earlier.is_empty() {
            let labels: Vec<String> = earlier.iter().map(Step::sentence).collect();
            let kept = prompt::keep(self.ui, "Carry over these next steps?", &labels)?;
            (STEPS.entries)(self.record).splice(..0, kept.into_iter().map(|index| earlier[index].clone()));
        }
        self.add_to(&STEPS)?;
        // Steps that were only carried over were not discussed in this session.
        if !replaces_steps && self.record.next_steps.as_ref() == Some(&earlier) {
            self.record.next_steps = None;
            self.record.carried_steps = earlier;
        }
        Ok(())
    }

    /// Shows the Active State, and asks for its fields if the user wants to change it.
    fn offer_state(&mut self) -> Result<()> {
        let mut lines = Vec::new();
        for field in Field::STATE {
            if let Some(value) = self.value(field) {
                lines.push(format!("  {}: {value}", field.title()));
            }
        }
        let question = if lines.is_empty() {
            "Describe the current state (phase, blockers)?"
        } else {
            self.ui.note(&lines.join("\n"));
            "Change this state?"
        };
        if prompt::confirm(self.ui, question, false)? {
            self.ask_fields(&Field::STATE)?;
        }
        Ok(())
    }

    /// The field as the record sets it, else as the brain has it.
    fn value(&self, field: Field) -> Option<String> {
        if let Some(given) = self.record.field(field) {
            return Some(given.to_owned());
        }
        if field == Field::InProgress {
            return self.earlier.ownership().work_of(self.person.as_ref()).last().map(|work| work.text.clone());
        }
        self.earlier.field(field).map(str::to_owned)
    }

    fn ask_fields(&mut self, fields: &[Field]) -> Result<()> {
        for &field in fields {
            let before = self.value(field).unwrap_or_default();
            let mut value = before.clone();
            let answered = prompt::text(self.ui, &format!("{}:", field.title()), "enter to go on", &mut value);
            if value != before {
                self.record.set_field(field, value);
            }
            self.keep_typed();
            answered?;
        }
        Ok(())
    }

    fn ask_details(&mut self) -> Result<()> {
        let details = &mut self.record.details;
        ask_optional(self.ui, "Episode title:", &mut details.title)?;
        ask_optional(self.ui, "Task:", &mut details.task)?;
        ask_optional(self.ui, "Agent:", &mut details.agent)?;
        let mut words = vec!["none"];
        words.extend(Mood::standard_words());
        let start = words.iter().position(|word| Some(*word) == details.mood.as_ref().map(Mood::word)).unwrap_or(0);
        let picked = prompt::select(self.ui, "Mood:", &words, start)?;
        details.mood = (picked > 0).then(|| Mood::named(words[picked]));
        Ok(())
    }
}

/// Edits a value that an empty line removes.
fn ask_optional(ui: &mut Ui, label: &str, value: &mut Option<String>) -> Result<()> {
    let mut line = value.take().unwrap_or_default();
    let answered = prompt::text(ui, label, "enter to go on", &mut line);
    *value = Some(line).filter(|line| !line.is_empty());
    answered
}
