//! What each tool does.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::MOST_BYTES;
use super::schema::{FINDINGS, SessionArgument, Spec};
use super::workplace::{Checkout, Workplace};
use crate::document::Fact;
use crate::document::session::{ISSUE_STATUSES, Issue};
use crate::error::{Error, Result};
use crate::memory::briefing::Focus;
use crate::memory::episode::Episode;
use crate::memory::load::Model;
use crate::memory::{briefing, why};
use crate::plan::{Answers, Kind, Question, Record};
use crate::project::Project;
use crate::reports::context::Sources;
use crate::reports::sessions;
use crate::save::session::{Report, Save};
use crate::save::transaction::{self, Plan};
use crate::save::{drafts, session};
use crate::search::request::{Request, Scan};
use crate::search::scope::{Filter, Opening, Scope};
use crate::search::{meaning, passage, related};
use crate::store::drafts::{Draft, UNNAMED};
use crate::text::yaml::{Fields, Node};
use crate::text::{short_hash, yaml};
use crate::workspace::Snapshot;

pub struct Tools {
    workplace: Workplace,
    /// The agent's id for this session, or until it gives one, this server's own.
    session: String,
    /// The drafts that were written to here, which a save takes together.
    written_to: Vec<String>,
    /// The last preview, which is the only one that can be confirmed.
    preview: Option<Preview>,
    questions: HashMap<String, Question>,
}

struct Preview {
    id: String,
    plan: Plan<Report>,
    /// The drafts that it was made from.
    drafts: Vec<Draft>,
    checkout: Checkout,
    diff: String,
}

/// A client shows a form in a small box. The agent has the whole diff.
const MOST_BYTES_IN_FORM: usize = 4000;

fn preview_again(cause: &str) -> Error {
    Error::new(format!("{cause}, so nothing was written"))
        .hint("Call preview_save again, and show the user the new preview.")
}

/// The arguments of a call, checked against the tool's parameters.
fn checked<'a>(spec: &Spec, arguments: &'a Node) -> Result<Fields<'a>> {
    let args = arguments.fields(&spec.parameters.iter().map(|parameter| parameter.0).collect::<Vec<_>>())?;
    for required in spec.parameters.iter().filter(|parameter| parameter.1) {
        if args.text(required.0).is_ok_and(|text| text.is_none()) {
            return Err(Error::new(format!("`{}` is missing", required.0)).hint("Call again with it."));
        }
    }
    Ok(args)
}

impl Tools {
    pub fn new(project: &Project) -> Self {
        let session = project
            .env
            .agent_session
            .as_ref()
            .map_or_else(|| format!("{UNNAMED}{:08x}", fastrand::u32(..)), |(_, id)| id.clone());
        let workplace = Workplace::of(project);
        Self { workplace, session, written_to: Vec::new(), preview: None, questions: HashMap::new() }
    }

    /// Opened for each call, as the session moves, and branches and brains change, while the server runs.
    pub fn project(&self, brain: Option<String>) -> Result<Project> {
        self.workplace.open(&self.session, brain.as_deref())
    }

    /// `caller` is the agent's session, where the agent itself says so with each call.
    /// The model's word for the session counts only where the agent gave none.
    fn project_of_call(&mut self, spec: &Spec, args: &Fields, caller: Option<&str>) -> Result<Project> {
        let brain = args.text("brain")?;
        match (caller, args.text("session_id")?.as_deref(), spec.session_argument()) {
            (Some(id), ..) | (None, Some(id), SessionArgument::Author) => self.switch_to(id),
            (None, Some(id), SessionArgument::Reader) => return self.workplace.open(id, brain.as_deref()),
            _ => {}
        }
        self.project(brain)
    }

