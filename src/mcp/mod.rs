//! The MCP server on stdio: a front end like the CLI, over the same operations.

mod consent;
mod schema;
mod tools;
mod workplace;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use consent::Consent;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListResourcesResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    Resource, ResourceContents, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::error::{Error, Result};
use crate::privacy::secrets;
use crate::project::Project;
use crate::workspace::BrainFile;

const INSTRUCTIONS: &str = "This project's memory. get_briefing says what is known; search_sessions and why look things up. \
    log_decision and log_finding add to this session's draft. If something was learned, save before opening a pull request: \
    preview_save, show the user, then confirm_save. Results marked unconfirmed or retired are leads, not rules.";
/// Well under the 10,000 tokens at which Claude Code warns.
const MOST_BYTES: usize = 24_000;

struct Server(Mutex<tools::Tools>);

/// Serves until the agent closes the input.
pub fn serve(project: &Project) -> Result<()> {
    let failed = |cause: String| {
        Error::new(format!("The MCP session failed: {cause}"))
            .hint("An agent starts this command; `brain setup` registers it.")
    };
    let server = Server(Mutex::new(tools::Tools::new(project)));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()
        .map_err(|cause| failed(cause.to_string()))?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|cause| failed(cause.to_string())),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(failed(cause.to_string())),
        }
    });
    runtime.shutdown_background();
    outcome
}

fn uri(brain: &BrainFile) -> String {
    format!("brain://project/{}", brain.label().replace('%', "%25").replace(' ', "%20"))
}

fn response(outcome: Result<String, String>) -> CallToolResponse {
    match outcome {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]).into(),
        Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]).into(),
    }
}

impl Server {
    fn with<T>(&self, work: impl FnOnce(&mut tools::Tools) -> Result<T>) -> Result<T, String> {
        let mut tools = self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let outcome = catch_unwind(AssertUnwindSafe(|| work(&mut tools)))
            .unwrap_or_else(|_| Err(Error::new("brain failed unexpectedly").hint("Carry on without it.")));
        outcome.map_err(|error| {
            secrets::redact(&format!("{}. {}", error.message.trim_end_matches('.'), error.hint.unwrap_or_default()))
                .into_owned()
        })
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_resources().build();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("brain", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(schema::TOOLS.iter().map(schema::Spec::tool).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let spec = schema::TOOLS
            .iter()
            .find(|spec| spec.name == request.name)
            .ok_or_else(|| ErrorData::invalid_params("There is no such tool; list the tools.", None))?;
        // Codex names the session here, and not in the server's environment.
        let caller = context.meta.get("x-codex-turn-metadata").and_then(|turn| turn["session_id"].as_str());
        let arguments = request.arguments.unwrap_or_default();
        if spec.needs_consent() && consent::is_asked_by_form(&context) {
            let question = match self.with(|tools| tools.consent_question(spec, &arguments, caller)) {
                Ok(question) => question,
                Err(text) => return Ok(response(Err(text))),
            };
            match consent::ask(&context, &question, request.input_responses.as_ref()).await {
                Consent::Given => {}
                Consent::Withheld(error) => return Ok(response(self.with(|_| Err(error)))),
                Consent::Awaited(form) => return Ok(form.into()),
            }
        }
        Ok(response(self.with(|tools| tools.call(spec, &arguments, caller))))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        let brains =
            self.with(|tools| tools.project(None)?.brains()).map_err(|text| ErrorData::internal_error(text, None))?;
        let resource = |brain: &BrainFile| {
            Resource::new(uri(brain), brain.label())
                .with_description("The whole brain, with pending sessions applied")
                .with_mime_type("text/markdown")
        };
        Ok(ListResourcesResult::with_all_items(brains.iter().map(resource).collect()))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let read = |tools: &mut tools::Tools| {
            let project = tools.project(None)?;
            let brain = project.brains()?.into_iter().find(|brain| uri(brain) == request.uri);
            let brain = brain.ok_or_else(|| Error::new("There is no such brain").hint("List the resources."))?;
            let snapshot = project.read_brain(&brain)?;
            Ok(snapshot.with_pending().into_owned())
        };
        let text = self.with(read).map_err(|text| ErrorData::resource_not_found(text, None))?;
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, request.uri).with_mime_type("text/markdown")])
            .into())
    }
}
