//! Flotilla's requests and the sandbox, each held against the requests of the vendor's SDK.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::net::TcpStream;

use flotilla_testkit::{Json, LoggedRequest, Project, json, tools};

use crate::fixture::*;

/// The parameters whose values the platform has chosen.
const CHOSEN: [&str; 9] =
    ["auditId", "k8sId", "masterGroupId", "masterIds", "workersGroupId", "workerId", "computeId", "lbId", "authkey"];

/// Each case's name with its last request, for the cases that sent any.
fn cases(file: &str) -> Vec<(String, Json)> {
    let recording: Json = serde_json::from_str(&tools::recording("dynamix", file)).unwrap();
    let cases = recording["cases"].as_array().unwrap().iter();
    cases
        .filter_map(|case| Some((case["case"].as_str()?.to_owned(), case["requests"].as_array()?.last()?.clone())))
        .collect()
}

fn recorded(name: &str) -> Json {
    let mut all = ["create.json", "calls.json", "auth.json"].into_iter().flat_map(cases);
    all.find(|(case, _)| case.starts_with(name)).unwrap_or_else(|| panic!("no case {name}")).1
}

/// The recorded login of a case, with the sandbox's credentials in place of the examples.
fn recorded_login(project: &Project, name: &str) -> Json {
    let recording: Json = serde_json::from_str(&tools::recording("dynamix", "auth.json")).unwrap();
    let mut login =
        recording["cases"].as_array().unwrap().iter().find(|case| case["case"] == name).unwrap()["requests"][0].clone();
    for (example, variable) in [
        ("example-app-id", "DYNAMIX_APP_ID"),
        ("example-app-secret", "DYNAMIX_APP_SECRET"),
        ("example+user", "DYNAMIX_USER"),
        ("p%26ss%3Dw%2Brd", "DYNAMIX_PASSWORD"),
    ] {
        let escaped = project.variables[variable].replace("+&=", "%2B%26%3D");
        login["body"] = text(&login["body"]).replace(example, &escaped).into();
    }
    login
}

fn text(json: &Json) -> &str {
    json.as_str().unwrap()
}

/// A form's fields in the order sent, or the whole text of each part, sorted by name.
fn fields(content_type: &str, body: &str) -> Vec<String> {
    let Some((_, boundary)) = content_type.split_once("boundary=") else {
        let blank = |field: &str| {
            CHOSEN
                .iter()
                .find(|key| field.starts_with(&format!("{key}=")))
                .map_or(field.to_owned(), ToString::to_string)
        };
        return body.split('&').map(blank).collect();
    };
    let blank = |part: &str| if part.contains("name=\"authkey\"") { "authkey".to_owned() } else { part.to_owned() };
    let mut parts: Vec<_> = body.split(&format!("--{boundary}")).map(blank).collect();
    parts.sort_by_key(|part| part.split('"').nth(1).map(str::to_owned));
    parts
}

#[track_caller]
fn assert_sent(sent: &[LoggedRequest], recorded: &Json) {
    let expected = fields(text(&recorded["headers"]["Content-Type"]), text(&recorded["body"]));
    let is_comparable = |request: &&LoggedRequest| {
        let accepts = recorded["headers"]["Accept"].as_str().unwrap_or("*/*") == request.headers["accept"];
        request.path == recorded["path"] && accepts && request.headers.contains_key("content-length")
    };
    let candidates: Vec<_> = sent
        .iter()
        .filter(is_comparable)
        .map(|request| fields(&request.headers["content-type"], text(&request.body)))
        .collect();
    assert!(candidates.contains(&expected), "expected {expected:#?} among {candidates:#?}");
}

const EVERY_ARGUMENT: &str = r#"sep_id = 1; sep_pool = "pool-a"; cpu = 2; num = 3; ram = 4096; disk = 20
  extnet_id = 7; vins_id = 9; with_lb = true; ha_mode = true; extnet_only = false; desc = "demo cluster"
  additional_sans = ["api.example.test", "192.0.2.10"]
  oidc_cert = "-----BEGIN CERTIFICATE-----\nEXAMPLE\n-----END CERTIFICATE-----\n"
  init_config = jsonencode({ kind = "InitConfiguration" }); cluster_config = jsonencode({ kind = "ClusterConfiguration" })
  kubelet_config = jsonencode({ maxPods = 64 }); kube_proxy_config = jsonencode({ mode = "ipvs" })
  join_config = jsonencode({ kind = "JoinConfiguration" })"#;

