//! Branches, revisions and the reflog.

use std::collections::{HashMap, HashSet};

use git2::ErrorCode;

use super::{Commit, Git, ObjectId, lossy, read_git_file};
use crate::error::{Error, Result};

const LOCAL: &str = "refs/heads/";
const REMOTE: &str = "refs/remotes/";
const ORIGIN: &str = "refs/remotes/origin/";
/// What the file `HEAD` holds where the refs are kept in another format, such as reftable.
const PLACEHOLDER_HEAD: &str = "ref: refs/heads/.invalid";

/// One move of HEAD.
struct Move {
    to: ObjectId,
    message: String,
}

/// libgit2's answer, where it has one: that a ref does not exist is an answer too.
fn answered<T>(result: Option<Result<T, git2::Error>>) -> Option<Option<T>> {
    match result? {
        Ok(found) => Some(Some(found)),
        Err(error) if matches!(error.code(), ErrorCode::NotFound | ErrorCode::UnbornBranch) => Some(None),
        Err(_) => None,
    }
}

impl Git {
    /// What the ref with this full name points at.
    fn reference(&self, name: &str) -> Result<Option<ObjectId>> {
        match answered(self.library().map(|repo| repo.refname_to_id(name))) {
            Some(id) => Ok(id.map(ObjectId)),
            None => self.ask_for_id(&["rev-parse", "--quiet", "--verify", name]),
        }
    }

