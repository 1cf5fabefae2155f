//! The sandbox's controls, as a test may use them.

use std::ops::Deref;

use flotilla_sandbox::{Control, Fault, Sandbox};

/// A fault that never strikes leaves a test with nothing tested, so that fails it.
pub struct Controls(pub(crate) Sandbox);

impl Controls {
    /// Removes every fault, and gives them with their counts.
    #[track_caller]
    pub fn clear_faults(&self) -> Vec<Fault> {
        let faults = self.0.control().clear_faults();
        let idle: Vec<_> = faults.iter().filter(|fault| fault.fired == 0).collect();
        assert!(idle.is_empty(), "these faults never struck: {idle:#?}");
        faults
    }
}

impl Deref for Controls {
    type Target = Control;

    fn deref(&self) -> &Control {
        self.0.control()
    }
}

impl Drop for Controls {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.clear_faults();
        }
    }
}

#[cfg(test)]
mod tests {
    use flotilla_sandbox::{Effect, Options};

    use super::*;

    #[test]
    #[should_panic(expected = "never struck")]
    fn a_fault_that_never_strikes_fails_the_test() {
        let directory = tempfile::tempdir().unwrap();
        let controls = Controls(Sandbox::start(directory.path(), Options::default()).unwrap());
        controls.inject(Fault::new(Effect::DropReply));
    }
}