    /// What to ask the person before a call of `confirm_save`. A call that would fail anyway is refused unasked.
    pub fn consent_question(
        &mut self,
        spec: &Spec,
        arguments: &Map<String, Value>,
        caller: Option<&str>,
    ) -> Result<String> {
        let node = yaml::parse(&json!(arguments).to_string())?;
        let args = checked(spec, &node)?;
        let project = self.project_of_call(spec, &args, caller)?;
        let preview = self.confirmable(&project, &args.text("preview_id")?.unwrap_or_default())?;
        let shown = &preview.diff[..preview.diff.floor_char_boundary(MOST_BYTES_IN_FORM)];
        let rest = if shown.len() < preview.diff.len() { "… The agent's preview has the rest." } else { "" };
        let question = format!("Save this session to the brain in {}?\n\n{shown}{rest}", preview.checkout);
        Ok(crate::text::printable(&question).into())
    }

    pub fn call(&mut self, spec: &Spec, arguments: &Map<String, Value>, caller: Option<&str>) -> Result<String> {
        let node = yaml::parse(&json!(arguments).to_string())?;
        let args = checked(spec, &node)?;
        let project = self.project_of_call(spec, &args, caller)?;
        let needed = |name: &str| args.text(name).map(Option::unwrap_or_default);
        let result = match spec.name {
            "get_briefing" => {
                if let Some(link) = project.workspace.refused_link().filter(|_| project.wanted.is_none()) {
                    return Err(link);
                }
                let model = Model::of(&project.read_brain(&project.brain()?)?, |_| false);
                return Ok(briefing::render_in_bytes(
                    &project,
                    &model,
                    &Focus::of(&project, None),
                    args.get("budget", Node::number)?.unwrap_or(8000).min(MOST_BYTES),
                ));
            }
            "get_session_history" => history(&project, Focus::of(&project, args.text("task_id")?).task)?,
            "search_sessions" | "get_related_sessions" | "recall" => self.search(&project, spec.name, &args)?,
            "why" => json!(why::why(&project, &needed("subject")?, 8)?),
            "preview_save" => self.preview(&project, &node, &args)?,
            "confirm_save" => self.confirm(&project, &needed("preview_id")?)?,
            name => self.log(&project, name, &args)?,
        };
        Ok(compact(result))
    }

    fn search(&self, project: &Project, tool: &str, args: &Fields) -> Result<Value> {
        let (query, session) = (args.text("query")?, args.text("session_id")?);
        let filter = Filter { task: args.text("task_id")?, ..Filter::default() };
        let limit = args.get("limit", Node::number)?.unwrap_or(8).clamp(1, 20);
        let request = Request {
            limit,
            scan: Scan::ForUnknownWords,
            ..Request::new(query.as_deref().unwrap_or_default(), &filter)
        };
        let sessions = ["session", "transcript"].into_iter().filter_map(passage::Kind::named).sum();
        let (hits, notes) = Scope::run(project, Opening { ..Opening::default() }, |scope| match (tool, &query) {
            ("recall", _) => related::recall(scope, session.as_deref().unwrap_or_default(), &request),
            ("get_related_sessions", None) => {
                let own = Some(self.session.as_str())
                    .filter(|id| sessions::transcript(scope, id).is_ok_and(|found| found.is_some()));
                related::similar(scope, session.as_deref().or(own), &filter, limit)
            }
            ("get_related_sessions", _) => meaning::search_in(scope, None, &Request { kinds: sessions, ..request }),
            _ => meaning::search_in(scope, None, &request),
        })?;
        let labelled = hits.iter().map(|hit| {
            let mut json = json!(hit);
            json["unconfirmed"] = json!((hit.kind == "transcript").then_some(true));
            json
        });
        Ok(json!({"hits": labelled.collect::<Value>(), "notes": Some(notes).filter(|notes| !notes.is_empty())}))
    }

    fn switch_to(&mut self, id: &str) {
        if id != self.session {
            // After `/clear` the agent has a new session, and the old one's notes are not this one's.
            self.written_to.retain(|session| session.starts_with(UNNAMED));
            self.session = id.to_owned();
        }
    }

    fn include_own_draft(&mut self) {
        if !self.written_to.contains(&self.session) {
            self.written_to.push(self.session.clone());
        }
    }

