//! The commands that change the brain or the sidecar, with the files that they leave.

use super::recording::Recording;
use crate::sandbox::{BRAIN, Sandbox, fixture};
use crate::scenario::{self, BRAIN_FOLDER, RUNNING_SESSION, SETTINGS, TOKEN};

const FULL_SAVE: &str = "save -m 'Added refunds.' --decision 'Refund to the original card -- The bank demands it' \
    --discovery 'Refunds take five days' --pattern 'Name migrations by date' --gotcha 'A refund | void is final' --pin \
    --retire 'read replica -- It is gone' --file 'src/tax.rs -- Refunds' --key-file 'src/tax.rs -- Tax rates' \
    --next-step 'Mail a receipt -- In plain text' --retrospective 'Slow sandbox.' --phase Launch --blockers '' \
    --issue 'Refunds fail -- resolved' --progress 'Full refunds work' --still-open 'Partial refunds' --mood tired \
    --title Refunds --task SHOP-11 --agent claude --started 2026-01-30T13:00:00Z";

#[test]
fn saving() {
    let shop = scenario::shop();
    let mut files = Recording::of(&shop);
    for path in shop.git(&["ls-files", BRAIN_FOLDER]).lines() {
        files.file(path);
    }
    files.check("scenario");

    Recording::of(&shop)
        .text_and_json(&["note"])
        .text_and_json(&["note --session other --decision 'Mail receipts -- People ask for them'"])
        .text_and_json(&["note --session other"])
        .each(&[&format!("note --session other The key is {TOKEN}"), "note --session other", "note --mood sleepy"])
        .check("note");

    let contradiction = "save -m 'Changed course.' --decision 'Do not keep sessions in PostgreSQL'";
    let mut save = Recording::of(&shop);
    save.text_and_json(&["save -m 'Took the draft.' --dry-run", "save -m 'Not confirmed.'"]);
    save.run(&format!("{FULL_SAVE} --yes")).changes().revert();
    save.run(&format!("save --session {RUNNING_SESSION} --yes --json")).changes().revert();
    save.text_and_json(&[&format!("{contradiction} --dry-run")]);
    save.run(&format!("{contradiction} --on-contradiction retire --yes")).changes().revert();
    save.run(&format!("save -m 'Rotated {TOKEN}' --gotcha 'Safari drops third-party cookies' --yes"));
    save.changes().revert();
    save.run("save -m 'Moved sessions, again.' --sid 20260126-1200 --on-duplicate update --yes").changes().revert();
    save.pipe("summary: Typo\ndecisons: [Use tabs]", "save --from - --yes");
    save.pipe("summary: Fixed bug #42", "save --from - --yes --json");
    save.each(&["save --yes", "save --from missing.yaml", "save -m Late --ended tomorrowish --yes"]);
    shop.write(SETTINGS, "team_mode: true\n");
    save.run(&format!("{FULL_SAVE} --yes --json")).changes().revert();
    save.check("save");

    let mut first = Recording::of(&scenario::empty_shop());
    first.run("save -m 'Began.' --decision 'Sell tea -- We like it' --yes").changes();
    first.run("save -m 'Went on.' --ended 2026-01-30T14:00:00Z --yes --commit").changes();
    first.check("save-first");
}

#[test]
fn tidying() {
    let shop = scenario::shop();
    shop.save("summary: Chose\npatterns: [Retry uploads, Do not retry uploads]");
    shop.commit("Disagree");
    Recording::of(&shop)
        .text_and_json(&["tidy", "tidy --pin 'read replica' --dry-run"])
        .run("tidy --edit 'integer cents' 'Store prices in minor units' --confirm 'read replica' --yes")
        .changes()
        .check("tidy");
}

