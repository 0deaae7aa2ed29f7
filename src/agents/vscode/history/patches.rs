//! Replays a chat's log, in which each line changes one part of the chat's state.
//!
//! Parsed, a long chat takes many times the room of its file. So the changes are only sorted by request here, and a
//! request is put together when its turn comes.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use xxhash_rust::xxh3::Xxh3;

use crate::agents::content::value_of;
use crate::agents::rewritten::Document;

const REQUESTS: &str = "requests";
/// The parts of the state, besides the requests, that are of use. Others hold text that was never sent.
const FIELDS: [&str; 4] = ["creationDate", "customTitle", "computedTitle", "workingDirectory"];

/// The kinds of line.
const WHOLE_STATE: u8 = 0;
const SET: u8 = 1;
const APPEND: u8 = 2;
const DELETE: u8 = 3;

#[derive(Deserialize)]
struct Patch<'a> {
    kind: u8,
    /// Keys and indexes.
    #[serde(default, rename = "k")]
    path: Vec<Value>,
    #[serde(borrow, rename = "v")]
    value: Option<&'a RawValue>,
    /// What the list is cut to before it is appended to.
    #[serde(rename = "i")]
    length: Option<usize>,
    #[serde(skip)]
    line: &'a [u8],
}

#[derive(Default)]
pub struct Chat<'a> {
    /// Those of [`FIELDS`] that it has.
    pub fields: Value,
    /// Each request that it has ever had, in the order in which they were made.
    pub requests: Vec<Request<'a>>,
    pub bad_lines: u64,
    pub is_recognised: bool,
    /// The positions in `requests` of those that it has now.
    current: Vec<usize>,
    positions_by_id: HashMap<String, usize>,
}

pub struct Request<'a> {
    first_form: &'a RawValue,
    /// Their paths start within the request.
    patches: Vec<Patch<'a>>,
    /// The person went back to before it.
    pub is_undone: bool,
}

impl<'a> Chat<'a> {
    pub fn of_state(json: &'a [u8]) -> Self {
        let mut chat = Self::default();
        chat.start_from(json);
        chat
    }

    pub fn of_log(log: &'a [u8]) -> Self {
        let mut chat = Self::default();
        for line in log.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().is_empty()) {
            match serde_json::from_slice::<Patch>(line) {
                Ok(patch) => chat.take(Patch { line: line.trim_ascii(), ..patch }),
                // A last line without its ending is still being written.
                Err(_) => chat.bad_lines += u64::from(line.ends_with(b"\n")),
            }
        }
        chat
    }

    fn start_from(&mut self, state: &'a [u8]) {
        let document = Document::parse(state, REQUESTS);
        self.fields = FIELDS.iter().map(|name| (*name, document.field(name))).collect();
        self.bad_lines += u64::from(document.is_damaged);
        self.is_recognised = document.has_list;
        self.splice(0, document.records);
    }

    fn take(&mut self, mut patch: Patch<'a>) {
        let json = patch.value.map_or(&b""[..], |value| value.get().as_bytes());
        let listed = || Document::parse(json, REQUESTS).records;
        match (patch.kind, &patch.path[..]) {
            (WHOLE_STATE, _) => self.start_from(json),
            (SET | DELETE, [list]) if list == REQUESTS => self.splice(0, listed()),
            (APPEND, [list]) if list == REQUESTS => self.splice(patch.length.unwrap_or(usize::MAX), listed()),
            (SET..=DELETE, [list, index, within @ ..]) if list == REQUESTS => {
                let index = index.as_u64().map_or(usize::MAX, |index| index as usize);
                match self.current.get(index) {
                    Some(&position) => {
                        patch.path.drain(..2);
                        self.requests[position].patches.push(patch);
                    }
                    None if within.is_empty() && index == self.current.len() => self.splice(index, patch.value),
                    None => self.bad_lines += 1,
                }
            }
            (SET..=DELETE, [field, ..]) if FIELDS.iter().any(|name| field == name) => patch.apply(&mut self.fields),
            (SET..=DELETE, _) => {}
            _ => self.bad_lines += 1,
        }
    }

    /// Cuts the requests to `length`, and appends `added`. One that is cut and comes again has only changed.
    fn splice(&mut self, length: usize, added: impl IntoIterator<Item = &'a RawValue>) {
        #[derive(Deserialize)]
        struct Named {
            #[serde(rename = "requestId")]
            id: String,
        }
        for position in self.current.split_off(length.min(self.current.len())) {
            self.requests[position].is_undone = true;
        }
        for first_form in added {
            let next = self.requests.len();
            let position = match serde_json::from_str::<Named>(first_form.get()) {
                Ok(named) => *self.positions_by_id.entry(named.id).or_insert(next),
                Err(_) => next,
            };
            let request = Request { first_form, patches: Vec::new(), is_undone: false };
            match self.requests.get_mut(position) {
                Some(earlier) => *earlier = request,
                None => self.requests.push(request),
            }
            self.current.push(position);
        }
    }
}

