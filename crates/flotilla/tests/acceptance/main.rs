//! The suite that every resource passes, under both CLIs, wrapped and installed, and the fault sweep.
//!
//! A resource joins with a folder in its platform's `acceptance` directory; `case.rs` describes the files.
#![allow(clippy::panic, clippy::unwrap_used, reason = "this is a test, although it has its own harness")]

mod case;
mod declarations;
mod life;
mod replies;
mod sweep;

use case::Subject;
use flotilla::platforms::PLATFORMS;
use flotilla_engine::Kind;
use flotilla_testkit::{Cli, Way};
use libtest_mimic::{Arguments, Trial};

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name.to_lowercase(), || {
        test();
        Ok(())
    })
}

fn main() {
    let mut trials = Vec::new();
    for platform in PLATFORMS {
        let catalog = (platform.build)();
        trials.push(trial(format!("declarations::{}", platform.name), || declarations::check(platform)));
        for (_, declaration) in catalog.declarations().into_iter().filter(|(kind, _)| *kind == Kind::Resource) {
            let subject = Subject::load(platform, declaration);
            let ways =
                [Cli::Tofu, Cli::Terraform].into_iter().flat_map(|cli| [(cli, Way::Wrapped), (cli, Way::Installed)]);
            for (turn, (cli, way)) in ways.enumerate() {
                let subject = subject.clone();
                trials.push(trial(format!("life::{}::{cli:?}::{way:?}", declaration.name), move || {
                    life::live(&subject, cli, way, turn)
                }));
            }
            // A type that is another's second name shares its cases, and one that reads nothing has no reply.
            let reads = declaration.attributes.iter().any(|attribute| attribute.is_read_back());
            for case in subject.cases.iter().filter(|case| reads && case.types[0] == declaration.name) {
                let (subject, case) = (subject.clone(), case.clone());
                let name = format!("replies::{}::{}", declaration.name, case.name);
                trials.push(trial(name, move || replies::lose_each_field(&subject, &case)));
            }
            trials.extend(sweep::PHASES.map(|phase| {
                let subject = subject.clone();
                trial(format!("sweep::{}::{phase:?}", declaration.name), move || sweep::sweep(&subject, phase))
            }));
        }
    }
    let mut arguments = Arguments::from_args();
    arguments.test_threads = arguments.test_threads.or_else(|| std::env::var("RUST_TEST_THREADS").ok()?.parse().ok());
    libtest_mimic::run(&arguments, trials).exit();
}
