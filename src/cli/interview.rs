//! Asks for a session field by field, and lets the user adjust any of them.

use super::flags::{Halves, SEPARATOR, halves};
use super::prompt;
use super::ui::Ui;
use crate::document::session::MOODS;
use crate::document::{Fact, Field};
use crate::error::Result;
use crate::memory::load::Model;
use crate::memory::{Brain, Compacted};
use crate::plan::Record;
use crate::project::Project;
use crate::store::drafts::{Draft, TYPED};
use crate::text::excerpt;
use crate::workspace::{BrainFile, Snapshot, manifests};

/// How much of an unfinished save's summary fits into the question about it.
const QUOTED_SUMMARY_LENGTH: usize = 60;

/// A list of the record.
#[derive(Clone, Copy, PartialEq)]
enum List {
    Decisions,
    Discoveries,
    Patterns,
    Gotchas,
    Files,
    Steps,
    KeyFiles,
    Retire,
}

impl List {
    /// What the prompt for one item says.
    fn label(self) -> &'static str {
        match self {
            List::Decisions => "Decision:",
            List::Discoveries => "Discovery:",
            List::Patterns => "Pattern or convention:",
            List::Gotchas => "Constraint or gotcha:",
            List::Files => "Changed file:",
            List::Steps => "Next step:",
            List::KeyFiles => "Key file:",
            List::Retire => "Item to retire:",
        }
    }

    /// What an item's second half is called, if it has one.
    fn detail_name(self) -> Option<&'static str> {
        match self {
            List::Decisions => Some("why"),
            List::Files => Some("note"),
            List::Steps => Some("context"),
            List::KeyFiles => Some("role"),
            List::Retire => Some("reason"),
            List::Discoveries | List::Patterns | List::Gotchas => None,
        }
    }

    /// Its items in `record`. Files and steps that were left out become an empty list, which means something else.
    fn items(self, record: &mut Record) -> &mut Vec<Fact> {
        match self {
            List::Decisions => &mut record.decisions,
            List::Discoveries => &mut record.discoveries,
            List::Patterns => &mut record.patterns,
            List::Gotchas => &mut record.gotchas,
            List::Files => record.files.get_or_insert_default(),
            List::Steps => record.next_steps.get_or_insert_default(),
            List::KeyFiles => &mut record.key_files,
            List::Retire => &mut record.retire,
        }
    }
}

/// A part of the record that can be adjusted.
#[derive(Clone, Copy)]
enum Topic {
    Summary,
    List(List),
    Retrospective,
    State,
    Identity,
    Details,
}

const TOPICS: [(Topic, &str); 13] = [
    (Topic::Summary, "Summary"),
    (Topic::List(List::Decisions), "Decisions"),
    (Topic::List(List::Discoveries), "Discoveries"),
    (Topic::List(List::Patterns), "Patterns"),
    (Topic::List(List::Gotchas), "Gotchas"),
    (Topic::List(List::Files), "Files Changed"),
    (Topic::List(List::Steps), "Next Steps"),
    (Topic::List(List::KeyFiles), "Key Files"),
    (Topic::List(List::Retire), "Items to retire"),
    (Topic::Retrospective, "Retrospective"),
    (Topic::State, "Active State"),
    (Topic::Identity, "Project Identity"),
    (Topic::Details, "Title, mood, task and agent"),
];

struct Interview<'a> {
    ui: &'a mut Ui,
    /// Where what is typed is kept. `None` when the sidecar is broken, as a save works without it.
    typed: Option<Draft>,
    record: &'a mut Record,
    /// The brain as it is; empty before the first save.
    earlier: Model,
}

/// Asks for a whole session.
pub fn run(ui: &mut Ui, project: &Project, brain: &BrainFile, record: &mut Record) -> Result<()> {
    let mut interview = Interview::new(ui, project, brain, record)?;
    interview.offer_unfinished_save()?;
    interview.ask_summary()?;
    for list in [List::Decisions, List::Discoveries, List::Patterns, List::Gotchas] {
        interview.add_to(list)?;
    }
    // In a repository, git says which files changed.
    if project.workspace.common_dir.is_none() {
        interview.add_to(List::Files)?;
    }
    interview.ask_retrospective()?;
    interview.ask_steps()?;
    interview.offer_state()?;
    let is_first_save = interview.earlier.format.is_none();
    if is_first_save {
        let (inferred, _key_files) = manifests::infer(&project.workspace);
        let mut unknown = vec![Field::Purpose, Field::Stack];
        unknown.retain(|field| !inferred.iter().any(|(known, _value)| known == field));
        interview.ask_fields(&unknown)?;
    }
    Ok(())
}

