//! Repositories of every kind.

use super::*;

#[test]
fn without_git_or_commits_nothing_is_outdated() {
    for repo in [Repo::without_git(), Repo::new()] {
        repo.record(&[ITEM]);
        repo.assert_holds(ITEM);
    }
}

#[test]
fn other_formats_of_refs_ids_and_index_give_the_same_answer() {
    for option in ["--ref-format=reftable", "--object-format=sha256"] {
        let repo = Repo::with_options(&[option]);
        repo.git(&["config", "core.splitIndex", "true"]);
        repo.start();
        repo.drop_function();
        assert_eq!(repo.reasons(ITEM), removed_in("the working tree"), "{option}");
        let dropped = repo.commit("Drop it");
        assert_eq!(repo.reasons(ITEM), removed_in(&dropped), "{option}");
    }
}

/// Beside git, jj leaves HEAD detached, stages nothing, and hides its own folder.
#[test]
fn a_working_copy_as_jj_keeps_it_is_understood() {
    let repo = Repo::started();
    repo.git(&["switch", "-q", "--detach"]);
    repo.write(".jj/.gitignore", "/*\n");
    repo.write(".jj/repo/copy.py", "parse_row\n");
    repo.drop_function();
    assert_eq!(repo.reasons(ITEM), removed_in("the working tree"));
}

#[test]
fn each_worktree_has_its_own_answer() {
    let repo = Repo::started();
    let other = Repo::without_git();
    repo.git(&["worktree", "add", "-q", other.root.to_str().unwrap()]);
    other.drop_function();
    for (worktree, lapses) in [(&repo, 0), (&other, 1), (&repo, 0)] {
        let assessments = examine(&worktree.project_with(&repo.sidecar()), &[claim(ITEM)], Patience::Wait).unwrap();
        assert_eq!(assessments[0].lapses.len(), lapses);
    }
}

#[test]
fn history_that_a_clone_lacks_is_unknown_and_is_not_fetched() {
    let origin = Repo::started();
    origin.drop_function();
    let dropped = origin.commit("Drop it");
    for option in ["--filter=blob:none", "--filter=tree:0"] {
        let clone = origin.clone_with(&[option]);
        let objects = clone.git(&["count-objects", "-v"]);
        let project = clone.project();
        project.git().unwrap().allow_fetching();
        assert_eq!(examine(&project, &[claim(ITEM)], Patience::Wait).unwrap()[0].lapses, [], "{option}");
        assert_eq!(clone.git(&["count-objects", "-v"]), objects, "{option}");
    }
    let shallow = origin.clone_with(&["--depth=1"]);
    shallow.assert_holds(ITEM);
    shallow.git(&["fetch", "-q", "--unshallow"]);
    assert_eq!(shallow.reasons(ITEM), removed_in(&dropped));
}

#[test]
fn a_shallow_clone_sees_what_changed_within_it() {
    let clone = Repo::started().clone_with(&["--depth=1"]);
    clone.drop_function();
    let dropped = clone.commit("Drop it");
    assert_eq!(clone.reasons(ITEM), removed_in(&dropped));
}

#[test]
fn files_outside_a_sparse_checkout_are_still_there() {
    let origin = Repo::started();
    let item = "See far/away.py";
    origin.write("far/away.py", "pass\n");
    origin.record(&[ITEM, item]);
    origin.commit("More");
    let clones = [origin.clone_with(&[]), origin.clone_with(&["--filter=blob:none", "--sparse"])];
    origin.drop_function();
    origin.write("far/away.py", "def parse_row(): pass\n");
    origin.commit("Move it far");
    for clone in clones {
        clone.git(&["sparse-checkout", "set", "--sparse-index", ".agents", "src"]);
        clone.git(&["pull", "-q"]);
        assert!(!clone.root.join("far").exists());
        assert_eq!(clone.reasons_for(&[claim(ITEM), claim(item)]).concat(), [""; 0]);
    }
}

#[test]
fn a_folder_that_became_a_submodule_has_lost_nothing() {
    let library = Repo::started();
    let repo = Repo::started();
    repo.git(&["rm", "-qr", "src"]);
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root.to_str().unwrap(), "src"]);
    repo.commit("Split it off");
    repo.assert_holds(ITEM);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let repo = Repo::started();
    let outside = repo.folder.path().join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::fs::write(outside.join("a.py"), "parse_row\n").unwrap();
    repo.write("lib/a.py", "pass\n");
    repo.commit("More");
    std::fs::remove_dir_all(repo.root.join("lib")).unwrap();
    std::os::unix::fs::symlink(&outside, repo.root.join("lib")).unwrap();
    std::os::unix::fs::symlink(outside.join("a.py"), repo.root.join("link.py")).unwrap();
    repo.drop_function();
    assert_eq!(repo.reasons(ITEM), removed_in("the working tree"));
}