#[test]
fn editing() {
    let shop = scenario::shop();
    Recording::of(&shop)
        .text_and_json(&["retire 'read replica' --dry-run", "retire zeppelin --yes"])
        .each(&["retire the --yes", "retire 'read replica'", "retire 'integer cents' --reason 'We sell in yen' --yes"])
        .run("retire 'read replica' --yes --json")
        .changes()
        .check("retire");
    Recording::of(&shop)
        .text_and_json(&["undo --dry-run"])
        .run("undo --yes")
        .changes()
        .run("undo --yes --json")
        .revert()
        .run("undo --yes")
        .check("undo");
    Recording::of(&shop)
        .text_and_json(&["fold --template", "fold --dry-run"])
        .run("fold --yes")
        .changes()
        .text_and_json(&["fold --yes"])
        .run("fold --join nothing --yes")
        .check("fold");
    Recording::of(&shop).text_and_json(&["team-mode"]).run("team-mode maybe").check("team-mode");
    shop.commit("Fold");
    Recording::of(&shop)
        .text_and_json(&["compact --if-long --yes", "compact --dry-run"])
        .run("compact --yes")
        .changes()
        .revert()
        .check("compact");

    let mut check = Recording::of(&shop);
    check.text_and_json(&["check"]);
    shop.edit("Sessions: 13", "Sessions: 4");
    shop.edit("- Long queries run on the read replica", &format!("- Deploy with {TOKEN}"));
    std::fs::remove_file(shop.dir.join("src/cart.rs")).unwrap();
    check.changes().text_and_json(&["check", "check --base HEAD --strict"]);
    check.each(&["check --staged", "check --format github", "check --base no-such-branch", "check --fix --yes"]);
    check.changes().revert().check("check");

    let mut import = Recording::of(&shop);
    import.text_and_json(&["import"]);
    let rules =
        "---\nglobs: src/**\n---\n## Receipts\n- Print the tax number\n- [ ] Add a logo\n- I prefer short answers\n";
    shop.write(".cursor/rules/receipts.mdc", rules);
    import.text_and_json(&["import --dry-run"]).each(&["import", "import --yes", "import --yes", "import none.md"]);
    import.changes().revert().check("import");

    let mut migrate = Recording::of(&shop);
    migrate.text_and_json(&["migrate --yes"]);
    shop.write(BRAIN, std::fs::read(fixture("brains/spanish-v1.md")).unwrap());
    migrate.file(BRAIN).text_and_json(&["migrate --dry-run"]).each(&["load", "migrate --yes"]).file(BRAIN);
    migrate.check("migrate");
}

/// Two branches that each save a session, and reword the same pattern by hand.
fn diverge(shop: &mut Sandbox) {
    shop.git(&["switch", "-q", "-c", "theirs"]);
    scenario::save_on(shop, 29, "summary: Added gift cards.\ndecisions: [Gift cards never expire]");
    shop.edit("Sells tea online", "Sells tea and gift cards");
    scenario::commit_on(shop, 29, "Add gift cards");
    shop.git(&["switch", "-q", "main"]);
    scenario::save_on(shop, 30, "summary: Added coffee.\ngotchas: [Coffee has the full tax rate]");
    shop.edit("Sells tea online", "Sells tea and coffee");
    scenario::commit_on(shop, 30, "Add coffee");
}

#[test]
fn merging() {
    let mut shop = scenario::shop();
    diverge(&mut shop);

    let mut driver = Recording::of(&shop);
    let copy = |revision: &str, name: &str| {
        shop.write(&format!("../{name}.md"), shop.git(&["show", &format!("{revision}:{BRAIN}")]) + "\n");
    };
    copy("main~1", "base");
    copy("main", "ours");
    copy("theirs", "theirs");
    driver.run(&format!("merge-driver ../base.md ../ours.md ../theirs.md 7 {BRAIN}")).file("../ours.md");
    copy("main", "ours");
    driver.text_and_json(&["merge-driver ../base.md ../ours.md ../base.md"]).run("merge-driver ../base.md");
    driver.check("merge-driver");

    let mut resolve = Recording::of(&shop);
    resolve.text_and_json(&["resolve --yes"]);
    shop.try_git(&["merge", "theirs"]).exits(1);
    resolve.each(&["check", "load --budget 600", "save -m 'In the middle.' --yes"]);
    resolve.text_and_json(&["resolve --dry-run", "resolve --on-conflict ours --dry-run"]);
    resolve.run("resolve --on-conflict theirs --yes").changes().check("resolve");
}

#[test]
fn keeping_the_sidecar() {
    let shop = scenario::shop();
    shop.write("../broken.jsonl", "not JSON\n");
    Recording::of(&shop)
        .text_and_json(&["index", "index --rebuild"])
        .each(&["index --import ../other-agent/run-42.jsonl", "index --import ../broken.jsonl", "index --embed"])
        .check("index");
    Recording::of(&shop).text_and_json(&["model install --from ../nowhere"]).run("model").check("model");
    Recording::of(&shop).text_and_json(&["sync --dry-run"]).check("sync");
    Recording::of(&shop)
        .text_and_json(&["review --dry-run"])
        .each(&["review", "review e5e5 run-42 --together --dry-run", "review zz --yes", "review b2b2 --yes"])
        .changes()
        .each(&["review 0190 --yes --json", "review --dismiss --yes", "review --dry-run"])
        .changes()
        .revert()
        .check("review");
    Recording::of(&shop)
        .text_and_json(&["forget e5e5 --dry-run", "forget zz --yes"])
        .each(&["forget", "forget --project --dry-run", "forget e5e5 --yes", "forget --agent aider --yes --json"])
        .run("sessions --since 2026-01-20")
        .check("forget");
    Recording::of(&shop)
        .text_and_json(&["redact 'main domain' --dry-run"])
        .each(&["redact 'main domain' --yes", "redact zeppelins --yes", "redact a --yes"])
        .pipe("tax office", "redact - --yes --json")
        .changes()
        .run("show b2b2")
        .check("redact");
}