const EVERY_GROUP_ARGUMENT: &str = r#"cpu = 2; ram = 2048; disk = 10; worker_sep_id = 1; worker_sep_pool = "pool-a"
  labels = ["a=1", "b=2"]; taints = ["k=v:NoSchedule"]; annotations = ["c=3"]"#;

#[test]
fn flotillas_requests_match_the_sdks() {
    let mut project = project(&[]);
    let named = |name: &str, hcl: String| hcl.replace("\"main\"", &format!("{name:?}"));
    let pool = |num: u32, zone: &str| {
        group("pool1", &format!("{EVERY_GROUP_ARGUMENT}; num = {num}; cloud_init = \"timezone: {zone}\\n\""))
    };
    let others = [
        named("bare", cluster("")),
        named("direct", cluster("extnet_id = 7; with_lb = false; extnet_only = true")),
        named("calico", cluster("").replace("flannel", "Calico")),
        named("weave", cluster("").replace("flannel", "weawenet")),
        block(
            r#"data "dynamix_k8s_list" "it""#,
            r#"bservice_id = 6; by_id = 42; includedeleted = true; ip_address = "192.0.2.10"; lb_id = 5; name = "demo"
            page = 1; size = 50; rg_id = 10; status = "ENABLED"; tech_status = "STARTED""#,
        ),
        block(
            r#"data "dynamix_k8ci_list" "it""#,
            r#"by_id = 3; include_disabled = true; master_driver = "KVM_X86"; worker_driver = "KVM_X86"; name = "k8s"
            network_plugin = "flannel"; page = 1; size = 50; status = "ENABLED""#,
        ),
    ];
    project.configure(&(cluster(EVERY_ARGUMENT) + &pool(2, "UTC") + &others.concat())).apply();
    let edited = EVERY_ARGUMENT.replace("num = 3", "num = 1").replace("demo cluster", "a b&c");
    let edited = |more: &str| cluster(&format!("{edited}; {more}")).replace("\"demo\"", "\"demo2\"");
    project.configure(&(edited("") + &pool(4, "CET"))).apply();
    project.configure(&(edited("") + &pool(3, "UTC"))).apply();
    project.configure(&edited("start = false; enabled = false")).apply();
    edit_cluster(&project, &json!({"status": "DELETED"}));
    project.configure(&edited("")).apply();
    project.set("DYNAMIX_AUTHENTICATOR", "legacy");
    project.configure(&(edited("start = false") + &others[0])).apply();
    project.configure(&edited("")).apply();

    let sent = project.sandbox().take_requests();
    // The others are calls that Flotilla has no use for, or that the SDK gets wrong, or the list with fewer filters.
    let unsent = ["listDeleted", "list by id", "empty description", "sysctl", "a first worker group"];
    for (name, mut request) in ["create.json", "calls.json"].into_iter().flat_map(cases) {
        request["body"] = text(&request["body"]).replace("groupName=temp", "groupName=pool1").into();
        if !unsent.iter().any(|words| name.contains(words)) {
            assert_sent(&sent, &request);
        }
    }
    for case in ["decs3o: first call logs in", "legacy: login reply is a bare key"] {
        assert_sent(&sent, &recorded_login(&project, case));
        assert_sent(&sent, &recorded(case));
    }
    assert_sent(&sent, &recorded("legacy: multipart create"));
}

