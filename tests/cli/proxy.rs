//! A proxy in the environment is used for other machines, and never for this one.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::server::Server;
use crate::transcripts::Claude;

fn behind(proxy: &Server, variable: &'static str) -> Sandbox {
    let mut shop = Sandbox::new();
    shop.variables.push((variable, proxy.url.clone().into()));
    shop
}

fn heads(server: &Server) -> Vec<String> {
    server.requests.lock().unwrap().iter().map(|request| request.head.clone()).collect()
}

#[test]
fn an_endpoint_on_this_machine_is_reached_directly() {
    let proxy = Server::start(|_| (403, vec![], String::new()));
    let endpoint = Server::start(|request| {
        let texts = request.body["input"].as_array().unwrap().len();
        let data: Vec<_> = (0..texts).map(|index| json!({"index": index, "embedding": [1, 0]})).collect();
        (200, vec![], json!({"data": data}).to_string())
    });
    let cases = [
        ("HTTPS_PROXY", "localhost"),
        ("http_proxy", "127.0.0.1"),
        ("ALL_PROXY", "llm.localhost"),
        ("HTTP_PROXY", "LOCALHOST"),
    ];
    for (variable, host) in cases {
        let shop = behind(&proxy, variable);
        shop.configure(&format!("embeddings: {{url: {}/v1, model: any}}", endpoint.url.replace("127.0.0.1", host)));
        Claude::start(&shop, "chat", "").user("About marmalade");
        let before = heads(&endpoint).len();
        shop.brain(&["index", "--embed"]).exits(0);
        assert!(heads(&endpoint).len() > before, "{host}");
    }
    assert_eq!(heads(&proxy), [""; 0]);
}

#[test]
fn each_step_of_a_redirected_download_is_judged_by_itself() {
    let target = Server::start(|_| (200, vec![], "not the model".into()));
    let to_target: &str = format!("location: {}/file", target.url).leak();
    let proxy = Server::start(move |_| (302, vec![to_target], String::new()));
    // Only the proxy answers for this name.
    let hub = Server::start(|_| (302, vec!["location: http://mirror.invalid/file"], String::new()));
    let mut shop = behind(&proxy, "HTTPS_PROXY");
    shop.variables.push(("HF_ENDPOINT", hub.url.clone().into()));
    shop.brain(&["model", "install"]).exits(1).says("checksum");
    assert_eq!([&hub, &proxy, &target].map(|server| heads(server).len()), [1, 1, 1]);
    assert!(heads(&proxy)[0].starts_with("get http://mirror.invalid/file"));
}
