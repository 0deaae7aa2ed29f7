//! Installs the local embedding model, verified by checksum.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::error::{Error, IoContext, Result};
use crate::net;

pub const NAME: &str = "all-MiniLM-L6-v2";
pub const WEIGHTS: &str = "model.safetensors";
pub const VOCABULARY: &str = "vocab.txt";
const REPOSITORY: &str = "sentence-transformers/all-MiniLM-L6-v2";
/// Each file with its size and SHA-256. The weights come last, so that their presence means a whole model.
const FILES: [(&str, u64, &str); 2] = [
    (VOCABULARY, 231_508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
    (WEIGHTS, 90_868_376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"),
];

pub fn folder(models: &Path) -> PathBuf {
    models.join(NAME)
}

pub fn is_installed(models: &Path) -> bool {
    FILES.iter().all(|(name, size, _)| folder(models).join(name).metadata().is_ok_and(|file| file.len() == *size))
}

pub enum Origin<'a> {
    Folder(&'a Path),
    /// The address of Hugging Face or a mirror.
    Hub(&'a str),
}

/// Returns whether anything had to be fetched. `models` exists.
pub fn install(models: &Path, origin: &Origin, progress: &dyn Fn(u64, u64)) -> Result<bool> {
    let folder = folder(models);
    std::fs::create_dir_all(&folder).cannot("create", &folder)?;
    let mut fetched = false;
    for (name, size, checksum) in FILES {
        let target = folder.join(name);
        if std::fs::File::open(&target)
            .and_then(|file| digest(file, std::io::sink(), &|_| {}))
            .is_ok_and(|found| found == checksum)
        {
            continue;
        }
        let hint = format!("The folder must hold {WEIGHTS} and {VOCABULARY} from huggingface.co/{REPOSITORY}.");
        let source: Box<dyn Read> = match origin {
            Origin::Folder(from) => Box::new(
                std::fs::File::open(from.join(name))
                    .cannot("read", &from.join(name))
                    .map_err(|error| error.hint(&hint))?,
            ),
            Origin::Hub(hub) => {
                Box::new(net::download(&format!("{}/{REPOSITORY}/resolve/main/{name}", hub.trim_end_matches('/')))?)
            }
        };
        let mut copy = tempfile::NamedTempFile::new_in(&folder).cannot("write to", &folder)?;
        if digest(source.take(size + 1), &mut copy, &|done| progress(done, size)).cannot("fetch", &target)? != checksum
        {
            return Err(Error::new(format!("The checksum of {name} is wrong, so it was not installed"))
                .hint(format!("Try again, or pass --from DIR. {hint}")));
        }
        copy.as_file()
            .sync_data()
            .and_then(|()| copy.persist(&target).map(drop).map_err(|failure| failure.error))
            .cannot("write", &target)?;
        fetched = true;
    }
    Ok(fetched)
}

/// Copies `source` to `copy` and returns its SHA-256.
fn digest(mut source: impl Read, mut copy: impl Write, progress: &dyn Fn(u64)) -> std::io::Result<String> {
    let (mut hasher, mut buffer, mut done) = (Sha256::new(), vec![0; 1 << 18], 0);
    while let read @ 1.. = source.read(&mut buffer)? {
        hasher.update(&buffer[..read]);
        copy.write_all(&buffer[..read])?;
        done += read as u64;
        progress(done);
    }
    Ok(crate::text::hex(&hasher.finalize()))
}