impl Request<'_> {
    pub fn value(&self) -> Value {
        let mut request = value_of(Some(self.first_form));
        for patch in &self.patches {
            patch.apply(&mut request);
        }
        request
    }

    /// Changes whenever the request does.
    pub fn digest(&self) -> u64 {
        let mut hasher = Xxh3::with_seed(self.is_undone.into());
        hasher.update(self.first_form.get().as_bytes());
        for patch in &self.patches {
            hasher.update(patch.line);
        }
        hasher.digest()
    }
}

impl Patch<'_> {
    /// Does nothing if the path leads nowhere.
    fn apply(&self, state: &mut Value) {
        let Some(target) = self.path.iter().try_fold(state, step_into) else { return };
        match (self.kind, value_of(self.value)) {
            (APPEND, added) => {
                let mut list = if let Value::Array(list) = target.take() { list } else { Vec::new() };
                list.truncate(self.length.unwrap_or(usize::MAX));
                if let Value::Array(added) = added {
                    list.extend(added);
                }
                *target = list.into();
            }
            (SET, value) => *target = value,
            _ => *target = Value::Null,
        }
    }
}

/// Makes room for a key that is new, and for an index just past the end.
fn step_into<'v>(value: &'v mut Value, step: &Value) -> Option<&'v mut Value> {
    match (value, step) {
        (object @ (Value::Object(_) | Value::Null), Value::String(name)) => Some(&mut object[name]),
        (Value::Array(list), index) => {
            let index = usize::try_from(index.as_u64()?).ok()?;
            if index == list.len() {
                list.push(Value::Null);
            }
            list.get_mut(index)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_kind_of_line_is_replayed() {
        let log = r#"{"kind":0,"v":{"customTitle":"Old","requests":[{"requestId":"a","response":[1,2],"vote":1}]}}
            {"kind":2,"k":["requests",0,"response"],"i":1,"v":[3]}
            {"kind":1,"k":["requests",0,"result","usage"],"v":5}
            {"kind":3,"k":["requests",0,"vote"]}
            {"kind":2,"k":["requests"],"v":[{"requestId":"b"},{"requestId":"c"}]}
            {"kind":2,"k":["requests"],"i":1,"v":[{"requestId":"b","response":[]}]}
            {"kind":1,"k":["requests",9,"result"],"v":{}}
            {"kind":1,"k":["customTitle"],"v":"New"}
            {"kind":1,"k":["customTitle"],"v":"Half wr"#;
        let chat = Chat::of_log(log.as_bytes());
        let requests: Vec<Value> = chat.requests.iter().map(|it| json!([it.value(), it.is_undone])).collect();
        let expected = [
            json!([{"requestId": "a", "response": [1, 3], "vote": null, "result": {"usage": 5}}, false]),
            json!([{"requestId": "b", "response": []}, false]),
            json!([{"requestId": "c"}, true]),
        ];
        assert_eq!(requests, expected);
        assert_eq!(chat.fields["customTitle"], "New");
        assert_eq!(chat.bad_lines, 1);
    }
}
