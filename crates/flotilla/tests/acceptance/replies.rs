//! Replies that lack a field, or have null for it, destroy nothing.

use flotilla_engine::schema::Shape;
use flotilla_testkit::{Cli, Effect, Fault, Json, Project, Way};

use crate::case::{Case, Subject};

/// How many copies of the object the first plan reads. That shows how many fields there are.
const FEW: usize = 4;
const MOST_PLANS: usize = 6;

/// State holds the same object many times over, so that one plan reads it with a different field lost each time.
pub fn lose_each_field(subject: &Subject, case: &Case) {
    let project = subject.project(case, Cli::Tofu, Way::Wrapped, 0);
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    // The first update is the step that sets the most.
    let steps: Vec<_> = case.steps.iter().take(2).filter(|step| matches!(&*step.action, "create" | "update")).collect();
    for step in &steps {
        project.configure(&step.hcl).apply();
    }
    let (hcl, state) = (&steps[steps.len() - 1].hcl, project.state());
    project.sandbox().inject(Fault::new(Effect::LoseEachField).always());

    let plan = |copies| {
        copy(subject, case, &project, hcl, &state, copies);
        plan_destroys_nothing(subject, &project, copies);
        project.sandbox().faults().remove(0).turns
    };

    let mut turns = plan(FEW);
    // A request that is not made for each copy is one of the surroundings', or a login.
    let own: Vec<_> =
        turns.iter().filter(|(_, turns)| turns.taken >= FEW).map(|(request, _)| request.clone()).collect();
    assert!(!own.is_empty(), "no request is made for each copy: {turns:#?}");
    for _ in 0..MOST_PLANS {
        let left = own.iter().map(|request| turns[request].needed.saturating_sub(turns[request].taken)).max();
        match left {
            None | Some(0) => return,
            // The surroundings may have had the first turns of a request that they share.
            Some(left) => turns = plan(left + FEW),
        }
    }
    panic!("after {MOST_PLANS} plans, some fields have not been lost: {turns:#?}");
}

fn copy(subject: &Subject, case: &Case, project: &Project, hcl: &str, state: &Json, copies: usize) {
    let mut state = state.clone();
    let mut resources = state["resources"].as_array_mut().unwrap().iter_mut();
    let resource = resources.find(|resource| Project::address_of(resource) == subject.address()).unwrap();
    let numbered = |index: usize| {
        let mut instance = resource["instances"][0].clone();
        instance["index_key"] = index.into();
        instance
    };
    resource["instances"] = (0..copies).map(numbered).collect();
    project.write("terraform.tfstate", &state.to_string());
    let mut header = format!("\"it\" {{\n  count = {copies}");
    if case.shares_reads {
        // Provider instances share nothing.
        let name = subject.platform.name;
        let each = format!("alias = \"each\"\n  for_each = toset([for n in range({copies}) : tostring(n)])");
        project.write("providers.tf", &format!("provider \"{name}\" {{\n  {each}\n}}\n"));
        header += &format!("\n  provider = {name}.each[count.index]");
    }
    project.configure(&hcl.replacen("\"it\" {", &header, 1));
}

/// A reply without its id is an error, after which the CLI still saves what it has planned for the others.
fn plan_destroys_nothing(subject: &Subject, project: &Project, copies: usize) {
    let output = project.try_plan("-out=plan -parallelism=1");
    let output = output.never_says("bug in the provider");
    for line in output.stdout.lines().filter(|line| line.ends_with("was changed outside this configuration")) {
        let argument = subject.declaration.attribute(line.split(' ').nth(1).unwrap());
        let is_map = argument.is_some_and(|argument| matches!(argument.shape, Shape::Map(_)));
        assert!(is_map, "only the lost entry of a map is drift: {line}");
    }
    let plan: Json = serde_json::from_str(&project.run("show -json plan").succeeded().stdout).unwrap();
    let changes = plan["resource_changes"].as_array().cloned().unwrap_or_default();
    for change in &changes {
        let actions = change["change"]["actions"].to_string();
        assert!(!actions.contains("create") && !actions.contains("delete"), "{}{}", output.stdout, output.stderr);
    }
    let errors = output.stderr.matches("Error: ").count();
    let planned = changes.iter().filter(|change| change["name"] == "it").count();
    let have_surroundings_failed = planned == 0 && errors > 0;
    assert!(planned + errors >= copies || have_surroundings_failed, "{}{}", output.stdout, output.stderr);
    assert!(errors <= FEW.max(copies / 4), "too many fields are indispensable:\n{}", output.stderr);
}
