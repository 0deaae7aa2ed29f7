//! What is outdated, and what is not.

use super::*;

#[test]
fn one_refactor_outdates_an_item_of_each_kind() {
    let repo = Repo::new();
    let items = [
        "Rows go through parse_row",
        "Tolerance is 30 seconds (`LEEWAY`)",
        "The pool size is 10",
        "Dates are handled in src/dates.rs",
        "Check with `npm run lint`",
        "Run make deploy to release",
        "HTTP goes through reqwest",
    ];
    repo.write("src/lib.rs", "const LEEWAY: u64 = 30;\nconst POOL_SIZE: usize = 10;\nfn parse_row(line: &str) {}\n");
    repo.write("src/dates.rs", "fn today() {}\n");
    repo.write("package.json", "{\"scripts\": {\n\"lint\": \"eslint .\"\n}}");
    repo.write("Makefile", "deploy:\n\t./go\n");
    repo.write("Cargo.toml", "[dependencies]\nreqwest = \"1\"\n");
    repo.record(&items);
    repo.commit("Start");
    let claims = items.map(claim);
    assert_eq!(repo.reasons_for(&claims).concat(), [""; 0]);

    repo.write("src/lib.rs", "const LEEWAY: u64 = 5;\nconst POOL_SIZE: usize = 4;\nfn read_row(line: &str) {}\n");
    repo.git(&["mv", "src/dates.rs", "src/time.rs"]);
    repo.write("package.json", "{\"scripts\": {\n\"check\": \"eslint .\"\n}}");
    repo.write("Makefile", "all:\n\t./deploy\nother:\n");
    repo.write("Cargo.toml", "[dependencies]\nureq = \"1\"\n");
    let expected = |place: &str| {
        [
            format!("`parse_row` was removed in {place}; probably now `read_row`"),
            format!("`LEEWAY` changed from 30 to 5 in {place}"),
            format!("`POOL_SIZE` changed from 10 to 4 in {place}"),
            format!("`src/dates.rs` was removed in {place}; probably now `src/time.rs`"),
            format!("the script `lint` was removed in {place}; probably now `check`"),
            format!("the make target `deploy` was removed in {place}"),
            format!("the dependency `reqwest` was removed in {place}"),
        ]
    };
    assert_eq!(repo.reasons_for(&claims).concat(), expected("the working tree"));
    let refactor = repo.commit("Refactor");
    repo.commit("Later");
    assert_eq!(repo.reasons_for(&claims).concat(), expected(&refactor));
}

#[test]
fn a_name_that_moved_or_was_never_held_is_not_outdated() {
    let repo = Repo::new();
    let item = "`parse_row` calls `outside_api` and writes logs/run.log";
    repo.write("a.py", "def parse_row(): pass\n");
    repo.record(&[item]);
    repo.commit("Start");
    repo.assert_holds(item);
    repo.remove("a.py");
    repo.write("new/b.py", "def parse_row(\n    line,\n):\n    return 1\n");
    repo.assert_holds(item);
    repo.commit("Move");
    repo.assert_holds(item);
}