    fn log(&mut self, project: &Project, tool: &str, args: &Fields) -> Result<Value> {
        self.include_own_draft();
        let text = |name: &str| args.text(name).map(Option::unwrap_or_default);
        let mut note = Record::default();
        note.details.task = args.text("task_id")?;
        match tool {
            "log_decision" => note.decisions.push(Fact::new(text("decision")?, text("rationale")?)),
            "log_file_reference" => {
                let actions = ["discussed", "modified", "created"];
                let action =
                    args.text("action")?.map_or(Ok(actions[0]), |action| yaml::one_of("action", &action, &actions))?;
                let path = self.workplace.path_from_root(project, &text("file_path")?);
                note.references.push(Fact::new(
                    path,
                    args.text("note")?.map_or(action.to_owned(), |note| format!("{action}: {note}")),
                ));
            }
            _ => {
                let (kind, fact) = (
                    args.text("kind")?.map_or(Ok(FINDINGS[0]), |kind| yaml::one_of("kind", &kind, &FINDINGS))?,
                    Fact::new(text("text")?, ""),
                );
                match kind {
                    "discovery" => note.discoveries.push(fact),
                    "gotcha" => note.gotchas.push(fact),
                    "pattern" => note.patterns.push(fact),
                    "progress" => note.progress.push(fact),
                    "still_open" => note.still_open.push(fact),
                    issue => note.issues.push(Issue {
                        title: fact.text,
                        status: yaml::one_of("status", issue.trim_start_matches("issue_"), &ISSUE_STATUSES)?,
                        id: None,
                    }),
                }
            }
        }
        let draft = drafts::add(project, Some(&self.session), note)?;
        Ok(
            json!({"status": "noted in the draft; preview_save and confirm_save put it in the brain", "draft": draft.session}),
        )
    }

    fn preview(&mut self, project: &Project, node: &Node, args: &Fields) -> Result<Value> {
        self.include_own_draft();
        self.preview = None;
        let Node::Map(entries) = node else { unreachable!("arguments are an object") };
        let of_record = entries.iter().filter(|(key, _)| !["answers", "session_id", "brain"].contains(&key.as_str()));
        let given = Record::from_node(&Node::Map(
            of_record.map(|(key, value)| (key.replace("task_id", "task"), value.clone())).collect(),
        ))?;
        let used = self.written_to.iter().map(|session| project.draft(Some(session))).collect::<Result<Vec<_>>>()?;
        let record = drafts::starting_record(project, &used, given);
        if record.summary.is_empty() {
            return Err(
                Error::new("There is nothing to save").hint("If something was learned, call again with a `summary`.")
            );
        }
        let answers = self.answers(args)?;
        let (brain, _) = session::target(project, false, &record, &answers)
            .map_err(|error| error.hint("Call again with `brain`."))?;
        let plan = Save::new(project, &record).plan(&Snapshot::read(&brain)?, &answers)?;
        if plan.changes_nothing() {
            return Ok(json!({"status": "unchanged", "sid": plan.report.change.session.sid}));
        }
        let diff = plan.diff(project);
        let checkout = Checkout::of(project);
        let id = short_hash(format!("{checkout}\n{diff}"), 12);
        let question = |question: &Question| {
            let id = short_hash(&question.prompt, 6);
            self.questions.insert(id.clone(), question.clone());
            let choices: Vec<&str> =
                question.choices().iter().map(|(answer, _)| *answer).filter(|answer| *answer != "allow").collect();
            json!({"id": id, "kind": question.kind, "prompt": question.prompt, "answer": question.answer, "choices": choices})
        };
        let result = json!({
            "status": "preview",
            "preview_id": id,
            "path": project.workspace.relative(&brain.path),
            "worktree": self.workplace.moved_to(project),
            "branch": checkout.branch,
            "questions": plan.notes.questions.iter().map(question).collect::<Value>(),
            "dropped_steps": plan.report.change.dropped_steps.iter().map(|step| &step.text).collect::<Vec<_>>(),
            "skipped": plan.notes.skipped,
            "warnings": plan.notes.warnings,
            "registers_merge_driver": plan.report.registers_driver.then_some(true),
            "diff": diff,
        });
        self.preview = Some(Preview { id, plan, drafts: used, checkout, diff });
        Ok(result)
    }

