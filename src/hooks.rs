//! What each hook tells the agent. Hooks read the Markdown and the index as it is, and leave all slow work to a child.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use crate::document::Fact;
use crate::error::Result;
use crate::memory::briefing;
use crate::memory::briefing::Focus;
use crate::memory::load::Model;
use crate::project::Project;
use crate::reports::context::Sources;
use crate::search::find::Hit;
use crate::search::index::Freshness;
use crate::search::meaning;
use crate::search::meaning::Mode;
use crate::search::query::Query;
use crate::search::request::Request;
use crate::search::scope::{Filter, Opening, Scope};
use crate::store::live::Live;
use crate::text::excerpt;
use crate::text::mentions::names_file;
use crate::text::normalize::key;
use crate::transcript::Access;
use crate::transcript::echo::TAG;
use crate::workspace::{Settings, Workspace, changes};
use crate::{agents, upkeep};

pub const EVENTS: [&str; 5] = ["start", "prompt", "tool", "compact", "end"];
/// In bytes. It is under Claude Code's 10,000 characters and Codex's 2,500 tokens, in any script.
const CAP: usize = 7000;
const MOST_MEMORIES: usize = 3;
const MOST_PER_FILE: usize = 6;
const TOLD: &str = "told";
const CHANGED: &str = "changed";

struct Hook<'a> {
    project: &'a Project,
    settings: Settings,
    input: &'a Value,
    session: &'a str,
    /// `None` when the sidecar cannot be written, in which case only the start hook speaks.
    live: Option<Live>,
}

/// The text to inject for `event`, if any.
pub fn respond(project: &Project, event: &str, input: &Value) -> Result<Option<String>> {
    let session = input["session_id"].as_str().unwrap_or_default();
    let mut live =
        Live::open(&project.env.sidecar, project.workspace.repository(), session).ok().filter(|_| !session.is_empty());
    // A subagent has its parent's session id, and may have a worktree of its own.
    let is_subagent = input["agent_id"].as_str().is_some_and(|id| !id.is_empty());
    if let Some(live) = live.as_mut().filter(|_| !is_subagent) {
        live.work_in(&project.workspace.root);
    }
    let mut hook =
        Hook { project, settings: project.settings(project.workspace.brains.first())?, input, session, live };
    let text = match event {
        "end" => hook.live.iter_mut().map(|live| live.end()).map(|()| String::new()).collect(),
        _ if !hook.settings.injection.enabled => String::new(),
        "start" => hook.start()?,
        "prompt" => hook.prompt(),
        // The MCP server follows the session by its id, which after `/clear` only the agent can give it.
        "tool" if input["tool_name"] == "EnterWorktree" && !is_subagent => hook.own_id(),
        "tool" if input["hook_event_name"] != "BeforeTool" => hook.tool(),
        _ => String::new(),
    };
    drop(hook);
    if event != "tool" {
        let _ = upkeep::spawn(project);
    }
    let text = text.replace(&format!("</{TAG}>"), &format!("</{TAG} >"));
    Ok((!text.trim().is_empty()).then(|| {
        format!("<{TAG}>\n{}\n</{TAG}>", crate::text::printable(text[..text.floor_char_boundary(CAP)].trim()))
    }))
}

