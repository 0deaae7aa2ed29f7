//! The tools that save the session: a preview, and then its confirmation.

use std::collections::HashMap;

use rmcp::handler::server::tool::InputResponses;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResponse;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, tool, tool_router};
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::review::in_scope;
use super::{team_mode, tidy};
use crate::document::{Field, IssueStatus, Mood, Part};
use crate::error::{Error, Result};
use crate::mcp::consent::{self, Consent};
use crate::mcp::session::{AgentSession, Caller};
use crate::mcp::workplace::Checkout;
use crate::mcp::{Server, reply};
use crate::memory::episode::Episode;
use crate::plan::record::lists::{self, ListShape};
use crate::plan::{Question, Record};
use crate::progress;
use crate::project::Project;
use crate::save::edit::Edit;
use crate::save::flow::{self, Preview, SaveFlow};
use crate::save::review::account::{self, Dropped, QUOTE};
use crate::save::review::{self};
use crate::save::target::Wanted;
use crate::save::team_mode::Answer;
use crate::text::yaml::{self, Node};
use crate::text::{printable, short_hash};

/// A client shows a form in a small box. The agent has the whole diff.
const MOST_BYTES_IN_FORM: usize = 4000;
/// Long enough that two previews never share an id by chance.
const PREVIEW_ID_LENGTH: usize = 12;
/// A session has few questions, and the agent has to copy their ids.
const QUESTION_ID_LENGTH: usize = 6;

// Written out, this is a session record. Its lists and maps stay JSON here, for the record's own reader to check, so
// that they take the same forms as in `brain save --from`.
#[derive(Deserialize, Serialize, JsonSchema)]
struct PreviewArguments {
    /// Two or three sentences on what was accomplished
    summary: Option<String>,
    /// Beyond those already logged
    #[schemars(transform = record_list(lists::DECISIONS))]
    decisions: Option<Value>,
    /// Findings that were not obvious
    #[schemars(transform = record_list(lists::DISCOVERIES))]
    discoveries: Option<Value>,
    /// Conventions to follow from now on
    #[schemars(transform = record_list(lists::PATTERNS))]
    patterns: Option<Value>,
    /// Constraints and traps
    #[schemars(transform = record_list(lists::GOTCHAS))]
    gotchas: Option<Value>,
    /// Live items that no longer hold
    #[schemars(transform = record_list(lists::RETIRE))]
    retire: Option<Value>,
    /// Files that matter most, and why
    #[schemars(transform = record_list(lists::KEY_FILES))]
    key_files: Option<Value>,
    /// Replaces the user's own steps, never a teammate's; leave out to keep them
    #[schemars(transform = record_list(lists::NEXT_STEPS))]
    next_steps: Option<Value>,
    /// Steps to add to the list
    #[schemars(transform = record_list(lists::ADD_STEPS))]
    add_steps: Option<Value>,
    /// Finished steps, anyone's, each by its text or a unique part
    #[schemars(transform = record_list(lists::DONE))]
    done: Option<Value>,
    /// What was left unfinished
    #[schemars(transform = record_list(lists::STILL_OPEN))]
    still_open: Option<Value>,
    /// Friction, pivots and time sinks
    retrospective: Option<String>,
    /// Only the fields that change
    #[schemars(transform = record_fields(Part::State))]
    state: Option<Value>,
    /// Only the fields that change
    #[schemars(transform = record_fields(Part::Identity))]
    identity: Option<Value>,
    /// Issues worked on
    #[schemars(transform = list_of(issue_schema()))]
    issues: Option<Value>,
    /// Only if it was evident
    #[schemars(extend("enum" = Mood::standard_words()))]
    mood: Option<String>,
    /// The episode's title
    title: Option<String>,
    /// The user's answers to an earlier preview's questions
    #[serde(skip_serializing)]
    #[schemars(transform = list_of(answer_schema()))]
    answers: Option<Value>,
    /// A task's id; by default the branch's task
    #[serde(rename(serialize = "task"))]
    task_id: Option<String>,
    /// The session to save: this one, by the id that the briefing gave, or a past one that read_session showed
    #[serde(skip_serializing)]
    session_id: Option<String>,
    /// The brain's name, not a path, where the project has several
    #[serde(skip_serializing)]
    brain: Option<String>,
    /// The user's answer to an offer of team mode
    #[serde(skip_serializing)]
    team_mode: Option<bool>,
}

