//! The tools that add to the session's draft.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{tool, tool_router};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::document::{Issue, IssueStatus, Item, ItemKind, ListedFile, Step};
use crate::error::{Error, Result};
use crate::mcp::session::{AgentSession, Caller};
use crate::mcp::{Server, reply};
use crate::plan::Record;
use crate::plan::record::{about_entries, lists};
use crate::project::Project;
use crate::save::drafts;
use crate::text::yaml::{self, Node};

#[derive(Deserialize, JsonSchema)]
struct DecisionArguments {
    /// One sentence that stands alone
    decision: String,
    /// Why
    rationale: Option<String>,
    /// The paths, globs or identifiers that it applies to
    #[schemars(with = "Option<Vec<String>>")]
    about: Option<Value>,
    /// The text of the live item that it retires
    replaces: Option<String>,
    /// A task's id; by default the branch's task
    task_id: Option<String>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
    /// In a monorepo, the brain that it is for
    brain: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct FileArguments {
    /// The file
    file_path: String,
    /// By default discussed
    action: Option<FileAction>,
    /// What about it
    note: Option<String>,
    /// A task's id; by default the branch's task
    task_id: Option<String>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
    /// In a monorepo, the brain that it is for
    brain: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FileAction {
    Discussed,
    Modified,
    Created,
}

#[derive(Deserialize, JsonSchema)]
struct FindingArguments {
    /// One sentence that stands alone, the issue's title, or a part of the step that is done
    text: String,
    /// By default gotcha, which stays until it is retired. A discovery stands only in this session's entry
    kind: Option<FindingKind>,
    /// The paths, globs or identifiers that a gotcha or pattern applies to
    #[schemars(with = "Option<Vec<String>>")]
    about: Option<Value>,
    /// The text of the live item that a gotcha or pattern retires
    replaces: Option<String>,
    /// A task's id; by default the branch's task
    task_id: Option<String>,
    /// This session's id, if the briefing gave one
    session_id: Option<String>,
    /// In a monorepo, the brain that it is for
    brain: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum FindingKind {
    Discovery,
    Gotcha,
    Pattern,
    Progress,
    StillOpen,
    NextStep,
    StepDone,
    IssueOpened,
    IssueUpdated,
    IssueResolved,
}

#[tool_router(router = note_tools, vis = "pub(super)")]
impl Server {
    /// Adds a decision to this session's draft. It enters the brain only with a confirmed save.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    fn log_decision(&self, caller: Caller, Parameters(args): Parameters<DecisionArguments>) -> Result<String> {
        let mut session = self.session();
        let project = session.open_to_write(&caller, args.session_id.as_deref(), args.brain.as_deref())?;
        let decision = Item::decision(args.decision, args.rationale.unwrap_or_default());
        let mut note = Record { decisions: vec![decision.into()], ..Record::default() };
        tie_item(&mut note, args.about, args.replaces)?;
        add_note(&session, &project, note, args.task_id)
    }

    /// Notes in this session's draft that a file was discussed, modified or created.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    fn log_file_reference(&self, caller: Caller, Parameters(args): Parameters<FileArguments>) -> Result<String> {
        let mut session = self.session();
        let project = session.open_to_write(&caller, args.session_id.as_deref(), args.brain.as_deref())?;
        let action = match args.action.unwrap_or(FileAction::Discussed) {
            FileAction::Discussed => "discussed",
            FileAction::Modified => "modified",
            FileAction::Created => "created",
        };
        let detail = match args.note {
            Some(note) => format!("{action}: {note}"),
            None => action.to_owned(),
        };
        let file = ListedFile::new(session.workplace.path_from_root(&project, &args.file_path), detail);
        add_note(&session, &project, Record { references: vec![file], ..Record::default() }, args.task_id)
    }

    /// Adds a finding, a step, or an issue's status, to this session's draft.
    #[tool(annotations(read_only_hint = false, destructive_hint = false, open_world_hint = false))]
    fn log_finding(&self, caller: Caller, Parameters(args): Parameters<FindingArguments>) -> Result<String> {
        let mut session = self.session();
        let project = session.open_to_write(&caller, args.session_id.as_deref(), args.brain.as_deref())?;
        let text = args.text;
        let mut note = Record::default();
        match args.kind.unwrap_or(FindingKind::Gotcha) {
            FindingKind::Discovery => note.discoveries.push(text),
            FindingKind::Gotcha => note.gotchas.push(Item::new(ItemKind::Gotcha, text).into()),
            FindingKind::Pattern => note.patterns.push(Item::new(ItemKind::Pattern, text).into()),
            FindingKind::Progress => note.progress.push(text),
            FindingKind::StillOpen => note.still_open.push(text),
            FindingKind::NextStep => note.add_steps.push(Step::new(text, "")),
            FindingKind::StepDone => note.done.push(text),
            FindingKind::IssueOpened => note.issues.push(Issue::new(text, IssueStatus::Opened)),
            FindingKind::IssueUpdated => note.issues.push(Issue::new(text, IssueStatus::Updated)),
            FindingKind::IssueResolved => note.issues.push(Issue::new(text, IssueStatus::Resolved)),
        }
        tie_item(&mut note, args.about, args.replaces)?;
        add_note(&session, &project, note, args.task_id)
    }
}

/// Gives the note's one item its `about`, which is a text or a list, and its `replaces`.
fn tie_item(note: &mut Record, about: Option<Value>, replaces: Option<String>) -> Result<()> {
    let typed = yaml::parse(&json!(about).to_string()).and_then(|node| node.each(Node::text));
    let about = typed.and_then(|typed| about_entries(&typed)).map_err(|error| error.within(lists::ABOUT))?;
    match note.items_mut().next() {
        Some(new) => {
            new.about = about;
            new.replaces.extend(replaces);
            Ok(())
        }
        None if about.is_empty() && replaces.is_none() => Ok(()),
        None => Err(Error::new("Only a gotcha or a pattern can have `about` or `replaces`")
            .hint("Call again with one of those as `kind`, or without them.")),
    }
}

fn add_note(session: &AgentSession, project: &Project, mut note: Record, task: Option<String>) -> Result<String> {
    note.details.task = task;
    let draft = drafts::add(project, Some(session.id()), note)?;
    let status = "noted in the draft; preview_save and confirm_save put it in the brain";
    let brain = project.brain_of(&draft).map(|brain| project.label(&brain));
    Ok(reply::fitted(&json!({"status": status, "draft": draft.session, "brain": brain})))
}
