//! An item's age, and the commit that is named as the cause.

use super::*;

#[test]
fn an_item_is_held_against_the_code_of_its_own_time() {
    let repo = Repo::started();
    repo.drop_function();
    let dropped = repo.commit("Drop it");
    let later = "A library has `parse_row` too";
    repo.record(&[ITEM, later]);
    repo.assert_holds(later);
    repo.commit("Note");
    repo.assert_holds(later);
    assert_eq!(repo.reasons(ITEM), removed_in(&dropped));
}

#[test]
fn an_item_committed_together_with_the_refactor_is_outdated() {
    let repo = Repo::started();
    let item = "`parse_row` trims each cell";
    repo.record(&[item]);
    repo.assert_holds(item);
    repo.drop_function();
    assert_eq!(repo.reasons(item), removed_in("the working tree"));
    let both = repo.commit("Both");
    assert_eq!(repo.reasons(item), removed_in(&both));
}

#[test]
fn folding_renaming_and_wrapping_do_not_reset_an_items_age() {
    let repo = Repo::new();
    let pending = ".agents/project-brain/pending/shop/one.md";
    let mut claims = [Claim { reason: "it checks a < b".into(), ..claim(ITEM) }];
    repo.write("src/rows.py", "def parse_row(): pass\n");
    repo.write(pending, format!("- {ITEM}\n  - Why: it checks a < b\n"));
    repo.commit("Start");
    repo.drop_function();
    let dropped = repo.commit("Drop it");
    repo.commit("Later");
    let expected = [removed_in(&dropped)];
    assert_eq!(repo.reasons_for(&claims), expected);

    repo.remove(pending);
    repo.write(BRAIN, "1. **Rows** go\n   through `parse_row` <!-- pinned --> — it checks a &lt; b\n");
    assert_eq!(repo.reasons_for(&claims), expected);
    repo.commit("Fold");
    assert_eq!(repo.reasons_for(&claims), expected);

    repo.git(&["mv", BRAIN, "NOTES.md"]);
    repo.commit("Rename");
    claims[0].file = "NOTES.md".into();
    assert_eq!(repo.reasons_for(&claims), expected);
}

#[test]
fn a_confirmation_starts_the_items_age_anew_and_accepts_names() {
    let repo = Repo::new();
    let item = "Both `parse_row` and `write_row` lock";
    let other = "Other <!-- confirmed 2027-01-04 -->";
    let confirmed = |accepted: &[&str]| {
        let accepted = accepted.iter().map(|name| name.to_string()).collect();
        [Claim { confirmation: Some(Confirmation { date: "2027-01-04".parse().unwrap(), accepted }), ..claim(item) }]
    };
    repo.write("a.py", "parse_row\nwrite_row\n");
    repo.record(&[item, other]);
    repo.commit("Start");
    repo.write("a.py", "write_row\n");
    repo.commit("Drop one");
    repo.record(&[&format!("{item} <!-- confirmed 2027-01-04 -->"), other]);
    assert_eq!(repo.reasons_for(&confirmed(&[])).concat(), [""; 0]);
    repo.commit("Confirm");
    assert_eq!(repo.reasons_for(&confirmed(&[])).concat(), [""; 0]);

    repo.write("a.py", "\n");
    repo.git(&["commit", "-qam", "Drop the other", "--date=2027-01-05T12:00:00Z"]);
    let dropped = repo.git(&["rev-parse", "--short=7", "HEAD"]);
    repo.commit("Later");
    assert_eq!(repo.reasons_for(&confirmed(&[])).concat(), [format!("`write_row` was removed in {dropped}")]);
    assert_eq!(repo.reasons_for(&confirmed(&["write_row"])).concat(), [""; 0]);
}

