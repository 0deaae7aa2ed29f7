//! What a large database of another program costs, and what agents cost that are not installed.

use std::cell::Cell;
use std::time::{Duration, Instant};

use brain::agents::Machine;
use brain::agents::discover::{self, Roots};
use serde_json::{Map, Value, json};

use crate::bench::Bench;
use crate::clock;
use crate::cursor::{self, Editor, with};
use crate::data::Words;
use crate::sandbox::PROGRAM;

/// Of an ordinary chat, and of the one that is running. Each turn is ten messages.
const TURNS: usize = 8;
const TURNS_OF_RUNNING_CHAT: usize = 100;
const PROJECTS: usize = 10;
/// The editor gives every message about this many empty lists.
const EMPTY_FIELDS: usize = 50;

pub fn time_cursor(bench: &mut Bench, megabytes: usize) {
    time_scan(bench, "looking for agents that are not installed", Some(0.2));
    bench.run(PROGRAM, "index", "");
    clock::row("sessions, no database", None, |_| bench.run(PROGRAM, "sessions", ""));
    let editor = Editor::open(&bench.shop);
    let chats = fill(bench, &editor, (megabytes as u64) << 20);
    let running = conversation(&mut bench.words, chats as i64 * 3600, TURNS_OF_RUNNING_CHAT);
    let head = cursor::chat(&bench.shop, chats as i64 * 3600);
    editor.save("running", head.clone(), &running);
    std::thread::sleep(Duration::from_secs(1));

    let search = format!("search {}", bench.words.ranked(15_000));
    bench.once(&format!("first import of {chats} chats"), PROGRAM, &search, None);
    let timed = |line: &str| bench.run(PROGRAM, line, "");
    clock::row("sessions, database unchanged", None, |_| timed("sessions"));
    clock::row("search, database unchanged", None, |_| timed(&search));
    time_scan(bench, "of which: seeing that it is unchanged", Some(2.0));

    let length = Cell::new(running.len());
    let add_message = || {
        let number = length.replace(length.get() + 1);
        let message = cursor::prompt((chats * 3600 + number) as i64, &format!("One more, number {number}"));
        editor.put(&Editor::bubble_key("running", number), &message);
        editor.put_head("running", head.clone(), number + 1);
    };
    clock::prepared_row("search after a new message", Some(200.0), add_message, |_| timed(&search));
    let change_setting = || editor.item("workbench.sideBar.width", fastrand::u32(..).into());
    clock::prepared_row("search after a change that is no chat's", Some(200.0), change_setting, |_| timed(&search));
    bench.once("index, which compares every chat", PROGRAM, "index", None);
    bench.once("raw search without a hit", PROGRAM, "search --raw qqqzzz", None);
}

/// All that a query does about transcripts while none has changed. A process's own start would drown it.
fn time_scan(bench: &Bench, name: &str, target_ms: Option<f64>) {
    const RUNS: u32 = 200;
    let home = bench.shop.root.join("home");
    let started = Instant::now();
    for _ in 0..RUNS {
        std::hint::black_box(discover::scan(&Roots::on(&Machine { home: Some(&home), variables: &|_| None })));
    }
    let millis = (started.elapsed() / RUNS).as_secs_f64() * 1e3;
    println!("| {name} | {millis:.3} ms | | {} |", clock::verdict(millis, target_ms));
}

/// Adds chats until the file has `size` bytes, and returns how many. Beside each lie an empty draft, the state that
/// was sent to the model, and copies of the files that it edited.
fn fill(bench: &mut Bench, editor: &Editor, size: u64) -> usize {
    let mut chats = 0;
    while editor.path.metadata().unwrap().len() < size {
        let id = format!("{:032x}", fastrand::u128(..));
        let start = chats as i64 * 3600;
        let project =
            if chats % PROJECTS == 0 { bench.shop.clone() } else { bench.shop.at(format!("p{}", chats % PROJECTS)) };
        let words = &mut bench.words;
        let details = json!({"name": words.text(4), "conversationState": words.text(2500)});
        editor.database.execute_batch("BEGIN").unwrap();
        editor.save(&id, with(cursor::chat(&project, start), details), &conversation(words, start, TURNS));
        editor.put_head(&format!("{:032x}", fastrand::u128(..)), cursor::chat(&project, start), 0);
        let blob = Value::from(words.text(2000));
        for kind in ["agentKv:blob:", "checkpointId:", "composer.content."].repeat(TURNS) {
            editor.put(&format!("{kind}{:032x}", fastrand::u128(..)), &blob);
        }
        editor.database.execute_batch("COMMIT").unwrap();
        chats += 1;
    }
    chats
}

/// Most of its bytes are tool output.
fn conversation(words: &mut Words, start: i64, turns: usize) -> Vec<Value> {
    let empty: Map<String, Value> =
        (0..EMPTY_FIELDS).map(|at| (format!("suggestedContextKind{at}"), json!([]))).collect();
    let contents = words.text(2000);
    let mut bubbles = Vec::new();
    for turn in 0..turns {
        let time = start + turn as i64 * 10;
        let file = format!("src/{}.rs", words.text(1));
        bubbles.push(with(cursor::prompt(time, &words.text(40)), json!({"richText": words.text(400)})));
        bubbles.push(with(cursor::reply(time + 1, ""), json!({"thinking": {"text": words.text(200)}})));
        bubbles.push(cursor::reply(time + 2, &words.text(30)));
        for step in 3..6 {
            bubbles.push(cursor::tool(
                time + step,
                "read_file_v2",
                json!({"targetFile": file}),
                json!({"contents": contents}),
            ));
        }
        bubbles.push(cursor::reply(time + 6, &words.text(20)));
        bubbles.push(cursor::tool(time + 7, "edit_file_v2", json!({"relativeWorkspacePath": file}), json!({})));
        let result = json!({"output": words.text(300), "exitCode": u8::from(turn % 4 == 0)});
        bubbles.push(cursor::tool(time + 8, "run_terminal_command_v2", json!({"command": "make test"}), result));
        bubbles.push(cursor::reply(time + 9, &words.text(120)));
    }
    bubbles.into_iter().map(|bubble| with(bubble, empty.clone().into())).collect()
}
