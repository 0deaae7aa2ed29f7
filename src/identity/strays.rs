//! Worktrees that were removed before `brain` ever saw them. Only a session's folder and branches are left.
//!
//! A wrong guess would show one project another's conversations, so two signs must agree.

use std::collections::HashSet;

use super::folder::usual_spelling;
use crate::text::normalize::kebab;

/// Most repositories have these, so they say nothing.
const TRUNKS: [&str; 9] =
    ["main", "master", "trunk", "develop", "development", "dev", "staging", "production", "release"];
/// Words in the names of the folders in which people and tools keep worktrees.
const WORKTREE_WORDS: [&str; 6] = ["worktrees", "worktree", "workspaces", "trees", "wt", "wts"];

/// Whether the vanished `folder`, whose sessions were on `branches`, was a worktree of the repository at `root`,
/// which has or has had the `known` branches.
pub fn was_worktree_of(root: &str, known: &HashSet<String>, folder: &str, branches: &[String]) -> bool {
    let root = usual_spelling(root);
    let folder = usual_spelling(folder);
    let Some((parent, name)) = root.rsplit_once('/') else { return false };
    let name = kebab(name);
    let shared_parts = parent.split('/').zip(folder.split('/')).take_while(|(own, other)| own == other).count();
    let is_beside = shared_parts == parent.split('/').count();
    let parts: Vec<String> = folder.split('/').skip(shared_parts).map(kebab).collect();

    let is_worktree_word = |word: &str| WORKTREE_WORDS.contains(&word);
    let after_name = |part: &'_ String| part.strip_prefix(&name)?.strip_prefix('-').map(str::to_owned);
    // As in `shop.worktrees/x` and `.cursor/worktrees/shop/x`, but not `workspaces/shop`, which is a clone.
    let is_named_worktree = parts.iter().enumerate().any(|(at, part)| {
        let is_last = at + 1 == parts.len();
        let follows_word = at > 0 && is_worktree_word(&parts[at - 1]) && parts[at - 1] != "workspaces";
        after_name(part).is_some_and(|rest| rest.split('-').next().is_some_and(is_worktree_word))
            || (*part == name && follows_word && !is_last)
    });
    if is_named_worktree {
        return true;
    }

    let Some(branch) = branches.iter().find(|branch| known.contains(*branch) && !TRUNKS.contains(&branch.as_str()))
    else {
        return false;
    };
    let has_name = parts.iter().any(|part| *part == name || after_name(part).is_some());
    let own_parts: Vec<&String> = parts.iter().filter(|part| !is_worktree_word(part)).collect();
    let is_named_after_branch = own_parts.first().is_none_or(|part| kebab(branch).ends_with(part.as_str()));
    let is_distinctive = kebab(branch).contains('-');
    has_name || (is_beside && (is_named_after_branch || (is_distinctive && own_parts.len() == 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vanished_folder_needs_two_signs() {
        let known: HashSet<String> = ["main", "feat", "fix/42-crash"].map(String::from).into();
        let cases = [
            ("/dev/shop.worktrees/merged", "deleted-since", true),
            ("/dev/.cursor/worktrees/shop/ab1", "deleted-since", true),
            ("/dev/shop-crash", "fix/42-crash", true),
            ("/tmp/agents/shop/ab1", "fix/42-crash", true),
            ("/dev/42-crash", "fix/42-crash", true),
            ("/dev/hotfix", "fix/42-crash", true),
            ("/dev/wt", "feat", true),
            ("/dev/shop-admin", "main", false),
            ("/dev/shop-admin", "other", false),
            ("/old/shop", "main", false),
            ("/dev/blog", "feat", false),
            ("/dev/blog.worktrees/42-crash", "fix/42-crash", false),
            ("/clients/bank", "fix/42-crash", false),
        ];
        for (folder, branch, expected) in cases {
            assert_eq!(was_worktree_of("/dev/shop", &known, folder, &[branch.into()]), expected, "{folder}");
        }
    }
}