/// Asks which part of the record to change, and then for that part.
pub fn adjust(ui: &mut Ui, project: &Project, brain: &BrainFile, record: &mut Record) -> Result<()> {
    let mut interview = Interview::new(ui, project, brain, record)?;
    match prompt::choose(interview.ui, "Which field?", &TOPICS, 0)? {
        Topic::Summary => interview.ask_summary(),
        Topic::List(list) => interview.revise(list),
        Topic::Retrospective => interview.ask_retrospective(),
        Topic::State => interview.ask_fields(&Field::STATE),
        Topic::Identity => interview.ask_fields(&Field::IDENTITY),
        Topic::Details => interview.ask_details(),
    }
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
        let mut earlier = Model::default();
        if snapshot.file.is_some() {
            // A brain that cannot be written is refused before anything is typed.
            snapshot.writable_text()?;
            earlier = Brain::of(snapshot, &project.rules()?.redactor, Compacted::None).model;
        }
        Ok(Self { ui, typed: project.draft(Some(TYPED)).ok(), record, earlier })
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

    /// Asks for one item, starting from `old`, and puts it at `position`. Returns false if the line was left empty.
    fn ask_item(&mut self, list: List, position: usize, old: Fact, help: &str) -> Result<bool> {
        let old_line = if old.detail.is_empty() { old.text.clone() } else { [&*old.text, &old.detail].join(SEPARATOR) };
        let help = match list.detail_name() {
            Some(name) => format!("{help}; add `{SEPARATOR}{name}` if you like"),
            None => help.to_owned(),
        };
        let mut line = old_line.clone();
        let answered = prompt::text(self.ui, list.label(), &help, &mut line);
        let typed = if list.detail_name().is_some() { halves(&line) } else { Halves { text: &line, detail: None } };
        let has_item = !typed.text.is_empty();
        if has_item {
            let new = Fact { pinned: old.pinned, ..Fact::new(typed.text, typed.detail.unwrap_or_default()) };
            list.items(self.record).insert(position, if line == old_line { old } else { new });
        }
        self.keep_typed();
        answered.map(|()| has_item)
    }

    /// Shows the list's items, and asks for more until a line is left empty.
    fn add_to(&mut self, list: List) -> Result<()> {
        // A copy is looked at, so that a list which was left out stays so unless an item is typed.
        let given = std::mem::take(list.items(&mut self.record.clone()));
        for fact in &given {
            self.ui.note(&format!("  {} {}", list.label(), fact.sentence()));
        }
        let mut position = given.len();
        while self.ask_item(list, position, Fact::default(), "one a line, enter to go on")? {
            position += 1;
        }
        Ok(())
    }

    /// Goes through the list's items, and then asks for more.
    fn revise(&mut self, list: List) -> Result<()> {
        if list == List::Steps && self.record.next_steps.is_none() {
            self.record.next_steps = Some(self.earlier.next_steps.clone());
        }
        let mut position = 0;
        while position < list.items(self.record).len() {
            let old = list.items(self.record).remove(position);
            if self.ask_item(list, position, old, "enter keeps it, an empty line removes it")? {
                position += 1;
            }
        }
        self.add_to(list)
    }

    /// Unless the record already replaces the next steps, asks which of the brain's to keep. Then asks for new ones.
    fn ask_steps(&mut self) -> Result<()> {
        let replaces_steps = self.record.next_steps.is_some() && !self.record.adds_steps;
        self.record.adds_steps = false;
        let earlier = self.earlier.next_steps.clone();
        if !replaces_steps && !earlier.is_empty() {
            let labels: Vec<String> = earlier.iter().map(Fact::sentence).collect();
            let kept = prompt::keep(self.ui, "Carry over these next steps?", &labels)?;
            List::Steps.items(self.record).splice(..0, kept.into_iter().map(|index| earlier[index].clone()));
        }
        self.add_to(List::Steps)?;
        // Steps that were only carried over were not discussed in this session.
        if !replaces_steps && self.record.next_steps.as_ref() == Some(&earlier) {
            self.record.next_steps = None;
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
    fn value(&self, field: Field) -> Option<&str> {
        self.record.field(field).or(self.earlier.field(field))
    }

    fn ask_fields(&mut self, fields: &[Field]) -> Result<()> {
        for &field in fields {
            let before = self.value(field).unwrap_or_default().to_owned();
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
        let mut moods = vec![(None, "none")];
        moods.extend(MOODS.map(|mood| (Some(mood), mood)));
        let start = moods.iter().position(|(mood, _label)| *mood == details.mood.as_deref()).unwrap_or(0);
        details.mood = prompt::choose(self.ui, "Mood:", &moods, start)?.map(str::to_owned);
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
