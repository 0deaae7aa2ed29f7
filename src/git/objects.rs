//! Reading commits and files by their ids.

use std::collections::HashSet;
use std::fmt;

use git2::{ObjectFormat, Odb, Oid};

use super::program::malformed;
use super::{Git, configure_library, lossy, read_git_file};
use crate::error::{Error, Result};

/// The SHA-1 or SHA-256 name of a commit, folder or file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(pub(super) Oid);

impl ObjectId {
    pub(super) fn parse(hex: &str) -> Result<Self> {
        let format = match hex.len() {
            40 => ObjectFormat::Sha1,
            64 => ObjectFormat::Sha256,
            _ => return Err(malformed(format!("object id `{hex}`"))),
        };
        Oid::from_str_ext(hex, format).map(Self).map_err(|_| malformed(format!("object id `{hex}`")))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: ObjectId,
    pub tree: ObjectId,
    /// Empty for the first commit, and where a shallow clone ends.
    pub parents: Vec<ObjectId>,
    pub author: String,
    /// When it was authored, in seconds since 1970.
    pub time: i64,
    /// How many seconds the author's clock was ahead of UTC.
    pub utc_offset: i64,
    pub message: String,
}

impl Commit {
    fn parse(id: ObjectId, bytes: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(bytes);
        let (headers, message) = text.split_once("\n\n").unwrap_or((&text, ""));
        let values = |name: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(name));
        let tree = values("tree ").next().ok_or_else(|| malformed(format!("commit {id}")))?;
        // `Name <address> 1700000000 +0100`
        let author = values("author ").next().unwrap_or_default();
        let mut moment = author.rsplit('>').next().unwrap_or_default().split_whitespace();
        let mut number = || moment.next().and_then(|digits| digits.parse::<i64>().ok()).unwrap_or(0);
        let time = number();
        // Hours and minutes, as the digits of one number.
        let zone = number() % 10_000;
        Ok(Self {
            id,
            tree: ObjectId::parse(tree)?,
            parents: values("parent ").map(ObjectId::parse).collect::<Result<_>>()?,
            author: author.split('<').next().unwrap_or_default().trim().to_owned(),
            time,
            utc_offset: zone / 100 * 3600 + zone % 100 * 60,
            message: message.to_owned(),
        })
    }

    /// The message's first paragraph, on one line.
    pub fn subject(&self) -> String {
        let lines = self.message.trim_start().lines().map(str::trim).take_while(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join(" ")
    }

    pub fn first_parent(&self) -> Option<ObjectId> {
        self.parents.first().copied()
    }
}

impl Git {
    /// Where two revisions that a user named last met.
    pub fn common_ancestor(&self, first: ObjectId, second: ObjectId) -> Result<ObjectId> {
        let hint = "If the clone is shallow, run `git fetch --unshallow`; in GitHub Actions set `fetch-depth: 0`.";
        self.merge_base(first, second)?
            .ok_or_else(|| Error::new("The two revisions have no common history here").hint(hint))
    }

    /// The content of the file `id`, which belongs at `path`. What is no text may have been encrypted by a filter.
    pub fn file_content(&self, id: ObjectId, path: &str) -> Result<Vec<u8>> {
        let stored = self.blob(id)?;
        let is_text = encoding_rs::Encoding::for_bom(&stored).is_some() || str::from_utf8(&stored).is_ok();
        if is_text { Ok(stored) } else { self.blob_as_checked_out(id, path) }
    }

    /// Gives `look` libgit2's view of the objects. An object means the same under any extension, as its id is its
    /// hash, so the objects are opened by themselves where the repository is refused. `like` shows the kind of hash.
    pub(super) fn with_store<T>(&self, like: ObjectId, look: impl FnOnce(&Odb) -> Option<T>) -> Option<T> {
        if let Some(repo) = self.library() {
            return look(&repo.odb().ok()?);
        }
        let open = || {
            configure_library();
            let store = Odb::new_ext(like.0.object_format()).ok()?;
            store.add_disk_alternate(self.common_dir.join("objects").to_str()?).ok()?;
            Some(store)
        };
        look(self.bare_store.get_or_init(open).as_ref()?)
    }

    /// Gives `parse` the content of an object, fetched first if a partial clone lacks it and may fetch.
    pub(super) fn read<T>(&self, id: ObjectId, parse: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
        let stored = || self.with_store(id, |store| Some(parse(store.read(id.0).ok()?.data())));
        if let Some(parsed) = stored() {
            return parsed;
        }
        self.fetch_missing([id])?;
        stored().unwrap_or_else(|| parse(&self.read_by_program(id)?))
    }

