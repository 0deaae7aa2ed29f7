//! The MCP server on stdio: a front end like the CLI, over the same operations. The tools are in `tools/`.

mod arguments;
mod consent;
mod reply;
mod schema;
mod session;
mod tools;
mod workplace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use rmcp::handler::server::tool::ToolCallContext;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse, GetPromptResult,
    Implementation, ListPromptsResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams, Prompt,
    PromptMessage, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource, ResourceContents,
    Role, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use session::{AgentSession, Caller};

use crate::error::{Error, Result};
use crate::memory::{Brain, Compacted};
use crate::project::Project;

const INSTRUCTIONS: &str = "This project's memory. \
    get_briefing says what is known; search_sessions and why look things up. \
    log_decision and log_finding add to this session's draft. \
    If something was learned, save before opening a pull request: preview_save, show the user, then confirm_save. \
    list_unsaved_sessions and read_session let you save earlier sessions. \
    Results marked unconfirmed or retired are leads, not rules.";
/// The name of the one prompt.
const REVIEW: &str = "review_sessions";
const REVIEW_PROMPT: &str = include_str!("../../templates/REVIEW-PROMPT.md");
const MARKDOWN: &str = "text/markdown";

struct Server {
    session: Mutex<AgentSession>,
}

/// Serves until the agent closes the input.
pub fn serve(project: &Project) -> Result<()> {
    let server = Server { session: Mutex::new(AgentSession::new(project)) };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(session_failed)?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(session_failed),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(session_failed(cause)),
        }
    });
    // A thread may still be waiting for input.
    runtime.shutdown_background();
    outcome
}

fn session_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("The MCP session failed: {cause}"))
        .hint("An agent starts this command; `brain setup` registers it.")
}

/// Turns a panic in `work` into an error, so that the agent gets an answer and the server goes on.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new("brain failed unexpectedly").hint("Carry on without it.")))
}

/// [`guarded`] for each step of a future.
async fn guarded_future<T>(work: impl Future<Output = T>) -> Result<T> {
    let mut work = std::pin::pin!(work);
    std::future::poll_fn(|context| match guarded(|| Ok(work.as_mut().poll(context))) {
        Ok(progress) => progress.map(Ok),
        Err(error) => Poll::Ready(Err(error)),
    })
    .await
}

fn uri(label: &str) -> String {
    format!("brain://project/{}", label.replace('%', "%25").replace(' ', "%20"))
}

impl Server {
    fn session(&self) -> MutexGuard<'_, AgentSession> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn project(&self) -> Result<Project> {
        self.session().open_to_read(&Caller::default(), None, None)
    }

    fn brain_labels(&self) -> Result<Vec<String>> {
        let project = self.project()?;
        Ok(project.brains()?.iter().map(|brain| project.label(brain)).collect())
    }

    /// The text of the brain that has the address `wanted`.
    fn brain_text(&self, wanted: &str) -> Result<String> {
        let project = self.project()?;
        let brain = project.brains()?.into_iter().find(|brain| uri(&project.label(brain)) == wanted);
        let brain = brain.ok_or_else(|| Error::new("There is no such brain").hint("List the resources."))?;
        Ok(Brain::read(&project, &brain, Compacted::None)?.markdown(&project))
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_resources().enable_prompts().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("brain", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::list()))
    }

    async fn call_tool(
        &self,
        mut request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = tools::ROUTER.get(&request.name) else {
            return Err(ErrorData::invalid_params("There is no such tool; list the tools.", None));
        };
        let given = request.arguments.take().unwrap_or_default();
        match guarded(|| arguments::tidied(&tool.input_schema, &given)) {
            Ok(tidied) => request.arguments = Some(tidied),
            Err(error) => return Ok(reply::failure(error)),
        }
        let call = tools::ROUTER.call(ToolCallContext::new(self, request, context));
        guarded_future(call).await.unwrap_or_else(|error| Ok(reply::failure(error)))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let description = "Read the sessions that ended unsaved, and save what they taught";
        Ok(ListPromptsResult::with_all_items(vec![Prompt::new(REVIEW, Some(description), None)]))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        if request.name != REVIEW {
            return Err(ErrorData::invalid_params("There is no such prompt; list the prompts.", None));
        }
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, REVIEW_PROMPT)]).into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let labels = guarded(|| self.brain_labels())
            .map_err(|error| ErrorData::internal_error(reply::explained(error), None))?;
        let resource = |label: &String| {
            Resource::new(uri(label), label)
                .with_description("The whole brain, with pending sessions applied")
                .with_mime_type(MARKDOWN)
        };
        Ok(ListResourcesResult::with_all_items(labels.iter().map(resource).collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let text = guarded(|| self.brain_text(&request.uri))
            .map_err(|error| ErrorData::resource_not_found(reply::explained(error), None))?;
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, request.uri).with_mime_type(MARKDOWN)]).into())
    }
}
