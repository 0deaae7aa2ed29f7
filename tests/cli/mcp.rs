//! The MCP server, driven by the official SDK's client.

use std::sync::{Arc, Mutex};

use rmcp::model::{
    CallToolRequestParams, ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationCapability,
    GetPromptRequestParams, Implementation, ProtocolVersion, ReadResourceRequestParams,
};
use rmcp::service::{RequestContext, RunningService};
use rmcp::transport::TokioChildProcess;
use rmcp::{ClientHandler, ClientLifecycleMode, ClientServiceExt, ErrorData, RoleClient};
use serde_json::{Value, json};

use crate::sandbox::{BRAIN, PROGRAM, Sandbox, column};
use crate::transcripts::Claude;

/// Someone at a client, who gives the next of `answers` to each form.
#[derive(Clone, Default)]
struct Person {
    client: ClientConfig,
    answers: Vec<ElicitationAction>,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Person {
    fn with_forms(client: &str, version: &str, answers: &[ElicitationAction]) -> Self {
        let mut person = Self { answers: answers.to_vec(), ..Self::default() };
        person.client.client_info = Implementation::new(client, version);
        person.client.capabilities.elicitation = Some(ElicitationCapability::new());
        person
    }

    fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

impl ClientHandler for Person {
    fn get_info(&self) -> ClientConfig {
        self.client.clone()
    }

    async fn create_elicitation(
        &self,
        form: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let mut asked = self.asked.lock().unwrap();
        let answer = self.answers.get(asked.len()).cloned();
        asked.push(json!(form)["message"].as_str().unwrap().to_owned());
        answer.map(ElicitResult::new).ok_or_else(|| ErrorData::internal_error("Nobody is there", None))
    }
}

pub struct Client {
    service: RunningService<RoleClient, Person>,
    runtime: tokio::runtime::Runtime,
}

impl Client {
    pub fn start(shop: &Sandbox) -> Self {
        Self::start_for(shop, Person::default(), ClientLifecycleMode::Initialize)
    }

    fn start_for(shop: &Sandbox, person: Person, lifecycle: ClientLifecycleMode) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let command = tokio::process::Command::from(shop.command(PROGRAM, &["mcp"]));
        let connect = async { person.serve_with_lifecycle(TokioChildProcess::new(command).unwrap(), lifecycle).await };
        Self { service: runtime.block_on(connect).unwrap(), runtime }
    }

    /// The text of a prompt that the server lists.
    pub fn prompt(&self, name: &str) -> String {
        let listed = self.runtime.block_on(self.service.list_all_prompts()).unwrap();
        assert!(listed.iter().any(|prompt| prompt.name == name));
        let prompt = self.runtime.block_on(self.service.get_prompt(GetPromptRequestParams::new(name))).unwrap();
        json!(prompt.messages)[0]["content"]["text"].as_str().unwrap().to_owned()
    }

    pub fn confirm(&self, preview: &Value) -> Result<String, String> {
        self.try_call("confirm_save", json!({"preview_id": preview["preview_id"]}))
    }

    #[track_caller]
    fn save(&self, arguments: Value) {
        self.confirm(&self.call("preview_save", arguments)).unwrap();
    }

    pub fn try_call(&self, tool: &'static str, arguments: Value) -> Result<String, String> {
        let request = CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.runtime.block_on(self.service.call_tool(request)).unwrap();
        let text = json!(result.content)[0]["text"].as_str().unwrap().to_owned();
        assert!(text.len() <= 24_000);
        if result.is_error == Some(true) { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&self, tool: &'static str, arguments: Value) -> Value {
        serde_json::from_str(&self.try_call(tool, arguments).unwrap()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.runtime.block_on(self.service.close());
    }
}

#[test]
fn a_whole_session_from_context_to_a_confirmed_save() {
    let shop = Sandbox::new();
    shop.git(&["checkout", "-q", "-b", "PAY-7-tax"]);
    shop.save(
        "summary: Began on tax\ndecisions: [Use Redis for sessions]\nfiles: [src/tax.rs]\nended: 2026-01-01T10:00:00Z",
    );
    Claude::start(&shop, "earlier", "2026-01-02T10:00:00Z")
        .user("Why is the invoice a cent short?")
        .reply("Rounding happens per line.");
    let client = Client::start(&shop);

    assert!(client.try_call("get_briefing", json!({})).unwrap().contains("Use Redis"));
    let history = client.call("get_session_history", json!({"task_id": "PAY-7"}));
    assert_eq!(column(&history["sessions"][0]["decisions"], "text"), ["Use Redis for sessions"]);
    assert_eq!(client.call("search_sessions", json!({"query": "invoice rounding"}))["hits"][0]["session"], "earlier");
    assert_eq!(client.call("search_sessions", json!({"query": "invoice", "task_id": "PAY-7"}))["hits"], json!([]));
    assert_eq!(client.call("get_related_sessions", json!({"query": "invoice"}))["hits"][0]["unconfirmed"], true);
    assert!(
        client.call("recall", json!({"session_id": "earlier", "query": "rounding"})).to_string().contains("per line")
    );
    assert!(client.call("why", json!({"subject": "src/tax.rs"})).to_string().contains("Began on tax"));

    let before = shop.read(BRAIN);
    client.call("log_decision", json!({"decision": "Do not use Redis for sessions", "rationale": "One less server"}));
    client.call("log_file_reference", json!({"file_path": shop.dir.join("src/session.rs"), "action": "modified"}));
    client.call("log_finding", json!({"text": "Invoice is a cent short", "kind": "issue_resolved"}));
    let first = client.call("preview_save", json!({"summary": "Moved sessions"}));
    assert_eq!(column(&first["questions"], "kind"), ["contradiction"]);
    let answers = json!([{"question": first["questions"][0]["id"], "answer": "retire"}]);
    let second = client.call("preview_save", json!({"summary": "Moved sessions", "answers": answers}));
    assert!(
        client
            .try_call("confirm_save", json!({"preview_id": first["preview_id"]}))
            .unwrap_err()
            .contains("preview_save again")
    );
    assert_eq!(shop.read(BRAIN), before);

    assert_eq!(client.call("confirm_save", json!({"preview_id": second["preview_id"]}))["status"], "saved");
    assert_eq!(shop.texts("decisions"), ["Do not use Redis for sessions"]);
    let session = &shop.load()["sessions"][0];
    assert_eq!(
        (&session["files"][0]["path"], &session["issues"][0]["status"]),
        (&json!("src/session.rs"), &json!("resolved"))
    );
    assert!(client.try_call("preview_save", json!({})).unwrap_err().contains("nothing to save"));

    let resources = client.runtime.block_on(client.service.list_all_resources()).unwrap();
    let resource =
        client.runtime.block_on(client.service.read_resource(ReadResourceRequestParams::new(&resources[0].uri)));
    assert_eq!(json!(resource.unwrap().contents)[0]["text"], shop.read(BRAIN));
}

#[test]
fn a_preview_is_void_once_the_brain_has_changed() {
    let shop = Sandbox::new();
    shop.save_days(1..=1);
    let client = Client::start(&shop);
    client.call("log_finding", json!({"text": "Kept in the draft"}));
    let preview = client.call("preview_save", json!({"summary": "Late"}));
    shop.save_days(2..=2);
    assert!(
        client
            .try_call("confirm_save", json!({"preview_id": preview["preview_id"]}))
            .unwrap_err()
            .contains("has changed")
    );
    assert_eq!(shop.texts("sessions"), ["Work 2", "Work 1"]);
    assert!(client.call("preview_save", json!({}))["diff"].as_str().unwrap().contains("Kept in the draft"));
}

#[test]
fn parallel_servers_keep_separate_drafts_and_no_secret() {
    let shop = Sandbox::new();
    let (one, two) = (Client::start(&shop), Client::start(&shop));
    let key = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    one.call("log_decision", json!({"decision": format!("Deploy with {key}")}));
    two.call("log_decision", json!({"decision": "Second thought"}));
    let preview = one.call("preview_save", json!({"summary": format!("Used {key}")})).to_string();
    assert!(preview.contains("Deploy with") && !preview.contains("Second thought") && !preview.contains(&key));
    assert!(shop.files_holding(&key).is_empty());
}

#[test]
fn a_note_goes_to_the_session_that_codex_names_with_the_call() {
    let shop = Sandbox::new();
    let client = Client::start(&shop);
    let mut request = CallToolRequestParams::new("log_decision")
        .with_arguments(json!({"decision": "Fire twice"}).as_object().unwrap().clone());
    request.meta = serde_json::from_value(json!({"x-codex-turn-metadata": {"session_id": "thread-1"}})).unwrap();
    client.runtime.block_on(client.service.call_tool(request)).unwrap();
    shop.brain(&["note", "--session", "thread-1"]).says("Fire twice");
}

#[test]
fn hints_are_accurate_and_errors_say_what_to_do() {
    let shop = Sandbox::new();
    let client = Client::start(&shop);
    let tools = json!(client.runtime.block_on(client.service.list_all_tools()).unwrap());
    let writers = tools.as_array().unwrap().iter().filter(|tool| tool["annotations"]["readOnlyHint"] == false);
    assert_eq!(
        column(&writers.cloned().collect(), "name"),
        ["log_decision", "log_file_reference", "log_finding", "confirm_save"]
    );
    let error = |tool, arguments| client.try_call(tool, arguments).unwrap_err();
    assert!(error("search_sessions", json!({})).contains("`query` is missing"));
    assert!(error("search_sessions", json!({"querry": "x"})).contains("did you mean `query`"));
    assert!(error("log_finding", json!({"text": "x", "kind": "gotchas"})).contains("gotcha"));
    assert!(error("get_briefing", json!({})).contains("brain save"));
    let long: Vec<String> = (0..3000).map(|n| format!("Finding number {n} about the parser")).collect();
    assert_eq!(client.call("preview_save", json!({"summary": "Big", "discoveries": long}))["status"], "preview");
}

#[test]
fn the_argument_brain_is_only_ever_a_name() {
    let shop = Sandbox::new();
    shop.save("summary: First");
    shop.write(".agents/project-brain/team/api.md", shop.read(BRAIN).replace("First", "About the API"));
    let private = "# Diary\n\nThe wombat bites.\n";
    for path in ["../diary.md", "NOTES.md", ".git/notes.md"] {
        shop.write(path, private);
    }
    let client = Client::start(&shop);
    let absolute = shop.root.join("diary.md");
    for path in
        [absolute.to_str().unwrap(), "../diary.md", "../new.md", "NOTES.md", "NOTES.md.md", ".git/notes.md", ".."]
    {
        assert!(!client.try_call("get_briefing", json!({"brain": path})).unwrap_err().contains("wombat"));
        client.try_call("preview_save", json!({"summary": "Hello", "brain": path})).unwrap_err();
    }
    for name in ["api", "API", "api.md", "team/api"] {
        assert!(client.try_call("get_briefing", json!({"brain": name})).unwrap().contains("About the API"));
    }
    client.save(json!({"summary": "Hello", "brain": "shop"}));
    assert!(shop.read(BRAIN).contains("Hello"));
}

#[test]
fn a_first_brain_named_like_a_file_is_made_in_the_usual_folder() {
    let shop = Sandbox::new();
    shop.write("NOTES.md", "Mine");
    Client::start(&shop).save(json!({"summary": "Hello", "brain": "NOTES.md"}));
    assert_eq!(shop.read("NOTES.md"), "Mine");
    assert!(shop.read(".agents/project-brain/notes.md").contains("Hello"));
}

#[test]
#[cfg(target_os = "linux")]
fn no_tool_or_resource_follows_a_link_outside() {
    let shop = Sandbox::new();
    shop.write("../notes/shop.md", "# Diary\n\nThe wombat bites.\n");
    let client = Client::start(&shop);
    for (link, target) in [(BRAIN, "notes/shop.md"), (".agents/project-brain", "notes")] {
        shop.link(link, shop.root.join(target));
        assert!(client.try_call("get_briefing", json!({})).unwrap_err().contains("leads outside"));
        assert!(client.try_call("preview_save", json!({"summary": "Hello"})).unwrap_err().contains("leads outside"));
        assert_eq!(client.call("search_sessions", json!({"query": "wombat"}))["hits"], json!([]));
        let resource = ReadResourceRequestParams::new("brain://project/shop");
        client.runtime.block_on(client.service.read_resource(resource)).unwrap_err();
    }
}

/// A repository whose agent has the session `one`, and a worktree of it on the branch `feature`.
fn shop_and_worktree() -> (Sandbox, Sandbox) {
    let mut shop = Sandbox::new();
    shop.save_days(1..=1);
    shop.commit("Start");
    shop.git(&["worktree", "add", "-q", "-b", "feature", "../feature"]);
    shop.variables.push(("CLAUDE_CODE_SESSION_ID", "one".into()));
    let worktree = shop.at("feature");
    (shop, worktree)
}

fn after_tool(place: &Sandbox, session: &str, tool: &str) -> Option<String> {
    place.hook("tool", "PostToolUse", session, json!({"tool_name": tool, "tool_input": {}}))
}

#[test]
fn the_tools_follow_the_session_into_a_worktree_and_out_again() {
    let (shop, worktree) = shop_and_worktree();
    let client = Client::start(&shop);
    after_tool(&worktree, "one", "EnterWorktree");
    worktree.hook("start", "SessionStart", "one", json!({"source": "compact"}));
    for place in [&shop, &worktree] {
        client.call("log_file_reference", json!({"file_path": place.dir.join("src/tax.rs"), "action": "modified"}));
    }
    let preview = client.call("preview_save", json!({"summary": "On the branch"}));
    assert_eq!((&preview["worktree"], &preview["branch"]), (&json!(worktree.dir), &json!("feature")));
    client.confirm(&preview).unwrap();
    assert_eq!(worktree.texts("sessions"), ["On the branch", "Work 1"]);
    assert_eq!(column(&worktree.load()["sessions"][0]["files"], "path"), ["src/tax.rs"]);
    assert!(client.try_call("get_briefing", json!({})).unwrap().contains("On the branch"));

    after_tool(&shop, "one", "ExitWorktree");
    client.save(json!({"summary": "Back on main"}));
    assert_eq!(shop.texts("sessions"), ["Back on main", "Work 1"]);
    let logs = shop.root.join("sidecar/state/live-v1");
    assert!(!shop.files_holding("feature").iter().any(|path| path.starts_with(&logs)));
}

#[test]
fn a_subagent_another_session_or_another_repository_does_not_move_the_server() {
    let (shop, worktree) = shop_and_worktree();
    let client = Client::start(&shop);
    let other = shop.at("other");
    other.git(&["init", "-q"]);
    after_tool(&shop, "one", "Read");
    worktree.hook("tool", "PostToolUse", "one", json!({"tool_name": "Read", "agent_id": "helper"}));
    after_tool(&worktree, "two", "EnterWorktree");
    after_tool(&other, "one", "Read");
    client.save(json!({"summary": "Still on main"}));
    assert_eq!(shop.texts("sessions")[0], "Still on main");
}

#[test]
fn a_session_with_a_new_id_is_told_it_and_followed_by_it() {
    let (shop, worktree) = shop_and_worktree();
    let client = Client::start(&shop);
    assert!(after_tool(&worktree, "cleared", "EnterWorktree").unwrap().contains("is cleared."));
    client.save(json!({"summary": "On the branch", "session_id": "cleared"}));
    assert_eq!(worktree.texts("sessions")[0], "On the branch");

    // A tool that only reads goes by the id for that call alone.
    assert!(!client.try_call("get_briefing", json!({"session_id": "one"})).unwrap().contains("On the branch"));
    assert!(client.try_call("get_briefing", json!({})).unwrap().contains("On the branch"));
}

#[test]
fn a_preview_is_not_confirmed_into_another_worktree_or_branch() {
    let (shop, worktree) = shop_and_worktree();
    let client = Client::start(&shop);
    let preview = client.call("preview_save", json!({"summary": "Somewhere"}));
    shop.git(&["checkout", "-q", "-b", "side"]);
    assert!(client.confirm(&preview).unwrap_err().contains("branch side"));
    let preview = client.call("preview_save", json!({"summary": "Somewhere"}));
    after_tool(&worktree, "one", "mcp__brain__preview_save");
    assert!(client.confirm(&preview).unwrap_err().contains("branch feature"));
    assert!(shop.texts("sessions") == ["Work 1"] && worktree.texts("sessions") == ["Work 1"]);
}

#[test]
fn once_the_worktree_is_removed_the_tools_work_in_the_main_one() {
    for starts_in_worktree in [false, true] {
        let (shop, worktree) = shop_and_worktree();
        let client = Client::start(if starts_in_worktree { &worktree } else { &shop });
        after_tool(&worktree, "one", "EnterWorktree");
        let preview = client.call("preview_save", json!({"summary": "Too late"}));
        // Git still lists the worktree, though another repository has its folder.
        std::fs::remove_dir_all(&worktree.dir).unwrap();
        shop.git(&["init", "-q", "../feature"]);
        assert!(client.confirm(&preview).unwrap_err().contains("preview_save again"));
        client.save(json!({"summary": "On main"}));
        assert_eq!(shop.texts("sessions"), ["On main", "Work 1"]);
        assert_eq!(worktree.list("."), [".git"]);
    }
}

#[test]
fn a_client_with_forms_asks_once_for_each_save_and_only_a_yes_writes() {
    use ElicitationAction::{Accept, Cancel, Decline};
    let newest = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
    for lifecycle in [ClientLifecycleMode::Initialize, newest] {
        let shop = Sandbox::new();
        shop.save_days(1..=1);
        let before = shop.read(BRAIN);
        let person = Person::with_forms("editor", "1.0.0", &[Decline, Cancel, Accept]);
        let client = Client::start_for(&shop, person.clone(), lifecycle);
        client.call("log_finding", json!({"text": "Kept in the draft"}));
        for refusal in ["declined", "no answer"] {
            let preview = client.call("preview_save", json!({"summary": "Asked"}));
            assert!(client.confirm(&preview).unwrap_err().contains(refusal));
            assert_eq!(shop.read(BRAIN), before);
        }
        client.confirm(&json!({"preview_id": "unknown"})).unwrap_err();
        client.save(json!({"summary": "Asked"}));
        assert!(shop.read(BRAIN).contains("Kept in the draft"));
        assert_eq!(person.asked().len(), 3);
        assert!(person.asked()[2].contains("Kept in the draft") && person.asked()[2].contains("branch main"));
    }
}

#[test]
fn claude_code_is_told_to_ask_and_gets_a_form_only_if_it_is_too_old_to() {
    let shop = Sandbox::new();
    let tools = Client::start(&shop);
    let tools = json!(tools.runtime.block_on(tools.service.list_all_tools()).unwrap());
    let is_marked = |tool: &&Value| tool["_meta"]["anthropic/requiresUserInteraction"] == true;
    assert_eq!(
        column(&tools.as_array().unwrap().iter().filter(is_marked).cloned().collect(), "name"),
        ["confirm_save"]
    );
    for (version, forms) in [("2.1.198", 1), ("2.1.199", 0), ("3.0.0", 0)] {
        let person = Person::with_forms("claude-code", version, &[ElicitationAction::Accept]);
        Client::start_for(&shop, person.clone(), ClientLifecycleMode::Initialize).save(json!({"summary": version}));
        assert_eq!(person.asked().len(), forms, "{version}");
    }
}

#[test]
fn a_form_that_fails_writes_nothing() {
    let shop = Sandbox::new();
    let client = Client::start_for(&shop, Person::with_forms("editor", "1.0.0", &[]), ClientLifecycleMode::Initialize);
    let preview = client.call("preview_save", json!({"summary": "Unasked"}));
    assert!(client.confirm(&preview).unwrap_err().contains("nothing was written"));
    assert!(!shop.dir.join(BRAIN).exists());
}

#[test]
fn a_draft_that_cannot_be_emptied_is_a_warning_as_on_the_command_line() {
    let mut shop = Sandbox::new();
    shop.variables.push(("CLAUDE_CODE_SESSION_ID", "one".into()));
    let client = Client::start(&shop);
    client.call("log_finding", json!({"text": "Kilns crack", "kind": "gotcha"}));
    let preview = client.call("preview_save", json!({"summary": "Over MCP"}));
    assert_eq!(column(&shop.json(&["review", "one", "--dry-run"])["sessions"], "id"), ["one"]);
    // With a folder in the place of their lock, drafts can be read but not changed.
    let lock = shop.root.join("sidecar/state/drafts.lock");
    std::fs::remove_file(&lock).unwrap();
    std::fs::create_dir(&lock).unwrap();

    let saved = client.call("confirm_save", json!({"preview_id": preview["preview_id"]}));
    assert_eq!(saved["status"], "saved");
    assert!(saved["warnings"][0].as_str().unwrap().starts_with("The session is saved, but its draft stays"));
    assert_eq!(shop.texts("gotchas"), ["Kilns crack"]);

    assert_eq!(shop.save("summary: On the command line")["warnings"], saved["warnings"]);
    shop.brain(&["review", "one", "--yes"]).exits(0).says("its draft stays");
}

#[test]
fn a_record_is_read_as_generously_as_from_a_file() {
    let shop = Sandbox::new();
    shop.save("summary: First\nstate: {blockers: No keys}\nnext_steps: [Get keys]");
    Client::start(&shop).save(json!({
        "Summary": "Second",
        "decisions": "Use Redis",
        "gotchas": ["Kilns crack", {"text": "Glaze runs", "pinned": "yes"}],
        "discoveries": [{"text": "Clay shrinks"}],
        "next-steps": [],
        "state": {"blockers": "", "in_progress": ["Tax", "Invoices"]},
        "task_id": "PAY-7",
        "title": null,
    }));
    assert_eq!(shop.texts("decisions"), ["Use Redis"]);
    assert_eq!(shop.texts("gotchas"), ["Kilns crack", "Glaze runs"]);
    assert!(shop.texts("next_steps").is_empty());
    let loaded = shop.load().to_string();
    assert!(["Tax; Invoices", "Clay shrinks", "PAY-7"].iter().all(|text| loaded.contains(text)));
    assert!(!shop.load()["state"].to_string().contains("No keys"));
}

#[test]
fn a_tidy_is_written_only_if_the_person_accepts_its_form() {
    let shop = Sandbox::new();
    shop.save("summary: Began\npatterns: Use Redis");
    let person = Person::with_forms("editor", "1.0", &[ElicitationAction::Decline, ElicitationAction::Accept]);
    let client = Client::start_for(&shop, person.clone(), ClientLifecycleMode::Initialize);
    let preview = client.call("preview_tidy", json!({"actions": [{"action": "retire", "item": "Redis"}]}));
    assert!(client.confirm(&preview).unwrap_err().contains("declined"));
    assert_eq!(shop.texts("patterns"), ["Use Redis"]);
    client.confirm(&preview).unwrap();
    assert_eq!(shop.texts("retired"), ["Use Redis"]);
    assert!(person.asked()[1].starts_with("Tidy the brain in") && person.asked()[1].contains("-- Use Redis"));
}