    /// The full name of the ref that `name` stands for, if it is symbolic.
    fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        match answered(self.library().map(|repo| repo.find_reference(name))) {
            Some(reference) => Ok(reference.and_then(|reference| reference.symbolic_target_bytes().map(lossy))),
            None => self.ask_if_any(&["symbolic-ref", "--quiet", name]),
        }
    }

    /// The full names of the refs in `folder`, such as `refs/heads/`.
    fn references_in(&self, folder: &str) -> Result<Vec<String>> {
        let by_library = |repo: &git2::Repository| -> Result<Vec<String>, git2::Error> {
            repo.references_glob(&format!("{folder}*"))?.map(|found| Ok(lossy(found?.name_bytes()))).collect()
        };
        match self.library().map(by_library) {
            Some(Ok(names)) => Ok(names),
            _ => self.ask_list(&["for-each-ref", "--format=%(refname)", folder], '\n'),
        }
    }

    /// The latest `most` moves of HEAD, newest first.
    fn reflog(&self, most: usize) -> Result<Vec<Move>> {
        if let Some(Ok(log)) = self.library().map(|repo| repo.reflog("HEAD")) {
            let moved = |entry: git2::ReflogEntry| Move {
                to: ObjectId(entry.id_new()),
                message: lossy(entry.message_bytes().unwrap_or_default()),
            };
            return Ok(log.iter().take(most).map(moved).collect());
        }
        if self.reference("HEAD")?.is_none() {
            return Ok(Vec::new());
        }
        let limit = format!("--max-count={most}");
        let args = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", &limit, "HEAD", "--"];
        let mut moves = Vec::new();
        for line in self.ask_list(&args, '\n')? {
            let (id, message) = line.split_once(' ').unwrap_or((&line, ""));
            moves.push(Move { to: ObjectId::parse(id)?, message: message.to_owned() });
        }
        Ok(moves)
    }

    /// The commit that `revision` names, if any.
    fn find(&self, revision: &str) -> Result<Option<ObjectId>> {
        let by_library =
            |repo: &git2::Repository| Some(repo.revparse_single(revision).ok()?.peel_to_commit().ok()?.id());
        if let Some(id) = self.library().and_then(by_library) {
            return Ok(Some(ObjectId(id)));
        }
        if revision.starts_with(['-', '^']) {
            return Ok(None);
        }
        // In two steps, as a suffix would become part of a revision such as `:/text`.
        match self.ask_for_id(&["rev-parse", "--quiet", "--verify", revision])? {
            Some(id) => self.ask_for_id(&["rev-parse", "--quiet", "--verify", &format!("{id}^{{commit}}")]),
            None => Ok(None),
        }
    }

    /// The commit whose id starts with `hex`, if this clone has it.
    pub fn find_here(&self, hex: &str) -> Result<Option<ObjectId>> {
        let like = self.reference("HEAD")?;
        let stored = like.and_then(|like| {
            let prefix = git2::Oid::from_str_ext(hex, like.0.object_format()).ok()?;
            self.with_store(like, |store| {
                let id = store.exists_prefix(prefix, hex.len()).ok()?;
                (store.read_header(id).ok()?.1 == git2::ObjectType::Commit).then_some(id)
            })
        });
        Ok(stored.map(ObjectId))
    }

    /// The commit that a user's `revision` names.
    pub fn resolve(&self, revision: &str) -> Result<ObjectId> {
        self.find(revision)?.ok_or_else(|| {
            let hint = match self.is_shallow() {
                true => "This clone is shallow; run `git fetch --unshallow`.",
                false => "Check the name, or fetch it first.",
            };
            Error::new(format!("`{revision}` is not a revision of this repository")).hint(hint)
        })
    }

    /// `None` before the first commit.
    pub fn head_commit(&self) -> Result<Option<Commit>> {
        self.reference("HEAD")?.map(|id| self.commit(id)).transpose()
    }

    /// `None` before the first commit, and where git cannot say.
    pub fn head(&self) -> Option<ObjectId> {
        self.reference("HEAD").ok()?
    }

    /// The branch that is checked out. `None` on a detached HEAD, and where git cannot say.
    pub fn branch(&self) -> Option<String> {
        let file = read_git_file(&self.own_dir.join("HEAD"))?;
        let target = match file.trim() {
            // The second is what an old git's symbolic link to the branch looks like.
            head if head == PLACEHOLDER_HEAD || self.own_dir.join("HEAD").is_symlink() => {
                self.symbolic_target("HEAD").ok()??
            }
            head => head.strip_prefix("ref: ")?.to_owned(),
        };
        target.strip_prefix(LOCAL).map(str::to_owned)
    }

    /// `origin/HEAD`, else `main`, else `master`, else the only branch.
    fn default_branch(&self) -> Result<Option<String>> {
        let of_origin = self.symbolic_target(&format!("{ORIGIN}HEAD"))?;
        if let Some(branch) = of_origin.as_deref().and_then(|target| target.strip_prefix(ORIGIN)) {
            return Ok(Some(branch.to_owned()));
        }
        for usual in ["main", "master"] {
            if !self.tips(usual)?.is_empty() {
                return Ok(Some(usual.to_owned()));
            }
        }
        Ok(if self.references_in(LOCAL)?.len() <= 1 { self.branch() } else { None })
    }

    /// The commits that a branch is at, here and at the origin.
    fn tips(&self, branch: &str) -> Result<Vec<ObjectId>> {
        let tips = [LOCAL, ORIGIN].map(|folder| self.reference(&format!("{folder}{branch}")));
        tips.into_iter().filter_map(Result::transpose).collect()
    }

    /// False where git cannot say.
    pub fn on_default_branch(&self) -> bool {
        self.branch().is_some_and(|branch| self.default_branch().is_ok_and(|default| default == Some(branch)))
    }

    /// Where `head` last met the default branch, here and at the origin. None when that branch is checked out.
    pub fn fork_points(&self, head: ObjectId) -> Result<Vec<ObjectId>> {
        let Some(default) = self.default_branch()?.filter(|default| self.branch().as_ref() != Some(default)) else {
            return Ok(Vec::new());
        };
        self.tips(&default)?.into_iter().filter_map(|tip| self.merge_base(head, tip).transpose()).collect()
    }

    /// Whether the local `branch` is known to have commits that are not checked out.
    pub fn lacks_work_of(&self, branch: &str) -> bool {
        let Ok(Some(tip)) = self.reference(&format!("{LOCAL}{branch}")) else { return false };
        self.head().is_some_and(|head| self.reaches(head, tip).is_ok_and(|is_merged| !is_merged))
    }

    /// For each commit that a fast-forward or clone brought in HEAD's latest `most` moves, where HEAD was before.
    pub fn arrivals(&self, most: usize) -> Result<HashMap<ObjectId, Option<ObjectId>>> {
        let moves = self.reflog(most + 1)?;
        let mut arrivals = HashMap::new();
        for (at, Move { to, message }) in moves.iter().enumerate().take(most) {
            let is_fast_forward = message.contains(": Fast-forward") && !message.starts_with("cherry-pick");
            if is_fast_forward || message.starts_with("clone:") {
                arrivals.insert(*to, moves.get(at + 1).map(|earlier| earlier.to));
            }
        }
        Ok(arrivals)
    }

    /// The local and remote-tracking branches, and those that HEAD's reflog names in checkouts and merges.
    /// What git cannot say is left out, so a name's absence proves nothing.
    pub fn known_branch_names(&self) -> HashSet<String> {
        /// Years of work, and a number that `git log` accepts.
        const MOST_MOVES: usize = 1_000_000;
        let mut names = HashSet::new();
        for local in self.references_in(LOCAL).unwrap_or_default() {
            names.insert(local[LOCAL.len()..].to_owned());
        }
        for remote in self.references_in(REMOTE).unwrap_or_default() {
            names.extend(remote[REMOTE.len()..].split_once('/').map(|(_, branch)| branch.to_owned()));
        }
        for Move { message, .. } in self.reflog(MOST_MOVES).unwrap_or_default() {
            if let Some(both) = message.strip_prefix("checkout: moving from ") {
                names.extend(both.split(" to ").map(str::to_owned));
            } else if let Some((merged, _)) = message.strip_prefix("merge ").and_then(|rest| rest.split_once(':')) {
                names.extend(merged.split(' ').map(str::to_owned));
            }
        }
        names.remove("HEAD");
        names
    }
}