/// What a preview starts from.
struct Start {
    project: Project,
    flow: SaveFlow,
    /// The items for a past session that it does not bear out.
    dropped: Vec<Dropped>,
    /// In a monorepo: which brain was chosen, and which notes wait for another.
    choice: Vec<String>,
}

impl PreviewArguments {
    /// The past session that the save is for. An agent may quote one that it read through an earlier run of the server.
    fn past_session(&self, session: &mut AgentSession, caller: &Caller, given: &Value) -> Result<Option<&str>> {
        let Some(id) = self.session_id.as_deref().filter(|id| *id != session.id()) else { return Ok(None) };
        if session.is_past(id) {
            return Ok(Some(id));
        }
        let mut is_over =
            || in_scope(&session.open_to_read(caller, None, None)?, |scope| Ok(review::is_over(scope, id)));
        Ok((account::has_quotes(given) && is_over()?).then_some(id))
    }

    fn start(&self, session: &mut AgentSession, caller: &Caller) -> Result<Start> {
        let given = json!(self);
        let brain = self.brain.as_deref();
        let Some(past) = self.past_session(session, caller, &given)? else {
            let mut project = session.open_to_write(caller, self.session_id.as_deref(), brain)?;
            let record = account::record_of(given)?;
            let choice = session.settle(&mut project, &record)?;
            let flow = SaveFlow::start_from_sessions(&project, session.drafts(), record)?;
            return Ok(Start { project, flow, dropped: Vec::new(), choice });
        };
        let mut project = session.open_to_read(caller, None, brain)?;
        let gives_nothing = account::record_of(given.clone())? == Record::default();
        let unsaved = in_scope(&project, |scope| {
            let mut unsaved = review::one(scope, past)?;
            if !gives_nothing {
                unsaved.retell(scope, given.clone())?;
            }
            review::demote_outdated(&project, std::slice::from_mut(&mut unsaved), &progress::ignore)?;
            Ok(unsaved)
        })?;
        let choice = Vec::from_iter(unsaved.destination.as_ref().map(|chosen| project.announcement(chosen)));
        if let Some(destination) = &unsaved.destination {
            project.settle_on(destination)?;
        }
        Ok(Start { project, choice, dropped: unsaved.dropped.clone(), flow: SaveFlow::start_from_inbox(unsaved) })
    }
}

#[derive(Deserialize, JsonSchema)]
struct ConfirmArguments {
    /// From preview_save or preview_tidy
    preview_id: String,
}

