//! Who may read the dashboard, and who may write through it.

use axum::http::{HeaderMap, Uri};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::Durability;
use crate::project::Env;
use crate::store::state;
use crate::text::{hex, sha256};

/// 128 random bits cannot be guessed.
const TOKEN_BYTES: usize = 16;

/// Kept between runs, so that bookmarks work.
#[derive(Default, Serialize, Deserialize)]
struct Stored {
    token: String,
}

pub struct Access {
    /// The first part of every path. A cookie would also be sent to other servers on this machine.
    token: String,
    port: u16,
}

impl Access {
    /// With the token of earlier runs, or a new one.
    pub fn new(env: &Env, port: u16) -> Result<Self> {
        let path = env.sidecar.state().join("dashboard.json");
        let mut stored: Stored = state::read(&path)?;
        if stored.token.len() < 2 * TOKEN_BYTES {
            let mut bytes = [0; TOKEN_BYTES];
            getrandom::fill(&mut bytes).map_err(|error| Error::new(format!("No token could be made: {error}")))?;
            stored.token = hex(&bytes);
            state::write(&env.sidecar, &path, &stored, Durability::Cached)?;
        }
        Ok(Self { token: stored.token, port })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}{}", self.port, self.root())
    }

    /// The path of the first page.
    pub fn root(&self) -> String {
        format!("/{}/", self.token)
    }

    /// The rest of the path, if the request has our token and names this machine.
    /// Another site that points its own name at this machine fails the second test.
    pub fn admit<'a>(&self, uri: &'a Uri, headers: &HeaderMap) -> Option<&'a str> {
        let host = headers.get("host")?;
        let is_local = ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port));
        let (token, page) = uri.path().trim_start_matches('/').split_once('/')?;
        // Hashes are compared, so the time that it takes says nothing of the token.
        (is_local && sha256(token) == sha256(&self.token)).then_some(page)
    }
}

/// Whether an admitted request comes from one of our own pages. A browser lets no page forge that.
pub fn is_from_own_page(headers: &HeaderMap) -> bool {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let origin = header("origin").and_then(|origin| origin.strip_prefix("http://"));
    origin.is_some() && origin == header("host")
}
