//! Each stated limit, with a cap on memory and processor time.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox};
use crate::transcripts::Claude;

fn capped(shop: &Sandbox, args: &[&str]) -> Run {
    let shell = [&["-c", r#"ulimit -d 400000 && ulimit -t 60 && exec "$@""#, "sh", PROGRAM], args].concat();
    Run::of(&mut shop.command("sh", &shell), b"")
}

#[test]
fn a_record_past_a_limit_is_refused_and_one_just_within_is_saved() {
    let shop = Sandbox::plain();
    let level = |at: usize| format!("a{at}: &a{at} [{}]\n", vec![format!("*a{}", at - 1); 9].join(", "));
    let aliases = format!("a0: &a0 [x]\n{}", (1..30).map(level).collect::<String>());
    let summary = |words: usize| format!("summary: {}", "word ".repeat(words));
    for (record, cause) in [(summary(220_000), "1 MB"), ("[".repeat(500_000), "64 levels"), (aliases, "limit")] {
        shop.write("record", record);
        capped(&shop, &["save", "--from", "record", "--yes"]).exits(1).says(cause);
    }
    capped(&shop, &["save", "--from", "/dev/zero", "--yes"]).exits(1).says("1 MB");
    shop.write("record", summary(200_000));
    capped(&shop, &["save", "--from", "record", "--yes"]).exits(0);
    assert_eq!(shop.texts("sessions")[0].len(), 999_999);
}

#[test]
fn a_brain_past_the_limit_is_refused_unread() {
    let shop = Sandbox::plain();
    shop.save("summary: First");
    File::options().write(true).open(shop.dir.join(BRAIN)).unwrap().set_len(4 << 30).unwrap();
    for args in [&["load"][..], &["save", "-m", "More", "--yes"], &["check"]] {
        capped(&shop, args).exits(1).says("64 MB");
    }
}

#[test]
fn a_transcript_line_larger_than_memory_is_skipped() {
    let shop = Sandbox::new();
    let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
    let mut file = File::options().write(true).open(&chat.user("First").path).unwrap();
    file.seek(SeekFrom::End(500 << 20)).and_then(|_| file.write_all(b"\n")).unwrap();
    chat.user("The marmalade line");
    capped(&shop, &["index"]).exits(0).says("Skipped 1");
    assert_eq!(shop.found("marmalade", "session"), ["chat"]);
}