#[tool_router(router = saving_tools, vis = "pub(super)")]
impl Server {
    /// Shows what saving this session would write: its draft plus what is given here. Writes nothing.
    /// Show the user the diff and questions; to answer a question otherwise, call this again with `answers`.
    /// `related` lists the live items nearest to each new one: if the new one supersedes one, give `replaces`.
    /// Invent nothing, and leave out what was not discussed.
    #[tool(annotations(read_only_hint = true, destructive_hint = false, open_world_hint = false))]
    fn preview_save(&self, caller: Caller, Parameters(args): Parameters<PreviewArguments>) -> Result<String> {
        let mut session = self.session();
        session.previews.forget_latest();
        let Start { project, mut flow, dropped, choice } = args.start(&mut session, &caller)?;
        if flow.record.summary.is_empty() {
            if let Some(is_on) = args.team_mode {
                return team_mode::preview_alone(&mut session, &project, is_on);
            }
            let hint = "If something was learned, call again with a `summary`.";
            return Err(Error::new("There is nothing to save").hint(hint));
        }
        if let Some(answers) = &args.answers {
            session.previews.pass_on_answers(answers, &mut flow).map_err(|error| error.within("answers"))?;
        }
        let target = flow.target(&project, Wanted::Usual).map_err(|error| error.hint("Call again with `brain`."))?;
        let preview = flow.preview(&project, &target.brain)?;
        if preview.plan.changes_nothing() {
            if let Some(is_on) = args.team_mode {
                return team_mode::preview_alone(&mut session, &project, is_on);
            }
            return Ok(reply::fitted(&json!({"status": "unchanged", "sid": preview.plan.report.change.session.sid})));
        }
        let worktree = session.workplace.moved_to(&project);
        let mut shown = session.previews.show(&project, preview, worktree);
        shown["dropped"] = json!((!dropped.is_empty()).then_some(dropped));
        shown["brain_choice"] = json!(reply::unless_empty(&choice));
        team_mode::add_to_preview(&mut session, &project, &target.brain, args.team_mode, &mut shown);
        Ok(reply::fitted(&shown))
    }

    /// Writes exactly what a preview showed. Call it only after the user has agreed.
    #[tool(
        annotations(read_only_hint = false, destructive_hint = true, open_world_hint = false),
        meta = consent::always_ask()
    )]
    async fn confirm_save(
        &self,
        caller: Caller,
        context: RequestContext<RoleServer>,
        InputResponses(form_answers): InputResponses,
        Parameters(args): Parameters<ConfirmArguments>,
    ) -> Result<CallToolResponse> {
        if consent::is_asked_by_form(&context) {
            let question = self.consent_question(&caller, &args.preview_id)?;
            match consent::ask(&context, &question, form_answers.as_ref()).await {
                Consent::Given => {}
                Consent::Withheld(error) => return Err(error),
                Consent::Awaited(form) => return Ok(form.into()),
            }
        }
        self.write_preview(&caller, &args.preview_id).map(reply::success)
    }

    /// What to ask the person before a preview is written. A call that would fail anyway is refused unasked.
    fn consent_question(&self, caller: &Caller, preview_id: &str) -> Result<String> {
        let mut session = self.session();
        let project = session.open_to_read(caller, None, None)?;
        let shown = session.previews.confirmable(&project, preview_id)?;
        let diff = &shown.diff[..shown.diff.floor_char_boundary(MOST_BYTES_IN_FORM)];
        let rest = if diff.len() < shown.diff.len() { "… The agent's preview has the rest." } else { "" };
        let deed = match shown.preview {
            Previewed::Save(_) => "Save this session to",
            Previewed::Tidy(_) => "Tidy",
            Previewed::Nothing => "Change the settings of",
        };
        let question = format!("{deed} the brain in {}?\n\n{diff}{rest}", shown.checkout);
        Ok(printable(&question).into())
    }

    fn write_preview(&self, caller: &Caller, preview_id: &str) -> Result<String> {
        let mut session = self.session();
        let mut project = session.open_to_read(caller, None, None)?;
        let if_stale = preview_again("The brain, or what is redacted from it, has changed since that preview");
        let Shown { preview, team_mode, .. } = session.previews.take(&project, preview_id)?;
        let answer = |project: &Project| team_mode.as_ref().map(|answer| answer.apply(project)).transpose();
        let mut ending = match preview {
            Previewed::Save(preview) => {
                project.workspace.turn_to(&preview.plan.brain);
                preview.confirm(&project, if_stale)?
            }
            Previewed::Tidy(plan) => return tidy::write(&project, *plan, &if_stale),
            Previewed::Nothing => {
                return Ok(reply::fitted(&json!({"status": "saved", "team_mode": answer(&project)?})));
            }
        };
        let team_mode = answer(&project).unwrap_or_else(|error| {
            ending.late_warnings.push(format!("The session is saved, but team mode is as it was: {error}"));
            None
        });
        let report = &ending.plan.report;
        let saved = &report.change.session;
        Ok(reply::fitted(&json!({
            "status": ending.status,
            "path": project.workspace.relative(report.pending.as_ref().unwrap_or(&ending.plan.brain.path)),
            "session": saved.number,
            "sid": saved.sid,
            "episode": Episode::of(saved).map(|episode| episode.title),
            "team_mode": team_mode,
            "warnings": reply::unless_empty(&ending.late_warnings),
        })))
    }
}