impl Hook<'_> {
    fn history(&self, searches: bool) -> Option<Scope<'_>> {
        Scope::try_open(self.project, &Opening { freshness: Freshness::AsItIs, searches, ..Opening::default() })
            .ok()
            .flatten()
    }

    /// Whether the session has not been told `text`, which it then counts as told.
    fn is_news(&mut self, text: &str) -> bool {
        self.live.as_mut().is_some_and(|live| live.mark(TOLD, &key(text)))
    }

    /// The line that gives the agent its session's id.
    fn own_id(&self) -> String {
        if self.session.is_empty() || !crate::plan::record::is_plain_id(self.session) {
            return String::new();
        }
        format!("This session's id, for brain's tools, is {}.\n", self.session)
    }

    fn start(&mut self) -> Result<String> {
        if let Some(live) =
            self.live.as_mut().filter(|_| matches!(self.input["source"].as_str(), Some("compact" | "clear")))
        {
            live.keep_only(CHANGED);
        }
        if self.live.as_mut().is_some_and(|live| !live.mark("briefed", "")) {
            return Ok(String::new());
        }
        let focus = Focus::of(self.project, None);
        let models = self.project.models_for(focus.task.as_deref());
        let scope = focus.task.as_ref().and_then(|_| self.history(false));
        let sources = Sources {
            project: self.project,
            models: &models,
            scope: scope.as_ref(),
            settings: &self.settings.injection,
            leaving_out: Some(self.session),
        };
        let context = focus
            .task
            .as_deref()
            .and_then(|task| sources.context(Some(task)).ok())
            .filter(|context| !context.sessions.is_empty());
        drop(scope);
        if models.is_empty() && context.is_none() {
            return Ok(String::new());
        }
        let mut opening = "These facts about the project were recorded in earlier sessions.\n".to_owned();
        opening += &self.own_id();
        let noted = self.project.draft(Some(self.session)).map(|draft| draft.record).unwrap_or_default();
        let noted = noted.decisions.iter().chain(&noted.discoveries).chain(&noted.gotchas).rev().take(5);
        opening
            .extend(noted.map(|fact| format!("Noted in this session, not saved yet: {}\n", excerpt(&fact.text, 120))));

        let reserved = context.as_ref().map_or(0, |context| context.text(|_| false).len().min(CAP / 3));
        let room = CAP.saturating_sub(opening.len() + reserved + 2) / models.len().max(1);
        let mut text = models.iter().fold(opening, |text, model| {
            format!("{text}\n{}", briefing::render_in_bytes(self.project, model, &focus, room.saturating_sub(1)))
        });
        let lines =
            context.map(|context| context.text(|line| !line.is_empty() && text.contains(line))).unwrap_or_default();
        let mut room = CAP.saturating_sub(text.len() + 1);
        text.extend(["\n"].into_iter().chain(
            lines.split_inclusive('\n').filter(|line| room.checked_sub(line.len()).map(|left| room = left).is_some()),
        ));
        let sessions = models
            .iter()
            .flat_map(|model| model.sessions.iter().take(20))
            .flat_map(|session| session.discoveries.iter().map(|fact| &fact.text).chain([&session.summary]));
        for told in models
            .iter()
            .flat_map(Model::live)
            .map(|(_, fact)| &fact.text)
            .chain(sessions)
            .filter(|item| text.contains(item.lines().next().unwrap_or_default()))
        {
            self.is_news(told);
        }
        Ok(text)
    }

    fn prompt(&mut self) -> String {
        let prompt = self.input["prompt"].as_str().unwrap_or_default();
        let prompt = &prompt[..prompt.floor_char_boundary(2000)].replace(['"', '“', '”'], " ");
        let terms =
            |text: &str| Query::parse(text).clauses.into_iter().map(|clause| clause.terms).collect::<HashSet<_>>();
        let asked = terms(prompt);
        if asked.len() < 2 || prompt.starts_with('/') {
            return String::new();
        }
        let models = self.project.models_for(None);
        let items: Vec<(&str, &Fact, HashSet<Vec<String>>)> =
            models.iter().flat_map(Model::live).map(|(part, fact)| (part.noun(), fact, terms(&fact.text))).collect();
        // A word that many items share is no sign of any of them.
        let telling: HashSet<&Vec<String>> = asked
            .iter()
            .filter(|term| items.iter().filter(|(.., own)| own.contains(*term)).count() <= 3 + items.len() / 20)
            .collect();
        let mut memories: Vec<(f32, String, String)> = Vec::new();
        for (noun, fact, own) in &items {
            let shared = own.iter().filter(|term| telling.contains(term)).count();
            let strength = shared as f32 / own.len().min(asked.len()).max(1) as f32;
            memories.extend(
                (shared >= 3 && strength >= 0.3 || shared >= 2 && strength >= 0.5)
                    .then(|| (1.0 + strength, fact.text.clone(), format!("{noun}: {}", fact.sentence()))),
            );
        }
        let is_live = |hit: &Hit| {
            !["decision", "pattern", "gotcha"].contains(&hit.kind)
                || items.iter().any(|(_, fact, _)| fact.text == hit.text)
        };
        let is_strong = |hit: &Hit| {
            let (coverage, meaning, is_chatter) =
                (hit.evidence.coverage, hit.evidence.meaning.unwrap_or(0.0), hit.kind == "transcript");
            meaning >= if is_chatter { 0.62 } else { 0.5 }
                || (coverage >= 0.8
                    && asked.len() >= 3 + usize::from(is_chatter)
                    && hit.evidence.meaning.is_none_or(|meaning| meaning >= 0.35))
        };
        // An endpoint is never waited for.
        let mode = self.settings.embeddings.as_ref().map(|_| Mode::Keyword);
        let filter = Filter::default();
        let hits = self
            .history(true)
            .and_then(|scope| {
                meaning::search_in(&scope, mode, &Request { limit: 8, ..Request::new(prompt, &filter) }).ok()
            })
            .unwrap_or_default();
        let is_memory = |hit: &Hit| {
            ["decision", "pattern", "gotcha", "discovery", "session", "transcript"].contains(&hit.kind)
                && hit.session.as_deref() != Some(self.session)
        };
        for hit in hits.iter().filter(|hit| is_memory(hit) && !hit.retired && is_strong(hit) && is_live(hit)) {
            let line = match (hit.kind, &hit.session) {
                ("transcript", Some(id)) => format!("said in session {id}, unconfirmed: {}", hit.text),
                (kind, _) => format!("{kind}: {}", Fact::new(&hit.text, &hit.detail).sentence()),
            };
            memories.push((
                hit.score.min(0.99),
                hit.session.clone().filter(|_| hit.kind == "transcript").unwrap_or_else(|| hit.text.clone()),
                line,
            ));
        }
        memories.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut seen = HashSet::new();
        memories.retain(|(_, identity, _)| seen.insert(identity.clone()));
        let lines: String = memories
            .iter()
            .take(MOST_MEMORIES)
            .filter(|(_, identity, _)| self.is_news(identity))
            .map(|(.., line)| format!("- {}\n", excerpt(line, 400)))
            .collect();
        if lines.is_empty() {
            lines
        } else {
            format!("Recorded in earlier sessions, and related to this request:\n{lines}")
        }
    }

    fn tool(&mut self) -> String {
        let workspace = &self.project.workspace;
        let mut text = String::new();
        let mut models = None;
        for (path, access) in
            touched(self.input["tool_name"].as_str().unwrap_or_default(), &self.input["tool_input"], workspace)
                .into_iter()
                .take(20)
        {
            let path = workspace.absolute(Path::new(&path));
            let path = dunce::canonicalize(&path).unwrap_or(path);
            let Some(live) = self.live.as_mut().filter(|_| path.starts_with(&workspace.root)) else { continue };
            let path = workspace.relative(&path);
            let (is_first, is_first_change) =
                (live.mark("touched", &path), access == Access::Changed && live.mark(CHANGED, &path));
            if (is_first || is_first_change) && !live.has("warned", &path) {
                let elsewhere = match live.others_with(CHANGED, &path) {
                    0 => changes::in_other_worktrees(workspace, &path)
                        .first()
                        .map(|tree| format!("{path} has uncommitted changes in the worktree {}.\n", tree.display())),
                    _ => Some(format!("Another running session of this repository is changing {path}.\n")),
                };
                text.extend(elsewhere.filter(|_| live.mark("warned", &path)));
            }
            if is_first {
                let about = about_file(models.get_or_insert_with(|| self.project.models_for(None)), &path);
                let lines: String = about
                    .iter()
                    .take(MOST_PER_FILE)
                    .filter(|(_, fact)| self.is_news(&fact.text))
                    .map(|(noun, fact)| format!("- {noun}: {}\n", excerpt(&fact.sentence(), 400)))
                    .collect();
                text.extend((!lines.is_empty()).then(|| format!("Recorded about {path}:\n{lines}")));
            }
        }
        text
    }
}

