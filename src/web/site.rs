//! From a request to its response: admits it, opens what it is about, and hands it to a page or a write.

use std::path::PathBuf;

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{Html, IntoResponse, Redirect, Response};
use maud::{Markup, html};

use super::access::{self, Access};
use super::address::{Link, Params};
use super::pages::{self, Page};
use super::projects::{Opening, Projects};
use super::view::frame::Frame;
use super::view::parts;
use super::visit::{BRAIN, Coverage, PROJECT, Visit, brain_id, link_from};
use super::writes::{self, Offers, Outcome, Receipt, Receipts};
use super::{Options, assets};
use crate::error::{Error, Result};
use crate::project::{Env, Project};
use crate::search::scope::{Answered, Scope, ScopeOptions};

pub struct Request {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Bytes,
}

pub struct Site {
    pub access: Access,
    env: Env,
    folder: PathBuf,
    /// The value of `--brain`.
    brain: Option<String>,
    options: Options,
    offers: Offers,
    receipts: Receipts,
}

/// An admitted request.
struct Call<'a> {
    path: &'a str,
    params: Params,
    form: Option<Params>,
    /// Known once the sidecar has been opened.
    projects: Projects,
}

impl Site {
    pub fn new(project: &Project, options: Options, access: Access) -> Self {
        let (env, folder, brain) = (project.env.clone(), project.workspace.cwd.clone(), project.wanted.clone());
        Self { access, env, folder, brain, options, offers: Offers::default(), receipts: Receipts::default() }
    }

    pub fn respond(&self, request: &Request) -> Response {
        let Some(path) = self.access.admit(&request.uri, &request.headers) else {
            return (StatusCode::FORBIDDEN, "Open the address that `brain serve` printed.").into_response();
        };
        let is_post = request.method == Method::POST;
        if !(matches!(request.method, Method::GET | Method::HEAD) || (is_post && self.options.can_write)) {
            let why = if is_post { "The dashboard is read-only." } else { "The dashboard takes GET and POST." };
            return (StatusCode::METHOD_NOT_ALLOWED, why).into_response();
        }
        if is_post && !access::is_from_own_page(&request.headers) {
            return (StatusCode::FORBIDDEN, "Only the dashboard's own pages may write.").into_response();
        }
        if let Some(asset) = assets::named(path) {
            return ([("content-type", asset.media_type)], asset.content).into_response();
        }
        // Every link is relative to the first page, and would lead astray from a deeper path.
        if path.contains('/') {
            return Redirect::to(&format!("{}missing", self.access.root())).into_response();
        }
        let params = Params::parse(request.uri.query().unwrap_or_default().as_bytes());
        let form = is_post.then(|| Params::parse(&request.body));
        let mut call = Call { path, params, form, projects: Projects::default() };
        self.answer(&mut call).unwrap_or_else(|error| {
            let status = if is_post { StatusCode::CONFLICT } else { StatusCode::NOT_FOUND };
            let content = html! { h1 { "That cannot be shown" } (self.error(&error)) };
            (status, self.framed(&call, "Not shown", None, content)).into_response()
        })
    }

    fn answer(&self, call: &mut Call) -> Result<Response> {
        if self.options.all {
            let options = ScopeOptions { all: true, ..ScopeOptions::for_listing() };
            call.projects = Scope::run(&self.served_project()?, options, |scope| Ok(Projects::of(scope)))?.answer;
        }
        let receipt = match (call.path, &call.form) {
            ("undo", Some(form)) => self.receipts.undo(&self.env, form)?,
            ("team-mode", Some(form)) => self.receipts.answer_team_mode(&self.env, form)?,
            ("dismiss", Some(_)) => self.visit(call, &pages::REVIEW, pages::dismiss)?.answer,
            (path, _) => {
                let page =
                    pages::at(path).ok_or_else(|| Error::new("There is no such page").hint("Choose one above."))?;
                return self.show(call, page);
            }
        };
        Ok(self.redirect_after(call, receipt))
    }

