//! What passes between Claude Code and the person through tools: questions, plans and refusals.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agents::content::{items_of, text_of};
use crate::agents::sink::Sink;

/// In the result of a refused call, the person's own words follow one of these.
const OBJECTION_LEADS: [&str; 2] = ["the following reason for the rejection:", "the user said:"];
/// Claude Code may add a paragraph of its own after them.
const OWN_NOTE: &str = "\n\nNote: The user";

/// A call that waits for the person.
#[derive(Serialize, Deserialize)]
pub struct Awaited {
    pub call_id: String,
    subject: Subject,
}

#[derive(Serialize, Deserialize)]
enum Subject {
    Questions(Vec<Value>),
    Plan,
}

impl Awaited {
    /// `None` for a call that asks nothing of the person. A plan is passed on at once, as it may never be approved.
    pub fn of_call(call_id: &str, tool: &str, arguments: &Value, sink: &mut Sink) -> Option<Self> {
        let subject = match tool {
            "AskUserQuestion" => Subject::Questions(items_of(&arguments["questions"]).to_vec()),
            "ExitPlanMode" | "exit_plan_mode" => {
                sink.plan(call_id, arguments["plan"].as_str().unwrap_or_default());
                Subject::Plan
            }
            _ => return None,
        };
        Some(Self { call_id: call_id.to_owned(), subject })
    }

    /// Takes a result that is no failure: the `text` that the model got, and the `details` beside it.
    pub fn settle(self, text: &str, details: &Value, sink: &mut Sink) {
        match &self.subject {
            Subject::Questions(questions) => {
                for question in questions {
                    let asked = question["question"].as_str().unwrap_or_default();
                    let words = Some(text_of(&details["answers"][asked])).filter(|words| !words.is_empty());
                    sink.answer(&self.call_id, question, words.as_deref().unwrap_or(answer_in(text, asked)));
                }
            }
            Subject::Plan => {
                // The call may have named only a file, or the person may have edited the plan.
                sink.plan(&self.call_id, details["plan"].as_str().unwrap_or_default());
                sink.approval(&self.call_id);
            }
        }
    }
}

/// Where there are no details, the text has `"question"="answer"` for each question.
fn answer_in<'a>(text: &'a str, question: &str) -> &'a str {
    let Some((_, rest)) = text.split_once(&format!("\"{question}\"=\"")) else { return "" };
    let end = ["\", \"", "\". "].iter().filter_map(|ending| rest.find(ending)).min();
    rest[..end.unwrap_or(rest.len())].trim_end_matches('"')
}

/// What the person typed, if `result` is that of a call which they refused.
pub fn objection_in(result: &str) -> Option<&str> {
    let refusal = result.strip_prefix("The user doesn't want to")?;
    let (_, words) = OBJECTION_LEADS.iter().find_map(|lead| refusal.split_once(lead))?;
    words.split(OWN_NOTE).next()
}