#[test]
fn special_characters_in_a_name_for_the_certificate_arrive_as_written() {
    let project = project(&[]);
    project.configure(&cluster(r#"additional_sans = ["*.пример.test", "a\\b\"c"]; chipset = "Q35""#)).apply();
    let create = take_changes(&project).remove(0);
    for (name, value) in [("additionalSANs", "*.пример.test"), ("additionalSANs", "a\\b\"c"), ("chipset", "Q35")]
    {
        assert!(create.contains(&format!("name=\"{name}\"\r\n\r\n{value}\r\n")), "{create}");
    }
}

/// Replays recorded requests, with the sandbox's ids and credentials in place of the recorded ones.
struct Replay {
    project: Project,
    substitutes: BTreeMap<String, String>,
    sent: Vec<Json>,
}

impl Replay {
    fn learn(&mut self, recorded: &str, actual: impl ToString) {
        self.substitutes.insert(recorded.into(), actual.to_string());
    }

    #[track_caller]
    fn post(&mut self, request: &Json) -> String {
        let substitute = |word: &str| {
            let bare = word.trim_end_matches(['&', '\r', '\n']);
            self.substitutes.get(bare).map_or(word.to_owned(), |actual| word.replace(bare, actual))
        };
        let fill = |text: &str| text.split_inclusive(['&', '\n']).map(substitute).collect::<String>();
        let body = fill(text(&request["body"]));
        let headers = request["headers"].as_object().unwrap().iter().filter(|(name, _)| *name != "Content-Length");
        let headers: String = headers.map(|(name, value)| format!("{name}: {}\r\n", fill(text(value)))).collect();
        let (path, length) = (text(&request["path"]), body.len());
        let mut stream = TcpStream::connect(self.project.address("dynamix")).unwrap();
        write!(
            stream,
            "POST {path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n{body}"
        )
        .unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200"), "{path} {body}\n{reply}");
        self.sent.push(request.clone());
        reply.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// Sends a case, and checks that the reply has the types that the SDK decoded.
    #[track_caller]
    fn send(&mut self, case: &str) -> Json {
        let request = recorded(case);
        let parse = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Json::from(text));
        let reply = parse(&self.post(&request));
        assert_fits(&reply, &parse(text(&request["mock_body"])), case);
        reply
    }
}

#[track_caller]
fn assert_fits(reply: &Json, model: &Json, place: &str) {
    assert_eq!(std::mem::discriminant(reply), std::mem::discriminant(model), "{place}: {reply}");
    model
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, model)| assert_fits(&reply[key], model, &format!("{place}.{key}")));
    reply.get(0).zip(model.get(0)).into_iter().for_each(|(reply, model)| assert_fits(reply, model, place));
}

#[test]
fn the_sandbox_accepts_the_sdks_requests() {
    let mut replay = Replay { project: project(&[]), substitutes: BTreeMap::new(), sent: Vec::new() };
    replay.project.sandbox().configure(|settings| settings.operation_ms = 0);
    let token = replay.post(&recorded_login(&replay.project, "decs3o: first call logs in"));
    replay.learn("bearer example.id.token", format!("bearer {token}"));
    let preset = format!("bearer {}", replay.project.variables["DYNAMIX_JWT"]);
    replay.learn(text(&recorded("preset token")["headers"]["Authorization"]), preset);
    let key = replay.post(&recorded_login(&replay.project, "legacy: login reply is a bare key"));
    replay.learn("example-login-key", &key);
    replay.learn("authkey=example-login-key", format!("authkey={key}"));
    for (name, _) in cases("create.json") {
        replay.send(&name);
    }
    replay.send("legacy: multipart create");

    let task = replay.send("control plane, every argument");
    replay.learn("auditId=00000000-0000-4000-8000-000000000001", format!("auditId={}", text(&task)));
    let id = replay.send("tasks/get")["result"][0].clone();
    replay.learn("k8sId=42", format!("k8sId={id}"));
    replay.learn("by_id=42", format!("by_id={id}"));
    let record = replay.send("k8s/get");
    let (masters, pool) = (&record["k8sGroups"]["masters"], replay.send("k8s/workersGroupAdd"));
    replay.learn("workersGroupId=102", format!("workersGroupId={pool}"));
    let workers = replay.send("k8s/workerAdd");
    for (parameter, recorded, actual) in [
        ("lbId", 5, &record["lbId"]),
        ("masterGroupId", 100, &masters["id"]),
        ("workersGroupId", 101, &record["k8sGroups"]["workers"][0]["id"]),
        ("computeId", 501, &masters["detailedInfo"][0]["id"]),
        ("masterIds", 502, &masters["detailedInfo"][1]["id"]),
        ("masterIds", 503, &masters["detailedInfo"][2]["id"]),
        ("workerId", 506, &workers[1]),
    ] {
        replay.learn(&format!("{parameter}={recorded}"), format!("{parameter}={actual}"));
    }
    let switches = ["k8s/stop", "k8s/start", "k8s/disable", "k8s/enable", "k8s/restore", "k8s/delete permanently"];
    for (name, request) in cases("calls.json") {
        if !replay.sent.contains(&request) && !switches.contains(&name.as_str()) {
            replay.send(&name);
        }
    }
    for start in ["legacy: login reply is a bare key", "preset token", "controller URL with a trailing slash"] {
        replay.send("k8s/stop");
        replay.send(start);
    }
    for case in switches {
        if case == "k8s/restore" {
            replay
                .project
                .sandbox()
                .edit("dynamix", "cluster", &id.to_string(), &json!({"status": "DELETED"}))
                .unwrap();
        }
        replay.send(case);
    }
}
