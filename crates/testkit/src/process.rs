//! A command that is running, and one that has ended.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// Generous, since the tests share a small machine. Only a hang comes near it.
const PATIENCE: Duration = Duration::from_secs(180);

/// Waits until `check` holds.
#[track_caller]
pub fn eventually(what: &str, check: impl FnMut() -> bool) {
    within(PATIENCE, what, check);
}

#[track_caller]
fn within(patience: Duration, what: &str, mut check: impl FnMut() -> bool) {
    let began = Instant::now();
    while !check() {
        assert!(began.elapsed() < patience, "gave up waiting until {what}");
        std::thread::sleep((began.elapsed() / 50).clamp(Duration::from_micros(200), Duration::from_millis(10)));
    }
}

#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// All that it printed, with each run of white space as one space, since the CLI wraps lines.
    pub fn text(&self) -> String {
        self.stdout.split_whitespace().chain(self.stderr.split_whitespace()).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn failed(self) -> Self {
        assert_eq!(self.code, Some(1), "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.text().contains(words), "expected {words:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.text().contains(words), "did not expect {words:?} in:\n{}{}", self.stdout, self.stderr);
        self
    }
}

/// A command in a process group of its own, which is killed if the test ends first.
pub struct Running {
    child: Child,
    streams: [File; 2],
}

impl Running {
    pub fn start(mut command: Command) -> Self {
        let streams = [(); 2].map(|()| tempfile::tempfile().unwrap());
        command.stdin(Stdio::null()).stdout(streams[0].try_clone().unwrap()).stderr(streams[1].try_clone().unwrap());
        Self { child: command.process_group(0).spawn().unwrap(), streams }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// As a terminal does for Ctrl-C, and as job runners do.
    pub fn signal_group(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn signal_leader(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// What it has printed to standard output so far.
    pub fn stdout(&self) -> String {
        use std::os::unix::fs::FileExt;
        let mut bytes = vec![0; self.streams[0].metadata().unwrap().len() as usize];
        self.streams[0].read_exact_at(&mut bytes, 0).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    #[track_caller]
    pub fn wait(self) -> Output {
        self.wait_for(PATIENCE)
    }

    #[track_caller]
    pub fn wait_for(mut self, patience: Duration) -> Output {
        within(patience, "the command ends", || self.has_ended());
        let [stdout, stderr] = self.streams.each_mut().map(|stream| {
            let mut text = String::new();
            stream.rewind().and_then(|()| stream.read_to_string(&mut text)).unwrap();
            text
        });
        Output { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended() {
            self.signal_group(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
