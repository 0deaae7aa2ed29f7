//! The dashboard: a front end on loopback, over the same operations as the CLI.
//!
//! `site` takes a request, and opens a [`visit::Visit`] for one of the `pages`, which are made of the parts in `view`.
//! A page never writes. It may offer a write, which `writes` keeps until a later request confirms it.
//!
//! Invariant: all stored text passes through maud's or pulldown-cmark's escaping, and the policy below would stop
//! any script, style or image that did not.

mod access;
mod address;
mod assets;
mod pages;
mod projects;
mod site;
mod view;
mod visit;
mod writes;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};

use crate::error::{Error, Result};
use crate::project::Project;
use access::Access;
use site::{Request, Site};

const USUAL_PORT: u16 = 7377;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const SAFETY_HEADERS: [(&str, &str); 4] = [
    ("content-security-policy", POLICY),
    // Other sites are told nothing. With no referrer at all, a browser would not name the origin of our own forms.
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
];
/// One person's tabs need no more, and each page in the making holds an open index.
const MOST_PAGES_AT_ONCE: usize = 4;

#[derive(Clone, Copy)]
pub struct Options {
    pub port: Option<u16>,
    /// Every project, not only this one.
    pub all: bool,
    pub can_write: bool,
}

pub struct Dashboard {
    site: Arc<Site>,
    listener: TcpListener,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("The dashboard cannot run: {cause}")).hint("Choose another port with --port.")
}

impl Dashboard {
    pub fn bind(project: &Project, options: Options) -> Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        // Port 0 lets the system choose a free one.
        let listener = options.port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind).map_err(failed)?;
        let access = Access::new(&project.env, listener.local_addr().map_err(failed)?.port())?;
        Ok(Self { site: Arc::new(Site::new(project, options, access)), listener })
    }

    pub fn address(&self) -> String {
        self.site.access.address()
    }

    pub fn run(self) -> Result<()> {
        let Self { site, listener } = self;
        let answer = move |method: Method, uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let request = Request { method, uri, headers, body };
            let response = tokio::task::spawn_blocking(move || site.respond(&request)).await;
            (SAFETY_HEADERS, response.map_err(|_| StatusCode::INTERNAL_SERVER_ERROR))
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
