//! One program's run: set-up, the session, the checks and the removal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use brain::transcript::Tokens;

use crate::calls::Files;
use crate::model::{Answer, Asker, Exchange, Model, REASONING};
use crate::programs::{Program, Unrecorded};
use crate::recording::{self, Expected, READ_FILE, SUBAGENT_REPLY, WRITTEN_FILE};
use crate::sandbox::{PROGRAM, Sandbox};
use crate::script::{self, Text, Turn};
use crate::settings::Settings;

pub const COLUMNS: &str = "Run | Version | Also | Briefing | Prompt | File | Command | Failure | Subagent | MCP | Skill | History | \
     Tokens shown / billed | Removal";

pub struct Trial {
    program: &'static Program,
    pub shop: Sandbox,
    model: Model,
    /// Those that have been taken.
    turns: Vec<Turn>,
    /// The row of the table, so far.
    pub cells: Vec<String>,
    pub faults: Vec<String>,
}

impl Trial {
    pub fn new(program: &'static Program) -> Self {
        let mut shop = recording::project();
        script::save_brain(&shop);
        let model = Model::start(program, (program.calls)(&Files::of(&shop.dir)).read.tool);
        let mut settings = Settings { shop: &mut shop, program, server: &model.server };
        settings.keep_offline();
        (program.settings)(&mut settings);
        // Committed hooks expect `brain` on the `PATH`.
        let folder = Path::new(PROGRAM).parent().unwrap();
        settings.set("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
        if program.with_claude_hooks {
            shop.json(&["setup", "claude", "--project", "--yes"]);
        }
        shop.commit("Begin");
        Self { program, shop, model, turns: Vec::new(), cells: vec![format!("`{}`", program.name)], faults: Vec::new() }
    }

    /// Fills in `cells` and `faults`. An error means that the program did not get through the session.
    pub fn run(&mut self) -> Result<Expected, String> {
        let version = self.version()?;
        self.cells.push(version.clone());
        let before = self.files();
        self.setup(&[])?;
        let mut wired = self.files();
        wired.retain(|path, bytes| before.get(path) != Some(bytes));
        // Several programs rewrite their settings when they start, so the exact bytes are compared before that.
        self.setup(&["--remove"])?;
        let mut removal = Vec::new();
        if self.files() != before {
            removal.push("`setup --remove` did not restore the files".to_owned());
        }

        self.setup(&[])?;
        let session = Turn::ALL.into_iter().try_for_each(|turn| self.take(turn));
        let requests: Vec<String> = self.model.state().exchanges.iter().map(|sent| sent.body.clone()).collect();
        self.shop.write("../requests.jsonl", requests.join("\n"));
        session?;
        self.check_delivery();
        let expected = self.expected(version);
        self.add_verdict(expected.faults_in_history(&self.shop));
        self.check_cost(&expected);

        self.setup(&["--remove"])?;
        for path in wired.keys() {
            if std::fs::read_to_string(path).is_ok_and(|text| text.contains("brain")) {
                removal.push(format!("{} still names `brain` after `setup --remove`", path.display()));
            }
        }
        self.add_verdict(removal);
        Ok(expected)
    }

    fn version(&self) -> Result<String, String> {
        let printed = self.program.run(&self.shop, &["--version"])?;
        let number = regex::Regex::new(r"\d+\.\d+\.\d+").unwrap().find(&printed);
        number.map(|number| number.as_str().to_owned()).ok_or(format!("no version in `{printed}`"))
    }

    fn setup(&self, flags: &[&str]) -> Result<(), String> {
        let run = self.shop.brain(&[&["setup", self.program.agent, "--yes"], flags].concat());
        if run.code == 0 { Ok(()) } else { Err(run.err) }
    }

    /// The home's and the project's files, but for the caches into which programs unpack themselves.
    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = BTreeMap::new();
        for folder in [&self.shop.root.join("home"), &self.shop.dir] {
            let walk = walkdir::WalkDir::new(folder).into_iter().filter_entry(|entry| entry.file_name() != ".cache");
            for entry in walk.flatten().filter(|entry| entry.file_type().is_file()) {
                files.insert(entry.path().to_owned(), std::fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    fn take(&mut self, turn: Turn) -> Result<(), String> {
        let Some(lines) = self.program.arguments(turn) else { return Ok(()) };
        let session = if turn == Turn::First { Some(String::new()) } else { self.session_id() };
        let Some(session) = session else {
            self.faults.push(format!("{turn:?} was left out, as `brain sessions` does not list the session"));
            return Ok(());
        };
        self.give_script(turn);
        let id_pattern = regex::Regex::new(r"session_[0-9a-f-]{36}").unwrap();
        let mut printed = String::new();
        for line in lines.split("; ") {
            let mut arguments = Vec::new();
            for word in line.split(' ') {
                match word {
                    "PROMPT" => arguments.push(turn.prompt()),
                    "WORDS" => arguments.extend(turn.prompt().split(' ')),
                    "SESSION" => arguments.push(&session),
                    "PRINTED" => {
                        arguments.extend(id_pattern.find_iter(&printed).map(|id| id.as_str()).find(|id| *id != session))
                    }
                    _ => arguments.push(word),
                }
            }
            printed = self.program.run(&self.shop, &arguments)?;
        }
        let state = self.model.state();
        if !state.for_session.is_empty() || !state.for_subagent.is_empty() {
            return Err(format!("{turn:?}: the program stopped before the script's end"));
        }
        if !self.shop.dir.join(WRITTEN_FILE).exists() {
            return Err(format!("the program did not write {WRITTEN_FILE}"));
        }
        self.turns.push(turn);
        Ok(())
    }

    fn give_script(&self, turn: Turn) {
        let mut state = self.model.state();
        state.turn = turn;
        if turn == Turn::First {
            let calls = || (self.program.calls)(&Files::of(&self.shop.dir));
            let own = calls();
            if !own.delegate.is_empty() {
                state.for_subagent.extend([Answer::Call(calls().read), Answer::Say(SUBAGENT_REPLY)]);
            }
            state.for_session.extend([own.read, own.write, own.fail].into_iter().chain(own.delegate).map(Answer::Call));
        }
        state.for_session.push_back(Answer::Say(turn.reply()));
    }

    fn session_id(&self) -> Option<String> {
        // A query does not wait for the import that the last hook has started, and this does.
        self.shop.json(&["index"]);
        let listed = self.shop.json(&["sessions", "--agent", self.program.agent]);
        listed["sessions"][0]["id"].as_str().map(str::to_owned)
    }

    /// The most times that `text` stands in one of the asker's requests. `None` if it made none.
    fn times_sent(&self, text: Text, asker: Asker) -> Option<usize> {
        let state = self.model.state();
        let requests = state.exchanges.iter().filter(|exchange| exchange.asker == asker);
        requests.map(|exchange| text.times_in(&exchange.body)).max()
    }

    fn check_delivery(&mut self) {
        let first = Asker::Session(Turn::First);
        let to_subagent = self.times_sent(Text::Subagent, Asker::Subagent);
        let mut also: Vec<String> = self.turns[1..].iter().map(|turn| format!("{turn:?}").to_lowercase()).collect();
        also.extend(to_subagent.map(|_| "subagent".to_owned()));
        self.cells.push(also.join(", "));

        let mut briefings = Vec::new();
        for turn in self.turns.clone() {
            let wanted = if turn == Turn::Fork && self.program.hides_forks { 2 } else { 1 };
            briefings.push(self.compare(Text::Briefing, self.times_sent(Text::Briefing, Asker::Session(turn)), wanted));
        }
        let is_late = self
            .model
            .state()
            .exchanges
            .iter()
            .find(|sent| sent.asker == first)
            .is_some_and(|sent| briefings[0] != "0" && !sent.body.contains(Text::Briefing.words()));
        self.cells.push(briefings.join(", ") + if is_late { " (late)" } else { "" });
        for text in Text::CUES {
            let cell = self.judge(text, self.times_sent(text, first));
            self.cells.push(cell);
        }
        let cell = self.judge(Text::Subagent, to_subagent);
        self.cells.push(cell);
        for text in [Text::Tools, Text::Skill] {
            let offered = self.times_sent(text, first);
            self.judge(text, offered);
            self.cells.push(if offered == Some(1) { "yes" } else { "no" }.to_owned());
        }
    }

    /// A text must come once, or never if the program is known not to take it. Returns its cell.
    fn judge(&mut self, text: Text, times: Option<usize>) -> String {
        self.compare(text, times, usize::from(!self.program.undelivered.contains(&text)))
    }

    fn compare(&mut self, text: Text, times: Option<usize>, wanted: usize) -> String {
        let Some(times) = times else { return String::new() };
        if times != wanted {
            self.faults.push(format!("{text:?} arrived {times} times, not {wanted}"));
        }
        times.to_string()
    }

    fn expected(&self, version: String) -> Expected {
        let omits = |part| self.program.unrecorded.contains(&part);
        let mut tokens = Tokens::default();
        for Exchange { asker, billed, .. } in &self.model.state().exchanges {
            if *asker != Asker::Aside || !omits(Unrecorded::Asides) {
                let lost = if omits(Unrecorded::Reasoning) { REASONING } else { 0 };
                tokens.add(&Tokens { output: billed.output - lost, ..*billed });
            }
        }
        Expected {
            agent: self.program.agent.to_owned(),
            version,
            model: self.program.model.to_owned(),
            sessions: 1 + usize::from(self.turns.contains(&Turn::Fork)),
            prompts: self.turns.iter().map(|turn| turn.prompt().to_owned()).collect(),
            replies: self.turns.iter().map(|turn| turn.reply().to_owned()).collect(),
            tokens,
            read: Some(READ_FILE.to_owned()).filter(|_| !omits(Unrecorded::Reading)),
            injected: Text::INJECTED.map(|text| text.words().to_owned()).to_vec(),
            files: Vec::new(),
        }
    }

    fn check_cost(&mut self, expected: &Expected) {
        let total = |tokens: Tokens| tokens.prompt() + tokens.output;
        let billed: u64 = self.model.state().exchanges.iter().map(|exchange| total(exchange.billed)).sum();
        let mut cell = format!("{} / {billed}", total(recording::tokens_shown(&self.shop)));
        if total(expected.tokens) != billed {
            cell += &format!(" {:?}", self.program.unrecorded).to_lowercase().replace('[', "(no ").replace(']', ")");
        }
        self.cells.push(cell);
        self.faults.extend(expected.faults_in_cost(&self.shop));
    }

    fn add_verdict(&mut self, faults: Vec<String>) {
        self.cells.push(if faults.is_empty() { "ok" } else { "wrong" }.to_owned());
        self.faults.extend(faults);
    }
}