    fn read_by_program(&self, id: ObjectId) -> Result<Vec<u8>> {
        let output = self.ask_with_input(&["cat-file", "--batch"], format!("{id}\n").as_bytes())?;
        // A line with the id, type and size, then the content and a newline. For a missing object, one line alone.
        let start = memchr::memchr(b'\n', &output).map_or(output.len(), |end| end + 1);
        match output[start..].split_last() {
            Some((_, content)) => Ok(content.to_vec()),
            None => Err(Error::new(format!("The repository lacks the object {id}")).hint("Check it with `git fsck`.")),
        }
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read(id, |bytes| Ok(bytes.to_vec()))
    }

    /// A file as a checkout would write it to `path`, after filters such as git-crypt's.
    pub fn blob_as_checked_out(&self, id: ObjectId, path: &str) -> Result<Vec<u8>> {
        self.ask(&["cat-file", "--filters", &format!("--path={path}"), &id.to_string()])
    }

    pub fn commit(&self, id: ObjectId) -> Result<Commit> {
        let mut commit = self.read(id, |bytes| Commit::parse(id, bytes))?;
        if self.is_shallow_end(id) {
            commit.parents.clear();
        }
        Ok(commit)
    }

    fn shallow_ends(&self) -> &HashSet<ObjectId> {
        self.shallow_ends.get_or_init(|| {
            let listed = read_git_file(&self.common_dir.join("shallow")).unwrap_or_default();
            listed.lines().filter_map(|line| ObjectId::parse(line).ok()).collect()
        })
    }

    pub fn is_shallow(&self) -> bool {
        !self.shallow_ends().is_empty()
    }

    /// Whether a shallow clone lacks what came before `commit`.
    pub fn is_shallow_end(&self, commit: ObjectId) -> bool {
        self.shallow_ends().contains(&commit)
    }

    /// `tip`, its first parent, that one's first parent, and so on.
    pub fn first_parents(&self, tip: ObjectId) -> Box<dyn Iterator<Item = Result<ObjectId>> + '_> {
        // libgit2's walk takes parents from git's commit graph, without reading the commits.
        let walk = |repo| {
            let mut walk = git2::Repository::revwalk(repo).ok()?;
            walk.push(tip.0).and_then(|()| walk.simplify_first_parent()).ok()?;
            Some(walk)
        };
        let mut walk = self.library().filter(|_| !self.is_shallow()).and_then(walk);
        let mut last: Option<ObjectId> = None;
        Box::new(std::iter::from_fn(move || {
            // Where the walk ends, for whatever reason, the commit itself says whether it has a parent.
            let walked = walk.as_mut().and_then(|walk| walk.next()?.ok());
            if walked.is_none() {
                walk = None;
            }
            let next = match (walked, last) {
                (Some(id), _) => ObjectId(id),
                (None, None) => tip,
                (None, Some(last)) => match self.commit(last) {
                    Ok(commit) => commit.first_parent()?,
                    Err(error) => return Some(Err(error)),
                },
            };
            last = Some(next);
            Some(Ok(next))
        }))
    }

    /// Every commit that a ref or any worktree's HEAD reaches, newest first.
    pub fn all_commits(&self) -> Result<Vec<ObjectId>> {
        lossy(&self.ask(&["rev-list", "--all"])?).lines().map(ObjectId::parse).collect()
    }

    /// Where the histories of two commits last met. `None` if they never did, as far as this clone goes back.
    pub fn merge_base(&self, first: ObjectId, second: ObjectId) -> Result<Option<ObjectId>> {
        match self.library().map(|repo| repo.merge_base(first.0, second.0)) {
            Some(Ok(base)) => Ok(Some(ObjectId(base))),
            Some(Err(error)) if error.class() == git2::ErrorClass::Merge => Ok(None),
            _ => self.ask_for_id(&["merge-base", &first.to_string(), &second.to_string()]),
        }
    }

    /// Whether `commit` is `tip` or in its history.
    pub fn reaches(&self, tip: ObjectId, commit: ObjectId) -> Result<bool> {
        Ok(tip == commit || self.merge_base(tip, commit)? == Some(commit))
    }

    pub(super) fn ask_for_id(&self, args: &[&str]) -> Result<Option<ObjectId>> {
        self.ask_if_any(args)?.map(|hex| ObjectId::parse(&hex)).transpose()
    }
}
