//! A fault at every request of a create, an update and a delete.
//!
//! By default a seeded sample runs, which always includes a kill just after the platform has committed the create.
//! With `FLOTILLA_SWEEP=all`, every combination does.

use std::collections::BTreeMap;

use flotilla_testkit::{Cli, Effect, Fault, LoggedRequest, Project, Signal, Way};

use crate::case::Subject;

const SAMPLED_PER_PHASE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Create,
    Update,
    Delete,
}

pub const PHASES: [Phase; 3] = [Phase::Create, Phase::Update, Phase::Delete];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mishap {
    DropBefore,
    DropAfterCommit,
    ServerError,
    Throttle,
    Stop,
    Kill,
}

const MISHAPS: [Mishap; 6] =
    [Mishap::DropBefore, Mishap::DropAfterCommit, Mishap::ServerError, Mishap::Throttle, Mishap::Stop, Mishap::Kill];

impl Mishap {
    fn effect(self) -> Effect {
        match self {
            Self::DropBefore => Effect::DropRequest,
            Self::DropAfterCommit => Effect::DropReply,
            Self::ServerError => Effect::StatusAfterCommit(500),
            Self::Throttle => Effect::Throttle { retry_after: 0 },
            Self::Stop | Self::Kill => Effect::HoldReply,
        }
    }
}

/// Without a refresh, the requests are the operation's own.
const APPLY: &str = "apply -auto-approve -refresh=false";

pub fn sweep(subject: &Subject, phase: Phase) {
    let Some(clean) = prepare(subject, phase, 0) else { return };
    clean.run(APPLY).succeeded();
    let (requests, wanted) = (clean.sandbox().take_requests(), census(&clean));

    let mut plan: Vec<_> = (0..requests.len()).flat_map(|request| MISHAPS.map(|mishap| (request, mishap))).collect();
    if std::env::var("FLOTILLA_SWEEP").is_ok_and(|extent| extent == "all") {
        println!("{} {phase:?}: {} faults", subject.declaration.name, plan.len());
    } else {
        fastrand::Rng::with_seed(subject.declaration.name.bytes().map(u64::from).sum::<u64>() + phase as u64)
            .shuffle(&mut plan);
        plan.truncate(SAMPLED_PER_PHASE);
        let commit = requests.iter().position(|request| request.is_write).filter(|_| phase == Phase::Create);
        plan.extend(commit.map(|request| (request, Mishap::Kill)));
    }
    for (turn, (request, mishap)) in plan.into_iter().enumerate() {
        let LoggedRequest { method, path, .. } = &requests[request];
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            suffer(subject, &prepare(subject, phase, turn).unwrap(), phase, request, mishap, &wanted);
        }));
        assert!(outcome.is_ok(), "{mishap:?} at request {request} ({method} {path}), turn {turn}");
    }
}

/// A project in which one more apply carries out the phase. `None` if the resource has no update.
fn prepare(subject: &Subject, phase: Phase, turn: usize) -> Option<Project> {
    let case = subject.cases.first().unwrap();
    let create = case.steps[0].hcl.as_str();
    let (before, after) = match phase {
        Phase::Create => ("", create),
        Phase::Update => (create, case.steps.get(1).filter(|step| step.action == "update")?.hcl.as_str()),
        Phase::Delete => (create, ""),
    };
    let (cli, way) =
        [(Cli::Tofu, Way::Wrapped), (Cli::Terraform, Way::Installed), (Cli::Tofu, Way::Installed)][turn % 3];
    let project = subject.project(case, cli, way, 0);
    // Operations that end at once make the sequence of requests the same in every run.
    project.sandbox().configure(|settings| settings.operation_ms = 0);
    project.configure(before).apply();
    project.configure(after).sandbox().take_requests();
    Some(project)
}

/// How many objects of each kind exist.
fn census(project: &Project) -> BTreeMap<String, usize> {
    let mut census = BTreeMap::new();
    project.sandbox().objects().into_iter().for_each(|record| *census.entry(record.kind).or_default() += 1);
    census
}

fn suffer(
    subject: &Subject,
    project: &Project,
    phase: Phase,
    request: usize,
    mishap: Mishap,
    wanted: &BTreeMap<String, usize>,
) {
    project.sandbox().inject(Fault::new(mishap.effect()).after(request as u32));
    let running = project.start(APPLY);
    if matches!(mishap, Mishap::Stop | Mishap::Kill) {
        project.await_faults();
        running.signal_group(if mishap == Mishap::Kill { Signal::KILL } else { Signal::INT });
    }
    let output = running.wait();
    project.sandbox().clear_faults();
    if !matches!(mishap, Mishap::Stop | Mishap::Kill) {
        output.succeeded();
    }
    assert!(!project.is_tainted(&subject.address()));

    let kind = subject.cases[0].kind.clone().unwrap_or_default();
    let ids = || {
        project
            .sandbox()
            .objects()
            .into_iter()
            .filter(|record| record.kind == kind)
            .map(|record| record.id)
            .collect::<Vec<_>>()
    };
    let begun = ids();
    project.apply();
    assert_eq!(census(project), *wanted);
    if phase != Phase::Delete {
        assert!(begun.iter().all(|id| ids().contains(id)), "an object was rebuilt");
    }
    project.assert_settled();
    project.destroy();
}