    /// A form that confirms is shown anew like any other. Only if that gives what the user saw is it written.
    fn show(&self, call: &Call, page: &Page) -> Result<Response> {
        let Answered { answer: mut screen, notes, warnings } = self.visit(call, page, page.render)?;
        let mut notice = self.receipts.show(&call.params);
        match self.offers.take_up(&self.env, screen.offer.take(), call.form.as_ref()) {
            Outcome::Previewed => {}
            Outcome::Written(receipt) => return Ok(self.redirect_after(call, *receipt)),
            Outcome::Refused(error) => notice = self.error(&error),
        }
        let content = html! {
            div #notice { (notice) }
            (parts::warnings(&warnings))
            (screen.content)
            div #notes { @for note in &notes { p.note { (parts::with_code(note)) } } }
        };
        Ok(self.framed(call, &screen.title, screen.live, content).into_response())
    }

    /// Reloading the page that follows a write does not write again.
    fn redirect_after(&self, call: &Call, receipt: Receipt) -> Response {
        let next = link_from(&call.params, receipt.next_page);
        let next = if receipt.has_brain() { next } else { next.without(BRAIN) };
        Redirect::to(&next.with(writes::RECEIPT, self.receipts.file(receipt)).to_string()).into_response()
    }

    fn served_project(&self) -> Result<Project> {
        Project::open(self.env.clone(), &self.folder, self.brain.clone())
    }

    /// Runs `work` on the project and brain that the address names.
    fn visit<T>(&self, call: &Call, page: &Page, work: fn(&Visit) -> Result<T>) -> Result<Answered<T>> {
        let Call { params, form, projects, .. } = call;
        let mut options = ScopeOptions { searches: (page.searches)(params), ..ScopeOptions::default() };
        let chosen = params.get(PROJECT).filter(|_| self.options.all).map(|id| projects.with_id(id)).transpose()?;
        let (mut project, coverage) = match chosen.map(|known| known.opening()) {
            None if self.options.all => (self.served_project()?, Coverage::AllProjects),
            None => (self.served_project()?, Coverage::OneProject),
            Some(Opening::Folder(folder)) => (Project::open(self.env.clone(), folder, None)?, Coverage::OneProject),
            Some(Opening::Transcripts(name)) => {
                options.only_transcripts_of = Some(name);
                (self.served_project()?, Coverage::OnlyTranscripts)
            }
        };
        options.all = coverage != Coverage::OneProject;
        if let Some(id) = params.get(BRAIN).filter(|_| !options.all) {
            let brain = project.brains()?.into_iter().find(|brain| brain_id(brain) == id);
            let brain =
                brain.ok_or_else(|| Error::new("That brain is no longer there").hint("Choose a page above."))?;
            project.want(brain.path.to_string_lossy().into_owned())?;
        }
        let can_write = self.options.can_write;
        Scope::run(&project, options, |scope| {
            work(&Visit { scope, page: page.path, params, form: form.as_ref(), projects, coverage, can_write })
        })
    }

    fn framed(&self, call: &Call, title: &str, live: Option<Link>, content: Markup) -> Html<String> {
        let chosen = call.params.get(PROJECT).and_then(|id| call.projects.with_id(id).ok());
        let name = match chosen {
            Some(known) => known.label.clone(),
            None if self.options.all => "All projects".to_owned(),
            None => self.served_project().and_then(|project| project.name()).unwrap_or_default(),
        };
        let frame = Frame {
            title,
            name: &name,
            section: pages::at(call.path).map(|page| page.section),
            params: &call.params,
            projects: self.options.all.then_some(&call.projects),
            live,
        };
        Html(frame.around(content).into_string())
    }

    fn error(&self, error: &Error) -> Markup {
        let rules = self.served_project().and_then(|project| project.rules());
        parts::error(error, rules.as_ref().ok().map(|rules| &*rules.redactor))
    }
}
