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
    let verdicts = examine(&repo.project(), &[claim(ITEM)], Patience::Wait).unwrap();
    assert_eq!(verdicts[0].lapses[0].commit.as_ref().unwrap().subject, "Drop it");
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
fn an_accepted_name_does_not_hide_a_change_made_long_after() {
    let repo = Repo::new();
    let item = "`LEEWAY` is 5";
    let confirmation = Confirmation { date: "2027-01-04".parse().unwrap(), accepted: vec!["LEEWAY".into()] };
    let claims = [Claim { confirmation: Some(confirmation), ..claim(item) }];
    repo.write("a.py", "LEEWAY = 5\n");
    repo.record(&[&format!("{item} <!-- confirmed 2027-01-04: LEEWAY -->")]);
    repo.commit("Start");
    repo.write("a.py", "LEEWAY = 7\n");
    repo.git(&["commit", "-qam", "Raise it", "--date=2027-03-01T12:00:00Z"]);
    assert_eq!(repo.reasons_for(&claims).concat().len(), 1);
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
        let verdicts = examine(&repo.project(), &items.map(|item| claim(&item)), Patience::Wait).unwrap();
        let successors: Vec<_> = verdicts.iter().filter_map(|verdict| verdict.lapses[0].replacement()).collect();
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
