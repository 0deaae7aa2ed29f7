//! What the names of remotes and branches say.

/// These open the name of a branch, before its task.
const KINDS_OF_WORK: [&str; 6] = ["feature", "feat", "fix", "bugfix", "hotfix", "chore"];
/// In a branch that has one of these, a number is a version or a counter.
const NUMBERED_OTHERWISE: [&str; 8] =
    ["release", "releases", "v", "version", "dependabot", "renovate", "worktree", "patch"];

/// A remote's address as `host/path`, without scheme, credentials, port or `.git`. `None` for a local path.
pub fn plain_address(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.rsplit('@').next()?.split_once('/')?,
        // As in `git@host:path`. One letter before the colon is a drive on Windows.
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?.to_lowercase();
    let path = path.split(['?', '#']).next()?.trim_matches('/');
    Some(format!("{host}/{}", path.strip_suffix(".git").unwrap_or(path)))
}

/// The task that a branch is named after: `feature/task-123-login` gives `task-123`, `fix/42-crash` gives `42`.
pub fn task_of(branch: &str) -> Option<String> {
    let mut first_words = branch.split('/').filter_map(|part| part.split('-').next());
    if first_words.any(|word| NUMBERED_OTHERWISE.contains(&word)) {
        return None;
    }
    branch.rsplit('/').find_map(task_in_part)
}

fn task_in_part(part: &str) -> Option<String> {
    let words: Vec<&str> = part.split(['-', '_']).skip_while(|word| KINDS_OF_WORK.contains(word)).collect();
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_date =
        |word: &str| word.len() == "20260130".len() && chrono::NaiveDate::parse_from_str(word, "%Y%m%d").is_ok();
    match words[..] {
        // A date, as `2026-01-30` or `20260130`.
        [first, second, ..] if is_number(first) && is_number(second) => None,
        [first, ..] if is_date(first) => None,
        [first, ..] if is_number(first) => Some(first.to_owned()),
        [prefix, digits, ..] if is_number(digits) && prefix.starts_with(char::is_alphabetic) => {
            Some(format!("{prefix}-{digits}"))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_of_one_repository_agree_and_hold_no_credentials() {
        for url in [
            "https://me:p/w@GitHub.com/acme/shop.git",
            "git@github.com:acme/shop.git",
            "ssh://git@github.com:22/acme/shop/",
        ] {
            assert_eq!(plain_address(url).as_deref(), Some("github.com/acme/shop"), "{url}");
        }
        assert_eq!(plain_address("../shop.git"), None);
    }

    #[test]
    fn tasks_come_from_branch_names() {
        let cases = [
            ("feature/task-123-login", Some("task-123")),
            ("SHOP-7", Some("SHOP-7")),
            ("fix/42-crash", Some("42")),
            ("fix-42", Some("42")),
            ("main", None),
            ("20260209-fish-completions", None),
            ("release/2026-01", None),
        ];
        for (branch, task) in cases {
            assert_eq!(task_of(branch).as_deref(), task, "{branch}");
        }
    }
}
