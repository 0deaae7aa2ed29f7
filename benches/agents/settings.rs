//! Points each program at the mock model, and turns off its telemetry and its updates.

use serde_json::{Value, json};

use crate::programs::Program;
use crate::sandbox::Sandbox;
use crate::server::Server;

pub struct Settings<'a> {
    pub shop: &'a mut Sandbox,
    pub program: &'a Program,
    pub server: &'a Server,
}

impl Settings<'_> {
    pub fn set(&mut self, name: &'static str, value: &str) {
        self.shop.variables.push((name, value.into()));
    }

    fn turn_on(&mut self, names: &[&'static str]) {
        for name in names {
            self.set(name, "true");
        }
    }

    fn write(&self, path: &str, content: Value) {
        self.shop.write(&format!("../home/{path}"), format!("{content:#}\n"));
    }

    fn url(&self) -> String {
        format!("{}/v1", self.server.url)
    }

    /// Some traffic has no switch. A program that honours a proxy sends that to the mock, which refuses it.
    pub fn keep_offline(&mut self) {
        for name in ["HTTPS_PROXY", "HTTP_PROXY"] {
            self.set(name, &self.server.url);
        }
        self.set("NO_PROXY", "127.0.0.1,localhost");
        self.set("DO_NOT_TRACK", "1");
        self.turn_on(&["npm_config_offline"]);
    }
}

pub fn claude_codex_gemini(settings: &mut Settings) {
    *settings.shop = settings.shop.clone().with_agent_programs(settings.server);
    settings.turn_on(&["GEMINI_CLI_TRUST_WORKSPACE"]);
}

pub fn copilot(settings: &mut Settings) {
    settings.turn_on(&["COPILOT_OFFLINE", "GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS"]);
    settings.set("COPILOT_AUTO_UPDATE", "false");
    settings.set("COPILOT_PROVIDER_BASE_URL", &settings.url());
    settings.set("COPILOT_MODEL", settings.program.model);
}

fn opencode_config(settings: &Settings) -> Value {
    let model = settings.program.model;
    let provider =
        json!({"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": settings.url()}, "models": {model: {}}});
    json!({"enabled_providers": ["mock"], "model": format!("mock/{model}"), "provider": {"mock": provider}})
}

pub fn opencode(settings: &mut Settings) {
    settings.turn_on(&["OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH"]);
    settings.turn_on(&["OPENCODE_DISABLE_LSP_DOWNLOAD", "OPENCODE_DISABLE_DEFAULT_PLUGINS"]);
    settings.write(".config/opencode/opencode.json", opencode_config(settings));
}

pub fn kilo(settings: &mut Settings) {
    settings.turn_on(&["KILO_DISABLE_AUTOUPDATE", "KILO_DISABLE_MODELS_FETCH", "KILO_DISABLE_LSP_DOWNLOAD"]);
    settings.turn_on(&["KILO_DISABLE_DEFAULT_PLUGINS", "KILO_DISABLE_SESSION_INGEST", "KILO_DISABLE_PRESENCE"]);
    settings.set("KILO_NO_DAEMON", "1");
    settings.set("KILO_TELEMETRY_LEVEL", "off");
    settings.write(".config/kilo/kilo.json", opencode_config(settings));
}

fn cline(settings: &mut Settings, provider: &str) {
    settings.set("CLINE_NO_AUTO_UPDATE", "1");
    settings.set("CLINE_TELEMETRY_DISABLED", "1");
    let arguments = ["auth", "-p", provider, "-k", "none", "-m", settings.program.model, "-b", &settings.url()];
    settings.program.run(settings.shop, &arguments).unwrap();
}

pub fn cline3(settings: &mut Settings) {
    settings.set("CLINE_SESSION_BACKEND_MODE", "local");
    let choices = json!({"telemetryOptOut": true, "autoUpdateEnabled": false});
    settings.write(".cline/data/settings/global-settings.json", choices);
    cline(settings, "openai-compatible");
}

pub fn cline2(settings: &mut Settings) {
    settings.write(".cline/data/globalState.json", json!({"telemetrySetting": "disabled", "subagentsEnabled": true}));
    cline(settings, "openai");
}

pub fn pi(settings: &mut Settings) {
    settings.set("PI_OFFLINE", "1");
    settings.set("PI_TELEMETRY", "0");
    let models = json!([{"id": settings.program.model}]);
    let provider = json!({"baseUrl": settings.url(), "api": "openai-completions", "apiKey": "none", "models": models});
    settings.write(".pi/agent/models.json", json!({"providers": {"mock": provider}}));
}

pub fn qwen(settings: &mut Settings) {
    settings.set("OPENAI_BASE_URL", &settings.url());
    settings.set("OPENAI_API_KEY", "none");
    settings.set("OPENAI_MODEL", settings.program.model);
    let choices = json!({"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}});
    settings.write(".qwen/settings.json", choices);
}

pub fn kimi(settings: &mut Settings) {
    settings.set("KIMI_DISABLE_TELEMETRY", "1");
    settings.set("KIMI_CODE_NO_AUTO_UPDATE", "1");
    let (url, model) = (settings.url(), settings.program.model);
    let config = format!(
        "default_model = \"alias\"\n[providers.mock]\ntype = \"openai\"\nbase_url = \"{url}\"\napi_key = \"none\"\n\
         [models.alias]\nprovider = \"mock\"\nmodel = \"{model}\"\nmax_context_size = 200000\n"
    );
    settings.shop.write("../home/.kimi-code/config.toml", config);
}

pub fn droid(settings: &mut Settings) {
    settings.turn_on(&["FACTORY_AIRGAP_ENABLED", "FACTORY_DISABLE_KEYRING"]);
    settings.set("FACTORY_DROID_AUTO_UPDATE_ENABLED", "false");
    let model = json!({
        "id": "custom:alias", "model": settings.program.model, "baseUrl": settings.url(), "apiKey": "none",
        "provider": "generic-chat-completion-api",
    });
    settings.write(".factory/settings.json", json!({"cloudSessionSync": false, "customModels": [model]}));
}
