//! The dashboard: a read-only front end on loopback, over the same operations as the CLI.
//!
//! Invariant: all stored text passes through maud's or comrak's escaping, and the policy below would stop
//! any script, style or image that did not.

mod brain;
mod charts;
mod layout;
mod now;
mod search;
mod timeline;

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Response};
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::Durability;
use crate::privacy::secrets;
use crate::project::{Env, Project};
use crate::search::scope::{Filter, Scope, ScopeOptions};
use crate::store::state;
use crate::text::{hex, sha256};

const USUAL_PORT: u16 = 7377;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
/// 128 random bits cannot be guessed.
const TOKEN_BYTES: usize = 16;
/// One person's tabs need no more, and each page in the making holds an open index.
const MOST_PAGES_AT_ONCE: usize = 4;

struct Asset {
    name: &'static str,
    media_type: &'static str,
    content: &'static str,
}

const ASSETS: [Asset; 3] = [
    Asset { name: "style.css", media_type: "text/css", content: include_str!("assets/style.css") },
    Asset { name: "live.js", media_type: "text/javascript", content: include_str!("assets/live.js") },
    Asset { name: "icon.svg", media_type: "image/svg+xml", content: include_str!("assets/icon.svg") },
];

/// Kept between runs, so that bookmarks work.
#[derive(Default, Serialize, Deserialize)]
struct Access {
    token: String,
}

struct Site {
    env: Env,
    folder: PathBuf,
    brain: Option<String>,
    all: bool,
    /// The first part of every path. A cookie would also be sent to other servers on this machine.
    token: String,
    port: u16,
}

pub struct Dashboard {
    site: Arc<Site>,
    listener: TcpListener,
}

/// The parameters of an address.
struct Params {
    values: HashMap<String, String>,
}

impl Params {
    fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    fn filter(&self, project: &Project, default_since: Option<&str>) -> Result<Filter> {
        let own = |name| self.get(name).map(str::to_owned);
        let mut filter = Filter { task: own("task"), agent: own("agent"), branch: own("branch"), ..Filter::default() };
        let since = self.get("since").or(default_since).filter(|since| *since != "ever");
        filter.keep_between(since, None, project.env.now())?;
        Ok(filter)
    }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("The dashboard cannot run: {cause}")).hint("Choose another port with --port.")
}

/// The token of earlier runs, or a new one.
fn token(env: &Env) -> Result<String> {
    let path = env.sidecar.state().join("dashboard.json");
    let mut access: Access = state::read(&path)?;
    if access.token.len() < 2 * TOKEN_BYTES {
        let mut bytes = [0; TOKEN_BYTES];
        getrandom::fill(&mut bytes).map_err(failed)?;
        access.token = hex(&bytes);
        state::write(&env.sidecar, &path, &access, Durability::Cached)?;
    }
    Ok(access.token)
}

impl Dashboard {
    pub fn bind(project: &Project, port: Option<u16>, all: bool) -> Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        // Port 0 lets the system choose a free one.
        let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind).map_err(failed)?;
        let port = listener.local_addr().map_err(failed)?.port();
        let site = Site {
            env: project.env.clone(),
            folder: project.workspace.cwd.clone(),
            brain: project.wanted.clone(),
            all,
            token: token(&project.env)?,
            port,
        };
        Ok(Self { site: Arc::new(site), listener })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.site.port, self.site.token)
    }

    pub fn run(self) -> Result<()> {
        let Self { site, listener } = self;
        let answer = move |method: Method, uri: Uri, headers: HeaderMap| async move {
            let response = tokio::task::spawn_blocking(move || site.respond(&method, &uri, &headers)).await;
            let safety = [
                ("content-security-policy", POLICY),
                ("referrer-policy", "no-referrer"),
                ("x-content-type-options", "nosniff"),
                ("cache-control", "no-store"),
            ];
            (safety, response.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR))
        };
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(MOST_PAGES_AT_ONCE)
            .build()
            .map_err(failed)?;
        listener.set_nonblocking(true).map_err(failed)?;
        runtime
            .block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener)?, axum::Router::new().fallback(answer)).await
            })
            .map_err(failed)
    }
}

impl Site {
    /// The rest of the path, if the request has our token and names this machine.
    /// Another site that points its own name at this machine fails the second test.
    fn admitted<'a>(&self, uri: &'a Uri, headers: &HeaderMap) -> Option<&'a str> {
        let host = headers.get("host")?;
        let is_local = ["127.0.0.1", "localhost"].iter().any(|name| *host == format!("{name}:{}", self.port));
        let (token, page) = uri.path().trim_start_matches('/').split_once('/')?;
        // Hashes are compared, so the time that it takes says nothing of the token.
        (is_local && sha256(token) == sha256(&self.token)).then_some(page)
    }

    fn respond(&self, method: &Method, uri: &Uri, headers: &HeaderMap) -> Response {
        let Some(page) = self.admitted(uri, headers) else {
            return (StatusCode::FORBIDDEN, "Open the address that `brain serve` printed.").into_response();
        };
        if method != Method::GET && method != Method::HEAD {
            return (StatusCode::METHOD_NOT_ALLOWED, "The dashboard is read-only.").into_response();
        }
        if let Some(asset) = ASSETS.iter().find(|asset| asset.name == page) {
            return ([("content-type", asset.media_type)], asset.content).into_response();
        }
        let params = Params { values: Query::try_from_uri(uri).map(|Query(values)| values).unwrap_or_default() };
        match self.page(page, &params) {
            Ok(content) => self.whole_page(page, content).into_response(),
            Err(error) => {
                let hint = error.hint.as_deref().unwrap_or_default();
                let content = layout::empty(&secrets::redact(&error.message), hint);
                (StatusCode::NOT_FOUND, self.whole_page(page, content)).into_response()
            }
        }
    }

    /// Puts the navigation around `content`.
    fn whole_page(&self, page: &str, content: Markup) -> Html<String> {
        let name = if self.all { "All projects" } else { crate::files::file_name(&self.folder) };
        Html(layout::page(name, page, content).into_string())
    }

    fn page(&self, page: &str, params: &Params) -> Result<Markup> {
        let render = match page {
            "" => now::page,
            "brain" => brain::page,
            "timeline" => timeline::page,
            "session" => timeline::session,
            "search" => search::page,
            "charts" => charts::page,
            _ => return Err(Error::new("There is no such page")),
        };
        let project = Project::open(self.env.clone(), &self.folder, self.brain.clone())?;
        let options = ScopeOptions { all: self.all, searches: page == "search", ..ScopeOptions::default() };
        let answered = Scope::run(&project, options, |scope| render(scope, params))?;
        Ok(html! {
            // The brain's own page puts each warning beside its brain.
            @if page != "brain" { (layout::warnings(&answered.warnings)) }
            (answered.answer)
            @for note in &answered.notes { p.note { (note) } }
        })
    }
}
