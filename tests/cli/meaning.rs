//! Search by meaning, with the real model and with endpoints.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, eventually, fixture, models};
use crate::server::{Request, Response, Server};
use crate::transcripts::Claude;

fn talk(shop: &Sandbox) {
    let sessions = [
        ("auth", "Users should stay signed in for a week", "I issue a JWT on authentication and refresh it daily."),
        ("css", "The footer overlaps the sidebar", "I moved it into the grid and fixed its margins."),
        ("db", "Postgres is slow on the orders table", "An index on customer_id made it fast."),
        ("tokens", "Expired JWTs must be refused", "The authentication middleware now rejects an expired JWT."),
    ];
    for (id, prompt, reply) in sessions {
        Claude::start(shop, id, "2026-02-01T10:00:00Z").user(prompt).run("ls", Ok("printed-by-a-tool")).reply(reply);
    }
}

#[test]
#[ignore = "needs the embedding model"]
fn embeddings_match_the_reference_implementation() {
    let embedder = brain::models::embed::Embedder::local(models()).unwrap();
    for line in std::fs::read_to_string(fixture("embeddings.jsonl")).unwrap().lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let ours = embedder.embed(&[row["text"].as_str().unwrap().into()]).unwrap().remove(0);
        assert_eq!(ours.len(), 384);
        for (ours, theirs) in ours.iter().step_by(8).zip(row["every_eighth"].as_array().unwrap()) {
            assert!(
                (f64::from(*ours) - theirs.as_f64().unwrap()).abs() < 1e-4,
                "{ours}, not {theirs}, for {}",
                row["text"]
            );
        }
    }
}

#[test]
#[ignore = "needs the embedding model"]
fn login_finds_the_session_that_said_jwt() {
    let shop = Sandbox::new();
    talk(&shop);
    shop.brain(&["search", "How did we handle login?"]).says("brain model install").never_says("JWT");
    shop.install_model();
    assert_eq!(shop.found("footer", "session")[0], "css", "no query waits for a vector");
    eventually(|| shop.found("How did we handle login?", "session").first().is_some_and(|id| id == "auth"));
    shop.json(&["index", "--embed"]);
    for nonsense in ["sourdough hydration ratio", "zxqv wkjh", "medieval falconry"] {
        assert_eq!(shop.hits(&[nonsense]), json!([]), "{nonsense}");
    }
    assert_eq!(shop.json(&["similar", "auth"])["hits"][0]["session"], "tokens");
    shop.brain(&["recall", "--session", "db", "database performance"]).exits(0).says("Postgres");
}

#[test]
fn a_model_with_a_wrong_checksum_is_not_installed() {
    let (mut shop, hub) = (Sandbox::new(), Server::start(|_| (200, vec![], "something else".into())));
    shop.variables.push(("HF_ENDPOINT", hub.url.into()));
    shop.brain(&["model", "install"]).exits(1).says("checksum");
    shop.brain(&["model", "install", "--from", "."]).exits(1).says("model.safetensors");
    shop.brain(&["search", "x", "--mode", "semantic"]).exits(1).says("needs a model");
}

/// Two dimensions: about signing in, or not. The items come in reverse, as only `index` gives their order.
fn vectors(request: &Request) -> Response {
    let item = |(index, text): (usize, &Value)| {
        let is_auth = ["JWT", "login"].iter().any(|word| text.as_str().unwrap().contains(word));
        json!({"index": index, "embedding": if is_auth { [3, 0] } else { [0, 3] }})
    };
    let data: Value = request.body["input"].as_array().unwrap().iter().enumerate().rev().map(item).collect();
    (200, vec![], json!({"data": data}).to_string())
}

fn with_endpoint(server: &Server, more: &str) -> Sandbox {
    let mut shop = Sandbox::new();
    shop.variables.push(("THE_KEY", "hunter2-key".into()));
    shop.configure(&format!("embeddings: {{url: {}/v1, model: first, api_key_env: THE_KEY, {more}}}", server.url));
    talk(&shop);
    shop
}

