//! Makes events from the messages of a chat in the editor's database.

use serde::Deserialize;
use serde_json::Value;

use super::composers::Composer;
use super::stand_ins::{Source, Turns};
use super::tools;
use crate::agents::content::{count_of, items_of, millis_in, parsed, str_of, text_of};
use crate::agents::database::Keys;
use crate::agents::editor;
use crate::agents::sink::{Outcome, Sink, TitleSource, key};
use crate::files::{repository_around, slashed};
use crate::transcript::{Body, Extent, Millis, Tokens, Usage};

/// A smaller number in a time's place counts from the start of the editor. This is in 2001.
const EARLIEST: Millis = 1_000_000_000_000;
/// Where a call's result or error keeps its text. The first that is there counts.
const RESULT_FIELDS: [&str; 5] =
    ["modelVisibleErrorMessage", "clientVisibleErrorMessage", "output", "contents", "result"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Bubble {
    pub bubble_id: Value,
    /// What the first generation calls the id.
    id: Value,
    r#type: Value,
    text: Value,
    raw_text: Value,
    created_at: Value,
    timing_info: Value,
    /// Cursor wrote it in the person's place.
    is_simulated_msg: Value,
    is_thought: Value,
    model_info: Value,
    token_count: Value,
    tool_former_data: Value,
    workspace_uris: Value,
}

impl Bubble {
    pub fn known_only_by(bubble_id: Value, r#type: Value) -> Self {
        Self { bubble_id, r#type, ..Self::default() }
    }

    /// A row may leave its id and type to the chat's list.
    pub fn listed_as(self, listed: Bubble) -> Self {
        let r#type = if self.r#type.is_null() { listed.r#type } else { self.r#type };
        Self { bubble_id: listed.bubble_id, r#type, ..self }
    }

    fn words(&self) -> &str {
        self.text.as_str().filter(|text| !text.is_empty()).unwrap_or(str_of(&self.raw_text))
    }
}

/// A time of the calendar.
pub(super) fn millis_of(time: &Value) -> Option<Millis> {
    millis_in(time).filter(|millis| *millis >= EARLIEST)
}

/// JSON that may be stored inside a string. A string that is not JSON stays as it is.
fn unwrapped(value: &Value) -> Value {
    value.as_str().and_then(|json| parsed(json.as_bytes())).unwrap_or_else(|| value.clone())
}

pub(super) struct Conversation {
    keys: Keys,
    turns: Turns,
    created: Option<Millis>,
    title: String,
    model: String,
    /// The last turn that is older than the chat, which a fork copied from its original.
    last_copied: Option<Turns>,
    /// The repository of the first file that was touched, for a chat whose workspace is not known.
    repository: Option<String>,
}

impl Conversation {
    pub fn begin(id: &str, composer: &Composer, sink: &mut Sink) -> Self {
        let created = millis_of(&composer.created_at);
        sink.set_millis(created.or(millis_of(&composer.last_updated_at)));
        Self {
            keys: Keys::new(id),
            turns: Turns::new(Source::Database, sink.by_subagent.then_some(id)),
            created,
            title: str_of(&composer.name).to_owned(),
            model: composer.model_config["modelName"].as_str().unwrap_or("unknown").to_owned(),
            last_copied: None,
            repository: None,
        }
    }

    pub fn end(self, sink: &mut Sink) {
        sink.cwd(self.repository.as_deref());
        if let Some(turn) = &self.last_copied {
            self.mark(turn, Source::ForkPoint, sink);
        }
        sink.untimed_title(TitleSource::Agent, &self.title);
    }

    /// Tells the stand-ins something of a turn, by an event that adds nothing to the chat.
    fn mark(&self, turn: &Turns, mark: Source, sink: &mut Sink) {
        if !sink.by_subagent {
            let title = Body::Title { rank: TitleSource::Summary as u8, text: self.title.clone() };
            sink.push(turn.key_of_mark(mark, &sink.session.id), title);
        }
    }

    pub fn add(&mut self, bubble: &Bubble, sink: &mut Sink) {
        let created = millis_of(&bubble.created_at);
        let timing = &bubble.timing_info;
        sink.set_millis(created.or(millis_of(&timing["clientRpcSendTime"])).or(millis_of(&timing["clientStartTime"])));
        sink.cwd(items_of(&bubble.workspace_uris).iter().find_map(editor::path_of).as_deref());
        if let Some(model) = bubble.model_info["modelName"].as_str().filter(|model| !model.is_empty()) {
            self.model = model.to_owned();
        }
        let id = bubble.bubble_id.as_str().or(bubble.id.as_str());
        let moment = created.map_or_else(|| id.unwrap_or(&sink.session.id).to_owned(), |time| time.to_string());
        let words = bubble.words();
        if bubble.r#type == 1 || bubble.r#type == "user" {
            let name = self.keys.prompt(&moment, words);
            self.turns.begin(words);
            if created.is_some() && created < self.created {
                self.last_copied = Some(self.turns.current());
            }
            if bubble.is_simulated_msg == true {
                self.mark(&self.turns, Source::Simulated, sink);
            } else {
                sink.prompt(self.turns.key_of_prompt(&name), words);
            }
            return;
        }
        let name = self.keys.message(&moment, "assistant");
        if bubble.is_thought != true {
            sink.reply(self.turns.key_of(&[&name, "text"]), words);
        }
        self.call(&name, &bubble.tool_former_data, sink);
        let counts = &bubble.token_count;
        let (input, output) = (count_of(&counts["inputTokens"]), count_of(&counts["outputTokens"]));
        // Where there is a count at all, it is that of a turn's last request, and does not say what was cached.
        let tokens = Tokens { input, output, ..Tokens::default() };
        let usage = Usage { model: self.model.clone(), tokens, extent: Extent::Part, ..Usage::default() };
        sink.counted(key(&[&name, "usage"]), usage);
    }

    fn call(&mut self, name: &str, tool: &Value, sink: &mut Sink) {
        let arguments = [&tool["params"], &tool["rawArgs"]].map(unwrapped);
        if tool["name"].is_null() && arguments.iter().all(Value::is_null) {
            return;
        }
        let id = self.turns.key_of(&[name, "call"]);
        let call = tools::call(id, str_of(&tool["name"]), &arguments);
        if sink.session.cwd.is_none() && self.repository.is_none() {
            let repository = call.files.iter().find_map(|file| repository_around(file.path.as_ref()));
            self.repository = repository.map(slashed);
        }
        let is_command = call.command().is_some();
        sink.call(id, call);

        let has_error = tool["status"] == "error" || (is_command && tool["additionalData"]["status"] == "error");
        if has_error || is_command || sink.wants_output {
            let result = unwrapped(&tool["result"]);
            let exit_code = result["exitCodeV2"].as_i64().or(result["exitCode"].as_i64());
            let outcome = Outcome::failed_if(has_error || exit_code.is_some_and(|code| code != 0));
            sink.result(id, outcome, || {
                let texts = [result_text(&result), result_text(&unwrapped(&tool["error"]))];
                texts.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
            });
        }
    }
}

/// The text of a result. One of a shape of its own, as a search has, gives every text in it.
fn result_text(result: &Value) -> String {
    match (RESULT_FIELDS.iter().find_map(|name| result[name].as_str()), result) {
        (Some(text), _) => text.to_owned(),
        (None, Value::Object(fields)) => lines_of(fields.values()),
        (None, Value::Array(items)) => lines_of(items.iter()),
        (None, other) => text_of(other),
    }
}

fn lines_of<'a>(values: impl Iterator<Item = &'a Value>) -> String {
    values.map(result_text).filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}