    /// Only a person, with `--allow-secret`, can let a secret in.
    fn answers(&self, args: &Fields) -> Result<Answers> {
        let read = |node: &Node| {
            let Some(fields) = (*node != Node::Null).then(|| node.fields(&["question", "answer"])).transpose()? else {
                return Ok(None);
            };
            let unknown = || {
                Error::new("no preview asked that question")
                    .hint("Give the `id` of one of the last preview's questions.")
            };
            let question = self.questions.get(&fields.text("question")?.unwrap_or_default()).ok_or_else(unknown)?;
            let choices: Vec<&str> = question
                .choices()
                .iter()
                .map(|(answer, _)| *answer)
                .take(if question.kind == Kind::Secret { 1 } else { usize::MAX })
                .collect();
            Ok(Some((question, yaml::one_of("answer", &fields.text("answer")?.unwrap_or_default(), &choices)?)))
        };
        let mut answers = Answers::default();
        args.get("answers", |node| node.each(read))?
            .into_iter()
            .for_each(|(question, answer)| answers.give(question, answer));
        Ok(answers)
    }

    /// The preview with `id`, if it is the latest and the session still works where it was made.
    fn confirmable(&self, project: &Project, id: &str) -> Result<&Preview> {
        let preview = self.preview.as_ref().filter(|preview| preview.id == id);
        let preview =
            preview.ok_or_else(|| preview_again("That is not the latest preview, or it was saved already"))?;
        let checkout = Checkout::of(project);
        if preview.checkout != checkout {
            let cause =
                format!("That preview was made in {}, and the session now works in {checkout}", preview.checkout);
            return Err(preview_again(&cause));
        }
        Ok(preview)
    }

    fn confirm(&mut self, project: &Project, id: &str) -> Result<Value> {
        self.confirmable(project, id)?;
        let Preview { plan, drafts: used, .. } = self.preview.take().expect("it was just found");
        let transaction::Outcome::Done(mut plan) = transaction::commit(
            plan,
            &|_, _| Err(preview_again("The brain, or what is redacted from it, has changed since that preview")),
            &Answers::default(),
            true,
        )?
        else {
            unreachable!("an unattended commit asks nothing")
        };
        session::finish(project, &mut plan);
        project.spend(&used, &plan.brain)?;
        let (session, path) = (&plan.report.change.session, plan.report.pending.as_ref().unwrap_or(&plan.brain.path));
        Ok(
            json!({"status": "saved", "path": project.workspace.relative(path), "session": session.number, "sid": session.sid, "episode": Episode::of(session).map(|episode| episode.title)}),
        )
    }
}

fn history(project: &Project, task: Option<String>) -> Result<Value> {
    let models = project.models_for(task.as_deref());
    let (context, _) = Scope::run(project, Opening { searches: false, ..Opening::default() }, |scope| {
        let settings = &crate::workspace::settings::Injection {
            include_decisions: true,
            include_files: true,
            ..scope.settings.injection.clone()
        };
        Sources { project, models: &models, scope: Some(scope), settings, leaving_out: None }.context(task.as_deref())
    })?;
    Ok(json!({"task": context.task, "sessions": context.sessions, "warnings": context.warnings}))
}

/// JSON without nulls, with long texts and lists cut further and further until it fits.
fn compact(value: Value) -> String {
    fn cut(value: &Value, most: usize) -> Value {
        match value {
            Value::String(text) if text.len() > most => {
                format!("{}… [cut]", &text[..text.floor_char_boundary(most)]).into()
            }
            Value::Array(items) => items.iter().take(most / 20).map(|item| cut(item, most)).collect(),
            Value::Object(entries) => entries
                .iter()
                .filter(|(_, value)| !value.is_null())
                .map(|(key, value)| (key.clone(), cut(value, most)))
                .collect(),
            other => other.clone(),
        }
    }
    let attempts = [16_000, 4000, 1000, 300, 100].into_iter().map(|most| cut(&value, most).to_string());
    attempts.into_iter().find(|text| text.len() <= MOST_BYTES).unwrap_or_else(|| cut(&value, 40).to_string())
}
