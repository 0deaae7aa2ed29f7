//! What the person wanted of a session, in their own words.

use super::within_length;
use crate::text::capitalised;
use crate::text::word_list::is_listed;
use crate::transcript::dialogue::{Act, Dialogue};
use crate::transcript::exchange::Answer;
use crate::transcript::prose::{self, as_sentence, stands_alone, without_openings};

/// A prompt says what is wanted within this many sentences.
const OPENING_SENTENCES: usize = 4;
/// A longer session has moved on from the question that opened it.
const MOST_PROMPTS_ON_A_QUESTION: usize = 3;
/// With fewer words, a task names nothing.
const FEWEST_WORDS_OF_TASK: usize = 3;
const FEWEST_WORDS_OF_REMARK: usize = 6;
/// In bytes, for scripts without spaces.
const SHORTEST_FOREIGN_REMARK: usize = 24;

const COURTESIES: [&str; 30] = [
    "hey claude",
    "hey",
    "hi",
    "hello",
    "ok",
    "okay",
    "so",
    "now",
    "yes",
    "great",
    "and",
    "also",
    "please",
    "pls",
    "just",
    "can you",
    "could you",
    "would you",
    "can we",
    "could we",
    "help me to",
    "help me",
    "help to",
    "let's",
    "lets",
    "i want you to",
    "i'd like you to",
    "i want to",
    "i'd like to",
    "we need to",
];
/// The verbs that a request starts with.
const TASKS: &str = "add address adjust analyse analyze audit build bump change check clean compare configure convert \
    create debug delete deploy describe design disable document drop enable explain extend extract find finish fix \
    generate implement improve install integrate investigate list look make merge migrate move optimise optimize plan \
    port rebase reduce refactor release remove rename replace research resolve restore revert review rewrite run \
    search set simplify speed split summarise summarize support switch take test translate uninstall update upgrade use \
    verify write";

pub enum Request {
    /// It starts with a verb in lower case.
    Task(String),
    /// A question, a complaint, or a request in another language.
    Remark(String),
}

impl Request {
    /// The task that the first prompt sets, else the question that it asks, if either names its subject.
    pub fn of(dialogue: &Dialogue) -> Option<Self> {
        let prompt = prompts(dialogue).next()?;
        let readable = |sentence| without_folders(&prose::undecorated(sentence));
        let sentences: Vec<String> = prose::sentences(&prompt).take(OPENING_SENTENCES).map(readable).collect();
        let mut asked = sentences.iter().filter_map(|own| within_length(without_openings(own, &COURTESIES)));
        let is_short = prompts(dialogue).count() <= MOST_PROMPTS_ON_A_QUESTION;
        let mut whole = sentences.iter().filter(|own| is_short && within_length(own) == Some(own));
        asked.find_map(task).or_else(|| whole.find_map(|own| remark(own)))
    }

    pub fn sentence(&self) -> String {
        match self {
            Request::Task(task) => as_sentence(&format!("Asked to {task}")),
            Request::Remark(question) if question.ends_with(['?', '？']) => format!("Asked: \"{question}\""),
            Request::Remark(remark) => format!("Started from \"{remark}\"."),
        }
    }

    /// `None` for a remark, which may say anything.
    pub fn title(&self) -> Option<String> {
        if let Request::Task(task) = self { Some(capitalised(task)) } else { None }
    }
}

/// What the person typed, without shell commands. A slash command stands as its last word, which is often a verb.
pub fn prompts(dialogue: &Dialogue) -> impl Iterator<Item = String> {
    dialogue.steps.iter().filter_map(|step| {
        let Act::Prompt(prompt) = &step.act else { return None };
        if prompt.starts_with('!') || Answer::in_prompt(prompt).is_some() {
            return None;
        }
        let Some((command, words)) = prompt.strip_prefix('/').and_then(|rest| rest.split_once(' ')) else {
            return Some(prompt.clone());
        };
        let verb = command.rsplit([':', '-']).next().filter(|verb| is_listed(verb, TASKS) && words.starts_with("http"));
        Some(verb.map_or_else(|| words.to_owned(), |verb| format!("{verb} {words}")))
    })
}

/// A whole path of the person's machine becomes its last part.
fn without_folders(sentence: &str) -> String {
    let shortened = |word: &'_ str| match word.trim_start_matches('@') {
        path if path.starts_with(['/', '~']) => {
            path.trim_end_matches('/').rsplit('/').next().unwrap_or(path).to_owned()
        }
        other => other.to_owned(),
    };
    sentence.split(' ').map(shortened).collect::<Vec<_>>().join(" ")
}

fn task(asked: &str) -> Option<Request> {
    let (verb, rest) = asked.split_once(' ')?;
    let verb = verb.to_lowercase();
    // What follows as a sentence of its own is the person's reason, in the first person.
    let rest = rest.split(", I ").next().unwrap_or_default().trim_end_matches(['?', '.', ':', '!', ' ']);
    let rest = rest.trim_end_matches(" please").trim_end_matches(',').trim_start_matches("me ");
    let task = format!("{verb} {rest}").replace(" these ", " the ");
    let is_fit = (prose::words(&task).len() >= FEWEST_WORDS_OF_TASK || task.contains("://"))
        && stands_alone(&task)
        && !prose::breaks_off(&task);
    (is_listed(&verb, TASKS) && is_fit).then_some(Request::Task(task))
}

fn remark(sentence: &str) -> Option<Request> {
    let says_enough = if prose::is_foreign(sentence) {
        sentence.len() >= SHORTEST_FOREIGN_REMARK
    } else {
        let words = prose::words(sentence);
        // As in "The invoice is a cent short".
        let is_complaint = words.first().is_some_and(|first| first == "the");
        words.len() >= FEWEST_WORDS_OF_REMARK && (is_complaint || sentence.ends_with('?'))
    };
    let is_fit = says_enough && stands_alone(sentence) && !sentence.ends_with(':');
    is_fit.then(|| Request::Remark(sentence.trim_end_matches(['.', '。']).to_owned()))
}
