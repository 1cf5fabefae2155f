//! What each step costs, beside the vendor's recorded calls. Both providers make an object's calls one after another.

use flotilla_testkit::tools::recording;
use flotilla_testkit::{Effect, Fault, Json};

use crate::ocean::{GROUP, applied, block, cluster, group, project, take_bodies};

const APPLY: &str = "apply -auto-approve -refresh=false";

/// For each step of the recording's cluster and group, the vendor's requests and ours.
fn costs(name: &str, kind: &str) -> [String; 2] {
    let (project, recorded) = (project(), recording("spotinst", "calls.jsonl"));
    let recorded: Vec<Json> = recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let hcl = recording("spotinst", &format!("{name}/1.tf"));
    let hcl = &hcl[hcl.find("resource").unwrap()..];
    let types = [kind.to_owned(), format!("{kind}_virtual_node_group")];
    let mut costs = [Vec::new(), Vec::new()];
    let mut cost = |step: &str, commands: &[String]| {
        commands.iter().for_each(|command| drop(project.run(command).succeeded()));
        let requests = project.sandbox().take_requests();
        let of_group = requests.iter().filter(|sent| sent.path.contains("NodeGroup") || sent.path.ends_with("roll"));
        let of_group = of_group.count();
        for ((costs, kind), ours) in costs.iter_mut().zip(&types).zip([requests.len() - of_group, of_group]) {
            let theirs = recorded.iter().find(|run| run["type"] == *kind && run["step"] == step);
            costs.extend(theirs.map(|run| format!("{step} {} {ours}", run["calls"].as_array().unwrap().len())));
        }
    };
    project.configure(hcl);
    cost("create", &[APPLY.into()]);
    cost("refresh", &["plan".into()]);
    project.configure(&hcl.replace("\"demo\"", "\"other\"").replace("\"workers\"", "\"others\""));
    cost("update", &[APPLY.into()]);
    if kind.ends_with("np") {
        let rolling = format!("\"rolled\"\n{}", block("update_policy", "should_roll = true"));
        project.configure(&hcl.replace("\"demo\"", "\"other\"").replace("\"workers\"", &rolling));
        cost("roll", &[APPLY.into()]);
    }
    let addresses = [format!("{}.c", types[0]), format!("{}.g", types[1])];
    let imports = addresses.map(|address| format!("import {address} {}", project.id(&address)));
    std::fs::remove_file(project.path("terraform.tfstate")).unwrap();
    cost("import", &imports);
    cost("delete", &["destroy -auto-approve -refresh=false".into()]);
    costs.map(|costs| costs.join(", "))
}

/// The further requests look for namesakes, and for a roll that is under way.
#[test]
fn each_step_keeps_its_number_of_requests() {
    let current = [
        "create 2 3, refresh 1 1, update 2 2, import 1 1, delete 1 1",
        "create 2 3, refresh 1 1, update 2 2, roll 3 4, import 1 1, delete 1 1",
    ];
    let retired = [
        "create 3 6, refresh 1 1, update 2 2, import 1 1, delete 1 1",
        "create 2 3, refresh 1 1, update 2 2, delete 1 1",
    ];
    let measured = [costs("np-minimal", "spotinst_ocean_aks_np"), costs("v1-minimal", "spotinst_ocean_aks")];
    assert_eq!(measured, [current, retired]);
}

#[test]
fn groups_share_a_list_but_a_lost_reply_gets_a_new_one() {
    let project = applied(&cluster(""));
    project.configure(&(cluster("") + &group("count = 6").replace("\"web\"", "\"web-${count.index}\"")));
    project.run("plan -refresh=false -parallelism=1").succeeded();
    assert!(take_bodies(&project, "GET").len() < 3);
    project.sandbox().inject(Fault::new(Effect::DropReply).on("POST", "/virtualNodeGroup"));
    project.apply();
    assert_eq!((take_bodies(&project, "POST").len(), project.instances(GROUP).len()), (6, 6));
}