/// The items that name the file, gotchas first, then those of small sessions that changed it.
fn about_file(models: &[Model], path: &str) -> Vec<(&'static str, Fact)> {
    let is_focused = |session: &&crate::document::Session| {
        session.files.len() <= 8 && session.files.iter().any(|file| file.text == path)
    };
    let recorded: HashSet<&String> = models
        .iter()
        .flat_map(|model| &model.sessions)
        .filter(is_focused)
        .flat_map(|session| session.gotchas.iter().chain(&session.decisions))
        .map(|fact| &fact.text)
        .collect();
    let ranked = models.iter().flat_map(Model::live).filter_map(|(part, fact)| {
        let is_named = names_file(&fact.text, path) || names_file(&fact.detail, path);
        (is_named || recorded.contains(&fact.text)).then_some(((is_named, part), fact))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().rev().map(|((_, part), fact)| (part.noun(), fact.clone())).collect()
}

/// The files that a call of any of the three agents reads or changes.
fn touched(tool: &str, input: &Value, workspace: &Workspace) -> Vec<(String, Access)> {
    if let Some(path) = ["file_path", "notebook_path", "absolute_path"].iter().find_map(|key| input[key].as_str()) {
        return vec![(
            path.to_owned(),
            if tool.to_lowercase().contains("read") { Access::Read } else { Access::Changed },
        )];
    }
    let command = agents::input_of(input);
    let patched = agents::patched_files(&command);
    // Codex reads files through its shell.
    let read = || {
        crate::text::mentions::mentioned_paths(&command)
            .take(50)
            .filter(|word| {
                workspace.boundary().metadata(&workspace.cwd.join(word)).is_some_and(|found| found.is_file())
            })
            .map(|word| (word.to_owned(), Access::Read))
            .collect()
    };
    if patched.is_empty() && input.get("command").is_some() { read() } else { patched }
}