#[test]
fn the_cause_is_the_commit_that_removed_a_name_not_one_that_moved_or_merged_it() {
    let repo = Repo::started();
    repo.git(&["mv", "src/rows.py", "src/table.py"]);
    repo.commit("Move");
    repo.git(&["switch", "-qc", "topic"]);
    repo.remove("src/table.py");
    let dropped = repo.commit("Drop it");
    repo.commit("More");
    repo.git(&["switch", "-q", "main"]);
    repo.assert_holds(ITEM);
    repo.git(&["merge", "-q", "--no-ff", "-m", "Merge", "topic"]);
    assert_eq!(repo.reasons(ITEM), removed_in(&dropped));
    let assessments = examine(&repo.project(), &[claim(ITEM)], Patience::Wait).unwrap();
    assert_eq!(assessments[0].lapses[0].commit.as_ref().unwrap().subject, "Drop it");
}

#[test]
fn an_item_from_a_branch_keeps_its_age_through_a_merge_and_works_after_a_squash() {
    let repo = Repo::new();
    repo.commit("Empty");
    repo.git(&["switch", "-qc", "topic"]);
    repo.start();
    repo.git(&["switch", "-qc", "squashed", "main"]);
    repo.git(&["merge", "-q", "--squash", "topic"]);
    repo.commit("Squash");
    repo.drop_function();
    let dropped = repo.commit("Drop it after the squash");
    assert_eq!(repo.reasons(ITEM), removed_in(&dropped));

    repo.git(&["switch", "-q", "topic"]);
    repo.drop_function();
    let dropped = repo.commit("Drop it on the branch");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "-m", "Merge", "topic"]);
    assert_eq!(repo.reasons(ITEM), removed_in(&dropped));
}

#[test]
fn a_confirmation_excuses_only_what_had_happened() {
    let repo = Repo::new();
    let item = "`LEEWAY` is 30 in `check_time`";
    let confirm = |names: &[&str]| {
        repo.record(&[&format!("{item} <!-- confirmed 2027-01-04: {} -->", names.join(", "))]);
        let accepted = names.iter().map(|name| name.to_string()).collect();
        [Claim { confirmation: Some(Confirmation { date: "2027-01-04".parse().unwrap(), accepted }), ..claim(item) }]
    };
    repo.write("a.py", "LEEWAY = 30\ncheck_time()\n");
    repo.record(&[item]);
    repo.commit("Start");
    repo.write("a.py", "LEEWAY = 5\ncheck_time()\n");
    let claims = confirm(&["LEEWAY"]);
    assert_eq!(repo.reasons_for(&claims).concat(), [""; 0]);
    repo.commit("Tighten");
    assert_eq!(repo.reasons_for(&claims).concat(), [""; 0]);

    repo.write("a.py", "check_time()\n");
    assert_eq!(repo.reasons_for(&claims).concat(), ["`LEEWAY` was removed in the working tree"]);
    let dropped = repo.commit("Drop it");
    assert_eq!(repo.reasons_for(&claims).concat(), [format!("`LEEWAY` was removed in {dropped}")]);

    repo.write("a.py", "pass\n");
    let claims = confirm(&["LEEWAY", "check_time"]);
    assert_eq!(repo.reasons_for(&claims).concat(), [""; 0]);
    repo.commit("Confirm again on the same day");
    assert_eq!(repo.reasons_for(&claims).concat(), [""; 0]);
}

#[test]
fn a_correction_that_is_part_of_the_old_words_starts_a_new_age() {
    for old in ["10", "1.5"] {
        let repo = Repo::new();
        let item = "`POOL_SIZE` is 1";
        repo.write("a.py", format!("POOL_SIZE = {old}\n"));
        repo.record(&[&format!("`POOL_SIZE` is {old}")]);
        repo.commit("Start");
        repo.write("a.py", "POOL_SIZE = 1\n");
        repo.record(&[item]);
        repo.commit("Shrink");
        repo.write("a.py", "POOL_SIZE = 7\n");
        assert_eq!(repo.reasons(item), ["`POOL_SIZE` changed from 1 to 7 in the working tree"]);
    }
}

