//! Has the client ask the person before a save, once, in the way that this client can.
//!
//! An agent with a [`ConsentKey`] asks before each call of a tool that bears it. Any other client that declares
//! elicitation is sent a form. With the rest, only the tool's description and the client's own permissions ask.

use rmcp::RoleServer;
use rmcp::model::{
    ClientResult, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, ElicitationSchema,
    Implementation, InputRequest, InputRequiredResult, InputResponses, MetaObject, ProtocolVersion, ServerRequest,
};
use rmcp::service::RequestContext;

use crate::agents::{AGENTS, ConsentKey};
use crate::error::Error;
use crate::text::short_hash;

/// Long enough that two questions never share a key by chance.
const FORM_KEY_LENGTH: usize = 12;

pub enum Consent {
    Given,
    Withheld(Error),
    /// The client is to show this form, and repeat its call with the answer.
    Awaited(InputRequiredResult),
}

/// The `_meta` of a tool that a person must agree to each call of.
pub fn always_ask() -> MetaObject {
    MetaObject(marks().map(|mark| (mark.key.to_owned(), true.into())).collect())
}

fn marks() -> impl Iterator<Item = &'static ConsentKey> {
    AGENTS.iter().filter_map(|agent| agent.consent_key())
}

/// Whether the client can show a form, and has not asked already.
pub fn is_asked_by_form(context: &RequestContext<RoleServer>) -> bool {
    let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    // A client that names no mode has forms.
    let has_forms = elicitation.is_some_and(|modes| modes.form.is_some() || modes.url.is_none());
    has_forms && !context.client_info().is_some_and(|client| heeds_the_mark(&client))
}

fn heeds_the_mark(client: &Implementation) -> bool {
    let version: Vec<u32> = client.version.split(['.', '-', ' ']).map_while(|part| part.parse().ok()).collect();
    marks().any(|mark| client.name == mark.client_name && version[..] >= mark.since_version[..])
}

/// Puts `question` to the person. Up to protocol 2025-11-25 the server sends a request and waits. After it, the
/// server returns the form as its result, and the client calls again with `answers`.
pub async fn ask(context: &RequestContext<RoleServer>, question: &str, answers: Option<&InputResponses>) -> Consent {
    // A form with no fields is shown as a plain choice to accept or decline.
    let form = ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.to_owned(),
        requested_schema: ElicitationSchema::builder().build_unchecked(),
    });
    let calls_again =
        context.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
    let answer: Option<ElicitResult> = if calls_again {
        // An answer counts only for the very question that was shown.
        let key = short_hash(question, FORM_KEY_LENGTH);
        let Some(answer) = answers.and_then(|answers| answers.get(&key)) else {
            let forms = [(key, InputRequest::Elicitation(form))];
            return Consent::Awaited(InputRequiredResult::from_input_requests(forms.into()));
        };
        serde_json::from_value(answer.clone()).ok()
    } else {
        let request = context.peer.send_request(ServerRequest::ElicitRequest(form));
        match context.ct.run_until_cancelled(request).await {
            Some(Ok(ClientResult::ElicitResult(answer))) => Some(answer),
            _ => None,
        }
    };
    let cause = match answer.map(|answer| answer.action) {
        Some(ElicitationAction::Accept) => return Consent::Given,
        Some(ElicitationAction::Decline) => "The user declined the save",
        _ => "The user gave no answer",
    };
    Consent::Withheld(
        Error::declined(format!("{cause}, so nothing was written"))
            .hint("Any notes stay in the draft, for `brain save`. Call again only if the user asks for it."),
    )
}
