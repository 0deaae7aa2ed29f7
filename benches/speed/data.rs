//! Generated transcripts, brains and history for one seed.

use std::fmt::Write;

use serde_json::json;

use crate::sandbox::{Run, Sandbox};
use crate::transcripts::Claude;

const VOCABULARY: usize = 20_000;
/// Ten sessions a day.
const MINUTES_BETWEEN_SESSIONS: i64 = 144;
/// Each has a prompt and a reply.
const TURNS_PER_SESSION: usize = 25;
/// Tools repeat a few long outputs, as making a new one for each call would take longer than the benchmark.
const TOOL_OUTPUTS: usize = 200;
const WORDS_PER_TOOL_OUTPUT: usize = 2200;
const BRANCHES: usize = 40;

pub struct Words {
    rng: fastrand::Rng,
    /// Made-up words, the commonest first.
    vocabulary: Vec<String>,
}

impl Words {
    pub fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let vocabulary = (0..VOCABULARY).map(|_| made_up_word(&mut rng)).collect();
        Self { rng, vocabulary }
    }

    /// The word of this rank; a word's frequency falls with its rank, as in prose.
    pub fn ranked(&self, rank: usize) -> &str {
        &self.vocabulary[rank]
    }

    /// Ranks are drawn evenly on a logarithmic scale, which gives Zipf's law.
    pub fn text(&mut self, words: usize) -> String {
        let ranks: Vec<usize> = (0..words).map(|_| (VOCABULARY as f64).powf(self.rng.f64()) as usize - 1).collect();
        ranks.into_iter().map(|rank| self.ranked(rank)).collect::<Vec<_>>().join(" ")
    }

    fn path(&mut self) -> String {
        format!("src/{}/{}.rs", self.vocabulary[self.rng.usize(..12)], self.vocabulary[self.rng.usize(..40)])
    }

    /// Sessions of 50 messages and about 450 kB, ten a day up to now. Most of the bytes are tool output.
    pub fn transcripts(&mut self, shop: &Sandbox, sessions: usize) {
        let outputs: Vec<String> = (0..TOOL_OUTPUTS).map(|_| self.text(WORDS_PER_TOOL_OUTPUT)).collect();
        for number in 0..sessions {
            let start = chrono::Utc::now() - chrono::Duration::minutes(MINUTES_BETWEEN_SESSIONS * number as i64 + 5);
            let mut session = Claude::start(shop, &format!("session-{number:05}"), &start.to_rfc3339());
            session.branch = format!("PAY-{}-work", number % BRANCHES);
            for turn in 0..TURNS_PER_SESSION {
                session.user(self.text(20)).tool(
                    "Read",
                    json!({"file_path": shop.dir.join(self.path())}),
                    Ok(self.rng.choice(&outputs).unwrap()),
                );
                // One turn in eight has a failing test, and the next an edit.
                match turn % 8 {
                    3 => session.run("cargo test", Err(&format!("error: {}", self.text(1)))),
                    4 => session.edit(&self.path()),
                    _ => &mut session,
                };
                session.reply(&self.text(60));
            }
        }
    }

    /// Saves of ten items each, with the log compacted as it is by default. Returns the items.
    pub fn brain(&mut self, shop: &Sandbox, items: usize) -> Vec<String> {
        let texts: Vec<String> = (0..items).map(|_| format!("{} in {}", self.text(9), self.path())).collect();
        for (day, ten) in (0..).zip(texts.chunks(10)) {
            let ended = chrono::Utc::now() - chrono::Duration::days(items as i64 / 10 - day);
            let record = json!({
                "summary": self.text(25),
                "decisions": ten[..4],
                "patterns": ten[4..7],
                "gotchas": ten[7..],
                "files": [self.path()],
                "ended": ended,
            });
            shop.save(&record.to_string());
        }
        texts
    }

    /// A history in which each commit changes one file.
    pub fn commits(&mut self, shop: &Sandbox, commits: usize) {
        let mut stream = String::new();
        for number in 0..commits {
            let time = 1_700_000_000 + 600 * number;
            let path = self.path();
            let _ = write!(
                stream,
                "commit refs/heads/main\ncommitter Test <test@example.com> {time} +0000\ndata 4\nWork\n\
                 M 100644 inline {path}\ndata 8\n{number:07}\n\n"
            );
        }
        import(shop, &stream);
    }

    /// One commit with a hundred files to a folder.
    pub fn files(&self, shop: &Sandbox, files: usize) {
        let mut stream =
            "commit refs/heads/main\ncommitter Test <test@example.com> 1700000000 +0000\ndata 4\nWork\n".to_owned();
        for number in 0..files {
            let path = format!("src/{}/{}/{number}.rs", self.vocabulary[number / 3000], number / 100);
            let _ = write!(stream, "M 100644 inline {path}\ndata 8\n{number:07}\n\n");
        }
        import(shop, &stream);
    }
}

/// Two to four syllables, each a consonant and a vowel.
fn made_up_word(rng: &mut fastrand::Rng) -> String {
    let mut word = String::new();
    for _ in 0..rng.usize(2..5) {
        word.push(char::from(rng.choice(*b"bdfgklmnprstvz").unwrap()));
        word.push(char::from(rng.choice(*b"aeiou").unwrap()));
    }
    word
}

/// Makes the commits of a `git fast-import` stream, and checks the last one out.
fn import(shop: &Sandbox, stream: &str) {
    Run::of(&mut shop.command("git", &["fast-import", "--quiet"]), stream.as_bytes()).exits(0);
    shop.git(&["reset", "-q", "--hard"]);
}