#[test]
fn an_item_that_was_retired_and_saved_again_is_new() {
    let repo = Repo::started();
    let write_brain = |section: &str| {
        let log = format!("## Session Log\n### Session 1\n- {ITEM}\n");
        repo.write(BRAIN, format!("{log}## Accumulated Context\n### {section}\n- {ITEM}\n"));
    };
    write_brain("Constraints & Gotchas");
    repo.write(".agents/project-brain/archive/old.md", format!("<!-- brain-archive: v1 -->\n- {ITEM}\n"));
    repo.drop_function();
    let dropped = repo.commit("Drop it");
    assert_eq!(repo.reasons(ITEM), removed_in(&dropped));
    write_brain("Retired");
    repo.commit("Retire");
    write_brain("Constraints & Gotchas");
    repo.assert_holds(ITEM);
    repo.commit("Save it again");
    repo.assert_holds(ITEM);
}

#[test]
fn a_function_that_moved_to_a_vendored_folder_holds_while_it_is_there() {
    let repo = Repo::started();
    std::fs::create_dir(repo.root.join("src/vendor")).unwrap();
    repo.git(&["mv", "src/rows.py", "src/vendor/rows.py"]);
    repo.assert_holds(ITEM);
    repo.commit("Move");
    repo.assert_holds(ITEM);
    repo.remove("src/vendor/rows.py");
    assert_eq!(repo.reasons(ITEM).len(), 1);
}

#[test]
fn a_successor_that_is_gone_is_not_suggested() {
    for path in ["src/rows.py", "lib/rows.py"] {
        let repo = Repo::started();
        repo.remove("src/rows.py");
        repo.write(path, "def read_row(line):\n    pass\n");
        let renamed = repo.commit("Rename");
        assert_eq!(repo.reasons(ITEM), removed_in(&format!("{renamed}; probably now `read_row`")));
        repo.write(path, "def scan_row(line):\n    pass\n");
        repo.commit("Rename again");
        assert_eq!(repo.reasons(ITEM), removed_in(&renamed));
    }
}

#[test]
fn several_functions_do_not_share_a_successor() {
    let names = ["parse_row_a", "parse_row_b", "parse_row_c"];
    let items = names.map(|name| format!("Call `{name}` first"));
    let function = |name: &str| format!("def {name}(row):\n    check(row)\n    return row\n");
    for is_one_file in [true, false] {
        let repo = Repo::new();
        if is_one_file {
            repo.write("src/new.py", names.map(function).concat());
        } else {
            for name in names {
                repo.write(&format!("src/{name}.py"), function(name));
            }
        }
        repo.record(&items.each_ref().map(String::as_str));
        repo.commit("Start");
        repo.git(&["rm", "-rq", "src"]);
        repo.write("src/new.py", function("parse_row_x"));
        let expected = names.map(|name| format!("`{name}` was removed in the working tree"));
        assert_eq!(repo.reasons_for(&items.each_ref().map(|item| claim(item))).concat(), expected);
    }
}

#[test]
fn a_value_that_changed_twice_names_the_last_change() {
    let repo = Repo::new();
    let item = "`LEEWAY` is 30";
    repo.write("a.py", "LEEWAY = 30\n");
    repo.record(&[item]);
    repo.commit("Start");
    repo.write("a.py", "LEEWAY = 5\n");
    repo.commit("Tighten");
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("a.py", "LEEWAY = 9\n");
    assert_eq!(repo.reasons(item), ["`LEEWAY` changed from 30 to 9 in the working tree"]);
    let loosened = repo.commit("Loosen");
    repo.commit("Later");
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "-m", "Merge", "topic"]);
    assert_eq!(repo.reasons(item), [format!("`LEEWAY` changed from 30 to 9 in {loosened}")]);
}

#[test]
fn an_item_merged_into_a_branch_is_outdated_by_what_the_branch_did_before() {
    let repo = Repo::new();
    let items = ["`LEEWAY` is 30", "See src/dates.py"];
    repo.write("a.py", "LEEWAY = 30\n");
    repo.write("src/dates.py", "pass\n");
    repo.commit("Start");
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("a.py", "LEEWAY = 5\n");
    repo.remove("src/dates.py");
    let cause = repo.commit("Tighten");
    repo.commit("More");
    repo.git(&["switch", "-q", "main"]);
    repo.record(&items);
    repo.commit("Note");
    repo.git(&["switch", "-q", "topic"]);
    repo.git(&["merge", "-q", "-m", "Catch up", "main"]);
    let expected =
        [format!("`LEEWAY` changed from 30 to 5 in {cause}"), format!("`src/dates.py` was removed in {cause}")];
    assert_eq!(repo.reasons_for(&items.map(claim)).concat(), expected);

    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "-m", "Merge", "topic"]);
    assert_eq!(repo.reasons_for(&items.map(claim)).concat(), expected);
}