#[test]
fn an_endpoint_may_omit_the_first_index_refuse_options_and_complain_in_its_own_words() {
    let complaints = [
        (413, json!({"message": "inputs must have less than 512 tokens"})),
        (400, json!({"detail": [{"msg": "Eingabe zu lang"}]})),
        (500, json!({"error": "Input is too long"})),
    ];
    for (status, complaint) in complaints {
        let server = Server::start(move |request| {
            if request.body.get("encoding_format").is_some() {
                return (400, vec![], json!({"detail": "encoding_format is not supported"}).to_string());
            }
            if request.body["input"].as_array().unwrap().iter().any(|text| text.as_str().unwrap().len() > 400) {
                return (status, vec![], complaint.to_string());
            }
            let (status, headers, body) = vectors(request);
            (status, headers, body.replace(r#""index":0,"#, "").replace(r#","index":0"#, ""))
        });
        let shop = with_endpoint(&server, "batch_size: 4");
        Claude::start(&shop, "long", "2026-02-02T10:00:00Z").user("The glaze cracks in the kiln. ".repeat(30));
        shop.json(&["index", "--embed"]);
        let mut found = shop.found("login", "session");
        found.sort();
        assert_eq!(found, ["auth", "tokens"], "{status}");
    }
}

#[test]
fn an_endpoint_gets_redacted_batches_at_its_rate_and_models_never_mix() {
    let server = Server::start(vectors);
    let shop = with_endpoint(&server, "batch_size: 2, requests_per_minute: 600");
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    Claude::start(&shop, "leak", "2026-02-02T10:00:00Z").user(format!("Deploy with {secret}"));
    shop.save("summary: Began\nended: 2026-01-01T10:00:00Z");
    let embedded = shop.json(&["index", "--embed"])["waited_for"]["embedded"].clone();
    let batches = server.requests.lock().unwrap().clone();
    assert!(
        batches.iter().all(
            |batch| batch.body["input"].as_array().unwrap().len() <= 2 && batch.head.contains("bearer hunter2-key")
        )
    );
    assert!(
        batches[batches.len() - 1].at - batches[0].at
            >= std::time::Duration::from_millis(50) * (batches.len() as u32 - 1)
    );
    assert!(batches[0].body["input"][0].as_str().unwrap().contains("Began"), "brain items come first");
    assert_eq!(shop.json(&["index", "--embed"])["waited_for"]["embedded"], 0);
    let mut found = shop.found("login", "session");
    found.sort();
    assert_eq!(found, ["auth", "tokens"]);
    shop.hits(&[&secret]);
    let sent = format!("{:?}", server.requests.lock().unwrap());
    assert!(!sent.contains(&secret) && !sent.contains("printed-by-a-tool"));
    shop.configure(&format!("embeddings: {{url: {}/v1, model: second}}", server.url));
    assert_eq!(shop.json(&["index", "--embed"])["waited_for"]["embedded"], embedded);
}

#[test]
fn passing_failures_are_retried_and_lasting_ones_are_not() {
    let error = |code: &str| json!({"error": {"message": "No: hunter2-key", "code": code}}).to_string();
    let passing = [408, 409, 429, 500, 503].map(|status| (status, error("busy"), true));
    let lasting = [400, 401, 403, 404, 200].map(|status| (status, error("wrong"), false));
    let odd = [
        (429, error("insufficient_quota"), false),
        (200, "<html>".into(), false),
        (200, "{\"data\": []}".into(), false),
    ];
    for (status, body, passes) in passing.into_iter().chain(lasting).chain(odd) {
        let server = Server::start(move |request| {
            if request.number < 2 { (status, vec!["retry-after-ms: 5"], body.clone()) } else { vectors(request) }
        });
        with_endpoint(&server, "").brain(&["index", "--embed"]).exits(i32::from(!passes)).never_says("hunter2");
        assert_eq!(server.requests.lock().unwrap().len(), if passes { 3 } else { 1 }, "{status}");
    }
}

#[test]
fn a_text_with_too_many_tokens_is_cut_and_the_others_stay_whole() {
    let is_long = |text: &Value| text.as_str().unwrap().bytes().filter(u8::is_ascii_digit).count() > 300;
    let server = Server::start(move |request| match request.body["input"].as_array().unwrap().iter().any(is_long) {
        true => (500, vec![], json!({"error": {"message": "input (695 tokens) is too large to process"}}).to_string()),
        false => vectors(request),
    });
    let shop = with_endpoint(&server, "");
    Claude::start(&shop, "dense", "2026-02-02T10:00:00Z").user(format!("JWT ids: {}", "1234567 ".repeat(70)));
    Claude::start(&shop, "late", "2026-02-03T10:00:00Z").user(format!("{} JWT", "Some words. ".repeat(40)));
    shop.json(&["index", "--embed"]);
    let mut found = shop.found("login", "session");
    found.sort();
    assert_eq!(found, ["auth", "dense", "late", "tokens"]);
}

#[test]
fn search_stands_when_the_endpoint_is_down() {
    let shop = with_endpoint(&Server::start(|_| (500, vec!["retry-after: 0"], String::new())), "");
    shop.brain(&["index", "--embed"]).exits(1).says("500");
    let run = shop.brain(&["search", "footer", "--json"]).exits(0).says("keyword only");
    assert_eq!(column(&run.json()["hits"], "session"), ["css"]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs the embedding model"]
fn with_the_model_an_interactive_save_notices_a_repeat_in_other_words() {
    let shop = Sandbox::new();
    shop.save(
        "summary: Began\ngotchas: [Images are resized before upload, The queue is slow]\nended: 2026-01-01T10:00:00Z",
    );
    shop.install_model();
    let args = ["save", "-m", "More", "--gotcha", "Pictures get resized prior to uploading"];
    assert_eq!(shop.json(&[&args[..], &["--dry-run"]].concat())["questions"], json!([]));
    crate::prompts::Terminal::open(&shop, &args).on("seems to repeat", "\r").on("Confirm?", "\r").exits(0);
}
