//! Plans and answers as messages. Agents pass them through tools, but they are part of the conversation.
//!
//! They are archived as plain prompts and replies in the forms below, so that they are shown, searched and synced
//! like any other. Those forms are stored, and must stay readable.

const ASKED: &str = "> Asked: ";
const MEANING: &str = "\n> Meaning: ";
const PLAN: &str = "Proposed plan:\n\n";
/// The prompt that stands for a click on "approve".
pub const APPROVAL: &str = "Implement the plan.";
/// How agents word the prompt that starts on an approved plan. Some add the plan itself.
const APPROVALS: [&str; 3] = ["implement the plan", "implement the following plan:", "please implement this plan:"];
/// Around a plan that an agent writes within a reply.
const PLAN_TAGS: [&str; 2] = ["<proposed_plan>", "</proposed_plan>"];

/// What the person said to one of the agent's questions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answer<'a> {
    pub question: &'a str,
    pub words: &'a str,
    /// How the agent described the option that was picked. Empty if the person typed their own.
    pub meaning: &'a str,
}

impl<'a> Answer<'a> {
    pub fn as_prompt(&self) -> String {
        let on_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut prompt = format!("{ASKED}{}\n\n{}", on_one_line(self.question), self.words.trim());
        if !self.meaning.is_empty() {
            prompt.extend([MEANING, &on_one_line(self.meaning)]);
        }
        prompt
    }

    pub fn in_prompt(prompt: &'a str) -> Option<Self> {
        let (question, rest) = prompt.strip_prefix(ASKED)?.split_once("\n\n")?;
        let (words, meaning) = rest.rsplit_once(MEANING).unwrap_or((rest, ""));
        Some(Self { question, words, meaning })
    }
}

pub fn plan_as_reply(plan: &str) -> String {
    format!("{PLAN}{}", plan.trim())
}

/// The plan that a reply proposes.
pub fn plan_in_reply(reply: &str) -> Option<&str> {
    let [opening, closing] = PLAN_TAGS;
    let tagged = || reply.split_once(opening)?.1.split(closing).next();
    reply.strip_prefix(PLAN).or_else(tagged).map(str::trim)
}

/// Follows a conversation, to tell which plan a prompt approves.
#[derive(Debug, Default)]
pub struct Plans {
    proposed: Option<String>,
}

impl Plans {
    /// Takes the next reply, and returns whether it proposes a plan.
    pub fn propose(&mut self, reply: &str) -> bool {
        let Some(plan) = plan_in_reply(reply) else { return false };
        self.proposed = Some(plan.to_owned());
        true
    }

    /// The plan that `prompt` approves: the one that it holds, else the last that was proposed.
    pub fn approved_by(&mut self, prompt: &str) -> Option<String> {
        let opens = |words: &&&str| prompt.get(..words.len()).is_some_and(|start| start.eq_ignore_ascii_case(words));
        let opening = APPROVALS.iter().find(opens)?;
        let proposed = self.proposed.take();
        if opening.ends_with(':') { Some(prompt[opening.len()..].trim().to_owned()) } else { proposed }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_read_back_from_its_prompt() {
        for meaning in ["", "One table"] {
            let answer = Answer { question: "Which broker?", words: "Postgres\n\nIt is there", meaning };
            assert_eq!(Answer::in_prompt(&answer.as_prompt()), Some(answer));
        }
        assert_eq!(Answer::in_prompt("> Which broker?\n\nPostgres"), None);
    }

    #[test]
    fn only_the_last_plan_is_approved_and_only_once() {
        let mut plans = Plans::default();
        plans.propose(&plan_as_reply("# Use Redis"));
        assert_eq!(plans.approved_by("No, think again"), None);
        plans.propose("Here:\n<proposed_plan>\n# Use Postgres\n</proposed_plan>");
        assert_eq!(plans.approved_by(APPROVAL).as_deref(), Some("# Use Postgres"));
        assert_eq!(plans.approved_by(APPROVAL), None);
        assert_eq!(plans.approved_by("Implement the following plan:\n\n# Shard").as_deref(), Some("# Shard"));
    }
}