/// What the agent has been shown, and may refer to by id in a later call.
#[derive(Default)]
pub struct Previews {
    /// The only one that can be confirmed.
    latest: Option<Shown>,
    questions: HashMap<String, Question>,
}

/// A write that waits for its confirmation.
pub(super) enum Previewed {
    Save(Box<Preview>),
    Tidy(Box<Edit>),
    /// Only an answer about team mode waits.
    Nothing,
}

struct Shown {
    id: String,
    preview: Previewed,
    checkout: Checkout,
    diff: String,
    team_mode: Option<Answer>,
}

impl Previews {
    pub(super) fn forget_latest(&mut self) {
        self.latest = None;
    }

    /// Makes `preview` the latest, and returns its id.
    pub(super) fn keep(&mut self, project: &Project, preview: Previewed, diff: &str) -> String {
        let checkout = Checkout::of(project);
        let id = short_hash(format!("{checkout}\n{diff}"), PREVIEW_ID_LENGTH);
        self.latest = Some(Shown { id: id.clone(), preview, checkout, diff: diff.to_owned(), team_mode: None });
        id
    }

    /// Makes `answer` a part of the latest preview, and returns that one's new id.
    pub(super) fn add_answer(&mut self, answer: Answer, description: &str) -> Option<String> {
        let shown = self.latest.as_mut()?;
        shown.diff = format!("{description}\n\n{}", shown.diff);
        shown.id = short_hash(format!("{}\n{description}", shown.id), PREVIEW_ID_LENGTH);
        shown.team_mode = Some(answer);
        Some(shown.id.clone())
    }

    /// Makes `preview` the latest, and describes it for the agent.
    fn show(&mut self, project: &Project, preview: Preview, worktree: Option<String>) -> Value {
        let plan = &preview.plan;
        let diff = plan.diff(project);
        let checkout = Checkout::of(project);
        let mut questions = Vec::new();
        for question in &plan.notes.questions {
            questions.push(self.show_question(question));
        }
        let dropped_steps: Vec<&String> = plan.report.change.dropped_steps.iter().map(|step| &step.text).collect();
        let mut description = json!({
            "status": "preview",
            "preview_id": null,
            "path": project.workspace.relative(&plan.brain.path),
            "worktree": worktree,
            "branch": checkout.branch,
            "questions": questions,
            "related": plan.notes.related,
            "dropped_steps": dropped_steps,
            "skipped": plan.notes.skipped,
            "warnings": plan.notes.warnings,
            "registers_merge_driver": plan.report.registers_driver.then_some(true),
            "diff": diff,
        });
        description["preview_id"] = self.keep(project, Previewed::Save(Box::new(preview)), &diff).into();
        description
    }

    fn show_question(&mut self, question: &Question) -> Value {
        let id = short_hash(&question.prompt, QUESTION_ID_LENGTH);
        self.questions.insert(id.clone(), question.clone());
        json!({
            "id": id,
            "kind": question.kind,
            "prompt": question.prompt,
            "answer": question.answer,
            "choices": flow::choices_for_agent(question),
        })
    }

    /// Gives `flow` the agent's answers. One answer stands for a list of one.
    fn pass_on_answers(&self, answers: &Value, flow: &mut SaveFlow) -> Result<()> {
        let answers = answers.as_array().map_or(std::slice::from_ref(answers), Vec::as_slice);
        for (index, answer) in answers.iter().enumerate().filter(|(_, answer)| !answer.is_null()) {
            self.pass_on_answer(answer, flow).map_err(|error| error.within(format!("item {}", index + 1)))?;
        }
        Ok(())
    }

