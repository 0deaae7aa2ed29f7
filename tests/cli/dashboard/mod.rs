//! The dashboard, in Chromium and over plain HTTP.

mod access;
mod figures;
mod live;
mod reading;
mod writing;

use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>";
const LONG_AGO: &str = "2026-01-20T10:00:00Z";

/// A session that ended unsaved, with what real ones have: scripts, stack traces, markup and very long words.
fn messy_session(shop: &Sandbox, id: &str) -> Claude {
    let mut session = Claude::start(shop, id, LONG_AGO);
    let script = format!("cat > seed.sh <<'END'\n{}  echo last-line-of-script\nEND", "  echo padding\n".repeat(30));
    let trace = format!("Traceback:\n{}KeyError: 'wombat'", "  File \"app/__init__.py\", line 3\n".repeat(12));
    let address = format!("https://example.com/{}", "long".repeat(60));
    session.user(format!("# Not a heading\n    indented {MARKUP}\nWhy does the export fail? 导出失败 🙁"));
    session.run(&script, Ok("The platypus table is seeded")).run("python export.py", Err(&trace)).edit("app/export.py");
    session.reply(&format!(
        "## Cause\n\nSee __init__.py and **this**:\n\n```py\nif a < b:\n    flush()\n```\n\n\
         | Key | Address |\n|:-:|--|\n| one | {address} |\n\n![x](http://images.invalid/a.png) [y](javascript:alert(1)) {MARKUP}"
    ));
    for turn in 0..5 {
        session.user(format!("Go on, step {turn}")).reply("Done with that step.");
    }
    session
}

/// The value of the first `attribute` after `landmark` in `html`.
#[track_caller]
fn attribute_after(html: &str, landmark: &str, attribute: &str) -> String {
    let after = html.split_once(landmark).unwrap_or_else(|| panic!("no `{landmark}` in {html}")).1;
    let value = after.split_once(&format!("{attribute}=\"")).unwrap().1;
    value.split('"').next().unwrap().replace("&amp;", "&")
}

/// Where the last link that starts before `words` in the page's content leads.
#[track_caller]
fn link_to(html: &str, words: &str) -> String {
    let content = html.split_once("<main").unwrap().1;
    let before = content.split_once(words).unwrap_or_else(|| panic!("no `{words}` in {html}")).0;
    before.rsplit_once("href=\"").unwrap().1.split('"').next().unwrap().replace("&amp;", "&")
}
