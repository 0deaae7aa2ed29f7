//! The prompts, through a pseudo-terminal.
#![cfg(unix)]

use rexpect::session::{Options, PtySession};

use crate::sandbox::{BRAIN, PROGRAM, Sandbox};

pub const DOWN: &str = "\x1b[B";

pub struct Terminal(PtySession);

impl Terminal {
    pub fn open(shop: &Sandbox, args: &[&str]) -> Self {
        let script = "stty cols 200 rows 50; \"$0\" \"$@\"; echo \"exit status $?.\"";
        let mut command = shop.command("sh", &[&["-c", script, PROGRAM], args].concat());
        command.env("NO_COLOR", "1").env("EDITOR", "sed -i.old -e s/typed/edited/");
        Self(
            rexpect::spawn_with_options(command, Options::new().timeout_ms(Some(20_000)).strip_ansi_escape_codes(true))
                .unwrap(),
        )
    }

    #[track_caller]
    pub fn on(&mut self, prompt: &str, keys: &str) -> &mut Self {
        self.0.exp_string(prompt).unwrap();
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    #[track_caller]
    pub fn skip(&mut self, prompts: &[&str]) -> &mut Self {
        prompts.iter().fold(self, |terminal, prompt| terminal.on(prompt, "\r"))
    }

    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        self.on(&format!("exit status {code}."), "");
    }
}

const LISTS: [&str; 5] = ["Decision:", "Discovery:", "convention:", "gotcha:", "Retrospective:"];

#[test]
fn a_first_save_asks_where_and_what() {
    let shop = Sandbox::plain();
    let mut terminal = Terminal::open(&shop, &["save"]);
    terminal.on("Where should I save the brain document for shop?", &format!("{DOWN}\r")).on("Root folder:", "notes\r");
    terminal
        .on("Summary:", "Began\r")
        .on("Decision:", "Use queues -- bursts\r\r")
        .skip(&LISTS[1..4])
        .on("Changed file:", "a.py\r\r");
    terminal
        .skip(&["Retrospective:"])
        .on("Next step:", "Test\r\r")
        .skip(&["current state"])
        .on("Purpose:", "Parts\r")
        .skip(&["Stack:"]);
    terminal
        .on("Here's what I'll save", "")
        .on("Confirm? I can adjust anything before saving.", "\r")
        .on("PROJECT BRAIN SAVED", "")
        .exits(0);
    let brain = shop.load();
    assert!(shop.dir.join("notes/shop.md").exists());
    assert_eq!(
        (&brain["decisions"][0]["rationale"], &brain["identity"]["purpose"]),
        (&"bursts".into(), &"Parts".into())
    );
    assert_eq!(brain["sessions"][0]["files"][0]["path"], "a.py");
}

#[test]
fn text_typed_before_ctrl_c_is_offered_again_and_steps_carry_over() {
    let shop = Sandbox::new();
    shop.save("summary: Old\nended: 2026-01-01\nnext_steps: [Done now, Still to do]\nstate: {phase: Beta}");
    let before = shop.read(BRAIN);
    Terminal::open(&shop, &["save"]).on("Summary:", "Long story\r").on("Decision:", "Half typed\x03").exits(3);
    assert_eq!(shop.read(BRAIN), before);

    let mut terminal = Terminal::open(&shop, &["save"]);
    terminal
        .on("Continue from it?", "\r")
        .skip(&["Summary:"])
        .skip(&LISTS)
        .on("Carry over", " \r")
        .skip(&["Next step:", "Change this state?"]);
    terminal.on("Dropped from Next Steps: Done now", "").on("Confirm?", "\r").exits(0);
    assert_eq!([shop.texts("decisions"), shop.texts("next_steps")], [["Half typed"], ["Still to do"]]);
    assert_eq!((shop.texts("sessions")[0].as_str(), &shop.load()["state"]["phase"]), ("Long story", &"Beta".into()));
    assert!(shop.list("../sidecar/drafts").is_empty());
}

#[test]
fn y_and_n_answer_the_confirmation() {
    let shop = Sandbox::new();
    shop.save("summary: Old\nended: 2026-01-01");
    Terminal::open(&shop, &["save", "-m", "Refused"]).on("Confirm?", "n\r").exits(3);
    Terminal::open(&shop, &["save", "-m", "Accepted"]).on("Confirm?", "Y\r").exits(0);
    assert_eq!(shop.texts("sessions"), ["Accepted", "Old"]);
}

#[test]
fn the_gate_asks_questions_adjusts_and_cancels() {
    let shop = Sandbox::new();
    shop.save("summary: Old\nended: 2026-01-01\npatterns: Retry uploads");
    let before = shop.read(BRAIN);
    Terminal::open(&shop, &["save", "-m", "No"]).on("Confirm?", &format!("{DOWN}{DOWN}{DOWN}\r")).exits(3);
    assert_eq!(shop.read(BRAIN), before);

    let mut terminal = Terminal::open(&shop, &["save", "-m", "As typed", "--pattern", "Do not retry uploads"]);
    terminal.on("seems to contradict existing 'Retry uploads'. Retire the old one?", &format!("{DOWN}\r"));
    terminal
        .on("Confirm?", &format!("{DOWN}{DOWN}\r"))
        .on("Summary: As edited", "")
        .on("Confirm?", &format!("{DOWN}\r"));
    terminal.on("Which field?", "\r").on("Summary: As edited", ", twice\r").on("Confirm?", "\r").exits(0);
    assert_eq!(
        (shop.texts("sessions")[0].as_str(), shop.texts("retired")),
        ("As edited, twice", vec!["Retry uploads".to_owned()])
    );
}

#[test]
fn a_prompt_holds_no_lock_and_a_new_question_is_asked() {
    let shop = Sandbox::new();
    shop.save("summary: Old\nended: 2026-01-01");
    let mut terminal = Terminal::open(&shop, &["save", "-m", "Mine", "--gotcha", "Timeout is 300s"]);
    terminal.on("Confirm?", "");
    shop.save("summary: Meanwhile\nended: 2026-01-02\ngotchas: Timeout is 30s");
    terminal.on("No, cancel", "\r").on("Retire the old one?", "\r").on("Confirm?", "\r").exits(0);
    assert_eq!(shop.texts("sessions"), ["Mine", "Meanwhile", "Old"]);
}

#[test]
fn long_output_goes_through_the_pager() {
    let mut shop = Sandbox::new();
    shop.save(&format!(
        "summary: Began\ngotchas: [{}]",
        (0..40).map(|n| format!("g{n}")).collect::<Vec<_>>().join(", ")
    ));
    shop.variables.push(("PAGER", "sed s/^/paged:/".into()));
    Terminal::open(&shop, &["load"]).on("paged:- g39", "").exits(0);
    shop.brain(&["load"]).never_says("paged:");
}