    fn pass_on_answer(&self, answer: &Value, flow: &mut SaveFlow) -> Result<()> {
        let node: Node = yaml::parse(&answer.to_string())?;
        let fields = node.fields(&["question", "answer"])?;
        let question = self.questions.get(&fields.text("question")?.unwrap_or_default()).ok_or_else(|| {
            Error::new("no preview asked that question").hint("Give the `id` of one of the last preview's questions.")
        })?;
        flow.answer_for_agent(question, &fields.text("answer")?.unwrap_or_default())
    }

    /// The preview with `id`, if it is the latest and the session still works where it was made.
    fn confirmable(&self, project: &Project, id: &str) -> Result<&Shown> {
        let shown = self.latest.as_ref().filter(|shown| shown.id == id);
        let shown = shown.ok_or_else(|| preview_again("That is not the latest preview, or it was saved already"))?;
        let checkout = Checkout::of(project);
        if shown.checkout != checkout {
            let cause = format!("That preview was made in {}, and the session now works in {checkout}", shown.checkout);
            return Err(preview_again(&cause));
        }
        Ok(shown)
    }

    /// Hands over the preview with `id`, which cannot be confirmed a second time.
    fn take(&mut self, project: &Project, id: &str) -> Result<Shown> {
        self.confirmable(project, id)?;
        Ok(self.latest.take().expect("it was just found"))
    }
}

fn preview_again(cause: &str) -> Error {
    Error::new(format!("{cause}, so nothing was written"))
        .hint("Call preview_save again (or preview_tidy), and show the user the new preview.")
}

/// Describes an argument as a list of `item`.
fn list_of(item: Value) -> impl FnMut(&mut Schema) {
    move |schema: &mut Schema| {
        schema.insert("type".into(), json!("array"));
        schema.insert("items".into(), item.clone());
    }
}

/// Describes an argument as a list of the record, by the keys that the record's reader knows.
fn record_list(shape: ListShape) -> impl FnMut(&mut Schema) {
    let mut keys = shape.keys();
    if shape.has_items {
        keys.push(QUOTE);
    }
    list_of(match &keys[..] {
        [_only_text] => json!({"type": "string"}),
        keys => json!({"type": "object", "properties": properties(keys.iter().copied()), "required": [shape.head]}),
    })
}

/// Describes an argument as the record's fields of `part`.
fn record_fields(part: Part) -> impl FnMut(&mut Schema) {
    move |schema: &mut Schema| {
        schema.insert("type".into(), json!("object"));
        schema.insert("properties".into(), properties(Field::of(part).iter().map(|field| field.key())));
    }
}

fn properties(keys: impl Iterator<Item = &'static str>) -> Value {
    keys.map(|key| (key, property(key))).collect()
}

fn property(key: &str) -> Value {
    match key {
        lists::PINNED => json!({"type": "boolean"}),
        lists::ABOUT => {
            json!({"type": "array", "items": {"type": "string"}, "description": "Paths, globs or identifiers"})
        }
        lists::REPLACES => json!({"type": "string", "description": "The text of the live item that it retires"}),
        QUOTE => {
            json!({"type": "string", "description": "For a past session: 5 to 25 of its exact words that bear this out"})
        }
        _ => json!({"type": "string"}),
    }
}

fn issue_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "status": {"type": "string", "enum": IssueStatus::ALL},
            "id": {"type": "string"},
        },
        "required": ["title"],
    })
}

fn answer_schema() -> Value {
    json!({
        "type": "object",
        "properties": {
            "question": {"type": "string", "description": "Its `id`"},
            "answer": {"type": "string", "description": "One of its `choices`"},
        },
        "required": ["question", "answer"],
    })
}