#[test]
fn each_of_several_like_functions_gets_its_own_successor() {
    let old = ["get", "get_all", "put", "put_all", "load_a", "load_b"];
    let unrelated = ["fetch", "list", "store", "fill", "first", "second"].map(str::to_owned);
    for new in [old.map(|name| format!("{name}_checked")), unrelated] {
        let repo = Repo::new();
        let function = |name: &str| format!("def {name}(row):\n    return row\n");
        let items = old.map(|name| format!("Call `{name}()` first"));
        repo.write("a.py", old.map(function).concat());
        repo.record(&items.each_ref().map(String::as_str));
        repo.commit("Start");
        repo.write("a.py", new.each_ref().map(|name| function(name)).concat());
        let assessments = examine(&repo.project(), &items.map(|item| claim(&item)), Patience::Wait).unwrap();
        let successors: Vec<_> =
            assessments.iter().filter_map(|assessment| assessment.lapses[0].replacement()).collect();
        assert_eq!(successors, new);
    }
}

fn actions_since(repo: &Repo, claims: &[Claim], base: &str, head: Option<&str>) -> Vec<String> {
    let project = repo.project();
    let resolve = |revision| project.git().unwrap().resolve(revision).unwrap();
    let head = head.map_or(Head::WorkingTree, |head| Head::Commit(resolve(head)));
    outdated_between(&project, claims, resolve(base), head).unwrap().concat().iter().map(Lapse::action).collect()
}

#[test]
fn a_branch_answers_only_for_what_it_outdated() {
    let repo = Repo::new();
    let items = ["Use `on_main`", "Use `on_branch`", "`LEEWAY` is 30"];
    let claims = items.map(claim);
    repo.write("a.py", "on_main\n");
    repo.write("b.py", "on_branch\n");
    repo.write("c.py", "LEEWAY = 30\n");
    repo.record(&items);
    repo.commit("Start");
    repo.git(&["branch", "topic"]);
    repo.remove("a.py");
    repo.commit("On main");
    assert_eq!(actions_since(&repo, &claims, "main", None), [""; 0]);
    assert!(!repo.sidecar().exists(), "a clean trunk needs no pass");

    repo.git(&["switch", "-q", "topic"]);
    repo.remove("b.py");
    repo.commit("On the branch");
    repo.git(&["merge", "-q", "-m", "Catch up", "main"]);
    repo.write("c.py", "LEEWAY = 5\n");
    let changes_value = "changes `LEEWAY` from 30 to 5";
    assert_eq!(actions_since(&repo, &claims, "main", None), ["removes `on_branch`", changes_value]);
    assert_eq!(actions_since(&repo, &claims, "main", Some("topic")), ["removes `on_branch`"]);
    assert_eq!(actions_since(&repo, &claims, "topic", None), [changes_value]);
}

#[test]
fn a_new_item_is_told_what_the_working_tree_has_lost_already() {
    let repo = Repo::started();
    let claims = [claim("Callers of `parse_row` must stream"), claim("See src/rows.py")];
    let already_lost = || -> Vec<Vec<String>> {
        let project = repo.project();
        let lost = lost_in_working_tree(&project, &claims, &project.git().unwrap().uncommitted().unwrap()).unwrap();
        lost.into_iter().map(|lapses| lapses.into_iter().map(|lapse| lapse.name).collect()).collect()
    };
    assert_eq!(already_lost().concat(), [""; 0]);
    repo.drop_function();
    assert_eq!(already_lost(), [vec!["parse_row"], vec![]]);
    repo.write("src/moved.py", "def parse_row(): pass\n");
    assert_eq!(already_lost().concat(), [""; 0]);
}
