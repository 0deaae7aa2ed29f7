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
///
/// For a repository at `/dev/shop`, it was in these cases. An own branch is a known one that is no trunk.
///
/// | The folder | Its branch | Example |
/// |---|---|---|
/// | Is called a worktree of the repository | Any | `/dev/shop.worktrees/x`, `~/.cursor/worktrees/shop/x` |
/// | Has the repository's name in its path | An own one | `/dev/shop-crash`, `/tmp/agents/shop/x` |
/// | Is beside it, and named after the branch or just `wt` | An own one | `/dev/42-crash` on `fix/42-crash` |
/// | Is directly beside it | An own one of several words | `/dev/hotfix` on `fix/42-crash` |
pub fn was_worktree_of(root: &str, known: &HashSet<String>, folder: &str, branches: &[String]) -> bool {
    let Some(stray) = Stray::seen_from(root, folder) else { return false };
    if stray.is_called_a_worktree() {
        return true;
    }
    let is_own = |branch: &&String| known.contains(*branch) && !TRUNKS.contains(&branch.as_str());
    let Some(branch) = branches.iter().find(is_own).map(|branch| kebab(branch)) else { return false };
    let has_several_words = branch.contains('-');
    stray.has_repository_name()
        || (stray.is_beside && stray.is_named_after(&branch))
        || (stray.is_directly_beside() && has_several_words)
}

/// A vanished folder as it lay towards a repository. All names are in kebab case.
struct Stray {
    repository_name: String,
    /// The parts of its path, from where that leaves the path of the repository's parent folder.
    parts: Vec<String>,
    /// It lay in the repository's parent folder, at any depth.
    is_beside: bool,
}

impl Stray {
    fn seen_from(root: &str, folder: &str) -> Option<Self> {
        let root = usual_spelling(root);
        let folder = usual_spelling(folder);
        let (parent, name) = root.rsplit_once('/')?;
        let shared_parts = parent.split('/').zip(folder.split('/')).take_while(|(own, other)| own == other).count();
        Some(Self {
            repository_name: kebab(name),
            parts: folder.split('/').skip(shared_parts).map(kebab).collect(),
            is_beside: shared_parts == parent.split('/').count(),
        })
    }

    /// `crash` for the part `shop-crash`.
    fn after_repository_name<'a>(&self, part: &'a str) -> Option<&'a str> {
        part.strip_prefix(&self.repository_name)?.strip_prefix('-')
    }

    fn is_called_a_worktree(&self) -> bool {
        // As in `shop.worktrees/x`.
        let is_name_then_word = |part: &String| {
            self.after_repository_name(part).and_then(|rest| rest.split('-').next()).is_some_and(is_worktree_word)
        };
        // As in `worktrees/shop/x`. Dev containers keep whole clones in `workspaces/shop`.
        let is_word_then_name = |[word, name, _worktree]: &[String; 3]| {
            is_worktree_word(word) && word != "workspaces" && *name == self.repository_name
        };
        self.parts.iter().any(is_name_then_word) || self.parts.array_windows().any(is_word_then_name)
    }

    fn has_repository_name(&self) -> bool {
        self.parts.iter().any(|part| *part == self.repository_name || self.after_repository_name(part).is_some())
    }

    /// The parts that say more than "worktrees".
    fn telling_parts(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().filter(|part| !is_worktree_word(part))
    }

    fn is_named_after(&self, branch: &str) -> bool {
        self.telling_parts().next().is_none_or(|part| branch.ends_with(part.as_str()))
    }

    fn is_directly_beside(&self) -> bool {
        self.is_beside && self.telling_parts().count() == 1
    }
}

fn is_worktree_word(word: &str) -> bool {
    WORKTREE_WORDS.contains(&word)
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
