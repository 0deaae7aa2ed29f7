//! Installs the local embedding model, verified by checksum.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Error, IoContext, Result};
use crate::net;

pub const NAME: &str = "all-MiniLM-L6-v2";
pub const WEIGHTS: &str = "model.safetensors";
pub const VOCABULARY: &str = "vocab.txt";
const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";
const COPY_BUFFER_BYTES: usize = 256 << 10;

struct ModelFile {
    name: &'static str,
    size: u64,
    sha256: &'static str,
}

/// The weights come last, so that their presence means a whole model.
const FILES: [ModelFile; 2] = [
    ModelFile {
        name: VOCABULARY,
        size: 231_508,
        sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
    },
    ModelFile {
        name: WEIGHTS,
        size: 90_868_376,
        sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    },
];

pub fn folder(models: &Path) -> PathBuf {
    models.join(NAME)
}

pub fn is_installed(models: &Path) -> bool {
    FILES.iter().all(|file| folder(models).join(file.name).metadata().is_ok_and(|found| found.len() == file.size))
}

pub enum Origin<'a> {
    Folder(&'a Path),
    /// The address of Hugging Face or a mirror.
    Hub(&'a str),
}

impl Origin<'_> {
    fn open(&self, name: &str) -> Result<Box<dyn Read>> {
        match self {
            Origin::Folder(folder) => {
                let path = folder.join(name);
                let file =
                    File::open(&path).cannot("read", &path).map_err(|error| error.hint(what_a_folder_needs()))?;
                Ok(Box::new(file))
            }
            Origin::Hub(hub) => {
                let url = format!("{}/{REPOSITORY}/resolve/main/{name}", hub.trim_end_matches('/'));
                Ok(Box::new(net::download(&url)?))
            }
        }
    }
}

fn what_a_folder_needs() -> String {
    format!("The folder must hold {WEIGHTS} and {VOCABULARY} from huggingface.co/{REPOSITORY}.")
}

/// Returns whether anything had to be fetched. `progress` is told the bytes done and the size of the current file.
pub fn install(models: &Path, origin: &Origin, progress: &dyn Fn(u64, u64)) -> Result<bool> {
    let folder = folder(models);
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    let mut fetched = false;
    for file in FILES {
        if !file.is_intact_in(&folder) {
            file.fetch(origin, &folder, progress)?;
            fetched = true;
        }
    }
    Ok(fetched)
}

impl ModelFile {
    fn is_intact_in(&self, folder: &Path) -> bool {
        let found = File::open(folder.join(self.name)).and_then(|file| copy_and_hash(file, io::sink(), &|_| {}));
        found.is_ok_and(|sha256| sha256 == self.sha256)
    }

    /// The file gets its name only once its checksum is right.
    fn fetch(&self, origin: &Origin, folder: &Path, progress: &dyn Fn(u64, u64)) -> Result<()> {
        let target = folder.join(self.name);
        // One byte too many is enough to fail the checksum.
        let source = origin.open(self.name)?.take(self.size + 1);
        let mut copy = tempfile::NamedTempFile::new_in(folder).cannot("write to", folder)?;
        let sha256 = copy_and_hash(source, &mut copy, &|done| progress(done, self.size)).cannot("fetch", &target)?;
        if sha256 != self.sha256 {
            return Err(Error::new(format!("The checksum of {} is wrong, so it was not installed", self.name))
                .hint(format!("Try again, or pass --from DIR. {}", what_a_folder_needs())));
        }
        copy.as_file().sync_data().cannot("write", &target)?;
        copy.persist(&target).map_err(|failure| failure.error).cannot("write", &target)?;
        Ok(())
    }
}

/// Copies `source` to `copy` and returns its SHA-256.
fn copy_and_hash(mut source: impl Read, mut copy: impl Write, progress: &dyn Fn(u64)) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; COPY_BUFFER_BYTES];
    let mut done = 0;
    while let read @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
        copy.write_all(&buffer[..read])?;
        done += read as u64;
        progress(done);
    }
    Ok(crate::text::hex(&hasher.finalize()))
}
