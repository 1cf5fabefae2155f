//! One call of the CLI: its deadline, its waits, and what it has learnt so far.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use flotilla_plugin::{Diagnostic, Value, catch_panic};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value as Json;
use tokio::sync::OwnedMutexGuard;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::{Cause, Client, Error, Id, OperationId, Outcome, Result, progress};

/// A wait looks again after half the time that it has lasted, within these bounds: quick operations end quickly,
/// and a long one is noticed within the upper bound.
const POLL_INTERVAL: (Duration, Duration) = (Duration::from_millis(50), Duration::from_millis(2500));
/// A wait outlasts this many refusals or garbled replies in a row.
const POLL_REFUSALS: u32 = 3;
/// For how long after a write its object or operation may still be unknown to a read.
const VISIBILITY_LAG: Duration = Duration::from_secs(30);

/// Long waits all look at the same moments, so that a platform can answer them with one call.
fn until_next_look(began: Instant) -> Duration {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    let (shortest, longest) = POLL_INTERVAL;
    match began.elapsed() / 2 {
        interval if interval < longest => interval.max(shortest),
        _ => longest - Duration::from_nanos((EPOCH.elapsed().as_nanos() % longest.as_nanos()) as u64),
    }
}

/// What one look at something awaited found.
pub enum Progress<T> {
    Done(T),
    /// With the status in words, which a timeout reports.
    Pending(String),
}

pub struct Context {
    subject: String,
    stop: CancellationToken,
    allowed: Duration,
    deadline: Instant,
    pub(crate) writes_files: bool,
    /// Flotilla created the object.
    pub(crate) is_own: bool,
    learnt: Mutex<Learnt>,
}

/// Kept outside the step's own future, so that it outlives an interruption, a timeout or a panic.
#[derive(Default)]
pub(crate) struct Learnt {
    status: Option<String>,
    /// Ready and wanted.
    nodes: Option<(i64, i64)>,
    announced: Option<String>,
    list_age: Duration,
    pub warnings: Vec<Diagnostic>,
    /// The operation being awaited.
    pub operation: Option<OperationId>,
    pub stored: Vec<(&'static str, Value)>,
    pub notes: BTreeMap<String, Json>,
    pub token: String,
    pub began: Timestamp,
}

impl Context {
    /// A context outside any call of the CLI, which nothing interrupts.
    pub fn detached(allowed: Duration) -> Self {
        Self::new(String::new(), CancellationToken::new(), allowed)
    }

    pub(crate) fn new(subject: String, stop: CancellationToken, allowed: Duration) -> Self {
        Self {
            subject,
            stop,
            allowed,
            deadline: Instant::now() + allowed,
            writes_files: false,
            is_own: false,
            learnt: Mutex::default(),
        }
    }

    pub(crate) fn subject(&self) -> &str {
        &self.subject
    }

    pub(crate) fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// A context for looking at the damage after this one's time has run out.
    pub(crate) fn aftermath(&self) -> Self {
        let context = Self::new(self.subject.clone(), self.stop.clone(), Duration::from_secs(10));
        context.learnt().notes = self.learnt().notes.clone();
        context
    }

    /// Runs a step until it ends, panics, runs out of time or is interrupted.
    pub async fn run<T>(&self, step: impl Future<Output = Result<T>>) -> Result<T> {
        self.run_with_grace(Duration::ZERO, step).await
    }

    /// Like [`Context::run`], for a step whose reply is worth waiting a little longer for.
    pub(crate) async fn run_with_grace<T>(&self, grace: Duration, step: impl Future<Output = Result<T>>) -> Result<T> {
        if self.is_stopped() {
            return Err(self.interrupted().in_doubt(false));
        }
        let cut_off = async {
            let error = tokio::select! {
                () = self.stop.cancelled() => self.interrupted(),
                () = sleep_until(self.deadline) => self.timed_out(),
            };
            sleep(grace).await;
            error
        };
        tokio::select! {
            biased;
            ended = catch_panic(step) => ended.unwrap_or_else(|bug| Err(Error::new(bug.detail).in_doubt(true))),
            error = cut_off => Err(error),
        }
    }

    fn interrupted(&self) -> Error {
        self.with_status(Error::new("The run was interrupted.").because(Cause::Interrupted))
    }

    fn timed_out(&self) -> Error {
        let allowed = SignedDuration::try_from(self.allowed).unwrap_or(SignedDuration::MAX);
        self.with_status(Error::new(format!("It did not finish within {allowed:#}.")).because(Cause::TimedOut))
    }

    fn with_status(&self, error: Error) -> Error {
        match self.status() {
            Some(status) => error.noting(format!("Last status: {status}")),
            None => error,
        }
    }

    /// Sleeps between attempts. It fails rather than let a new attempt start after a stop or the deadline.
    pub(crate) async fn pause(&self, time: Duration) -> Result<()> {
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(self.interrupted().in_doubt(false)),
            () = sleep_until(self.deadline) => Err(self.timed_out().in_doubt(false)),
            () = sleep(time) => Ok(()),
        }
    }

    /// Looks until the answer is [`Progress::Done`]. Passing faults do not end the wait; the deadline does.
    pub async fn wait<T, F: Future<Output = Result<Progress<T>>>>(&self, mut look: impl FnMut() -> F) -> Result<T> {
        let began = Instant::now();
        let mut refusals = 0;
        loop {
            let interval = match look().await {
                Ok(Progress::Done(result)) => return Ok(result),
                Ok(Progress::Pending(status)) => {
                    refusals = 0;
                    self.report(status);
                    until_next_look(began)
                }
                Err(error) => {
                    match error.cause() {
                        _ if error.is_not_found() && began.elapsed() < VISIBILITY_LAG => {}
                        Cause::Refused | Cause::Garbled if refusals < POLL_REFUSALS => refusals += 1,
                        Cause::Throttled | Cause::Busy | Cause::Unreachable | Cause::Unclear => {}
                        _ => return Err(error),
                    }
                    self.report(error.message());
                    error
                        .retry_after()
                        .unwrap_or_default()
                        .max((began.elapsed() / 2).clamp(POLL_INTERVAL.0, POLL_INTERVAL.1) * 2)
                }
            };
            self.pause(interval).await?;
        }
    }

    /// Looks until it finds something, or until `patience` has passed. It always looks once.
    pub async fn look_for<T, F>(&self, patience: Duration, mut look: impl FnMut() -> F) -> Result<Option<T>>
    where
        F: Future<Output = Result<Option<T>>>,
    {
        let began = Instant::now();
        loop {
            let found = look().await?;
            if found.is_some() || began.elapsed() >= patience {
                return Ok(found);
            }
            self.pause(until_next_look(began)).await?;
        }
    }

    /// The time until the deadline, for work whose overrun must not fail the step.
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Waits for an operation. If the run is interrupted, the next apply takes up the wait.
    pub async fn complete(&self, client: &impl Client, operation: OperationId) -> Result<()> {
        self.follow(client, operation, |_| {}).await
    }

    /// Like [`Context::complete`], telling `on_object` the id as soon as the operation names it.
    pub(crate) async fn follow(
        &self,
        client: &impl Client,
        operation: OperationId,
        on_object: impl Fn(Id) + Sync,
    ) -> Result<()> {
        self.learnt().operation = Some(operation.clone());
        let outcome = self.outcome_of(client, &operation, on_object).await?;
        self.learnt().operation = None;
        outcome
    }

    /// Waits for an operation that state is not to hear of. The inner error is the operation's own failure.
    pub async fn outcome_of(
        &self,
        client: &impl Client,
        operation: &OperationId,
        on_object: impl Fn(Id) + Sync,
    ) -> Result<Result<()>> {
        let look = || async {
            let report = client.poll(self, operation).await?;
            report.object.map(&on_object);
            Ok(match report.outcome {
                Outcome::Running(stage) => Progress::Pending(stage),
                Outcome::Succeeded => Progress::Done(Ok(())),
                Outcome::Failed(error) => Progress::Done(Err(error.because(Cause::Final))),
            })
        };
        self.wait(look).await
    }

    /// In `Resource::namesakes`, a list that was asked for after this time will do, so that many objects can share one.
    /// It is the present whenever recovery needs to know what has come of a request.
    pub fn lists_since(&self) -> std::time::Instant {
        let now = std::time::Instant::now();
        now.checked_sub(self.learnt().list_age).unwrap_or(now)
    }

    pub(crate) async fn with_lists_as_old_as<T>(&self, age: Duration, look: impl Future<Output = T>) -> T {
        self.learnt().list_age = age;
        let found = look.await;
        self.learnt().list_age = Duration::ZERO;
        found
    }

    /// Waits for sole use of a key, such as a cluster's id, among all the calls in this process.
    pub async fn exclusive(&self, key: String) -> OwnedMutexGuard<()> {
        static LOCKS: LazyLock<Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>> = LazyLock::new(Mutex::default);
        let lock = {
            let mut locks = LOCKS.lock().unwrap_or_else(PoisonError::into_inner);
            locks.retain(|_, lock| lock.strong_count() > 0);
            let lock = locks.get(&key).and_then(Weak::upgrade).unwrap_or_default();
            locks.insert(key, Arc::downgrade(&lock));
            lock
        };
        lock.lock_owned().await
    }

    /// Says what is going on. The latest status goes into the error if time runs out.
    pub fn report(&self, status: impl Into<String>) {
        self.learnt().status = Some(status.into());
        self.announce();
    }

    /// Adds how many nodes are ready to every later status.
    pub(crate) fn report_nodes(&self, ready: i64, wanted: i64) {
        self.learnt().nodes = Some((ready, wanted));
        self.announce();
    }

    fn status(&self) -> Option<String> {
        let learnt = self.learnt();
        let nodes = learnt.nodes.map(|(ready, wanted)| format!("; {ready} of {wanted} nodes ready"));
        Some(learnt.status.clone()? + &nodes.unwrap_or_default())
    }

    fn announce(&self) {
        let elapsed = (self.deadline - self.allowed).elapsed();
        if let Some(status) = self.status().filter(|_| elapsed >= progress::QUIET_TIME)
            && self.learnt().announced.replace(status.clone()).as_ref() != Some(&status)
        {
            progress::announce(&self.subject, &status, elapsed);
        }
    }

    pub fn warn(&self, summary: impl Into<String>, detail: impl Into<String>) {
        self.learnt().warnings.push(Diagnostic::warning(summary, detail));
    }

    /// Puts a value that no read can supply into state, by its dotted path, even if the step fails later.
    pub fn store(&self, path: &'static str, value: impl Into<Value>) {
        self.learnt().stored.push((path, value.into()));
    }

    /// Whether a read may write the files that belong to its object. An apply's may. A refresh only notes that some are
    /// missing, for `Review::restore_files`, unless it leads to a destroy: that has no apply to wait for, and the
    /// configuration may need the files.
    pub fn writes_files(&self) -> bool {
        self.writes_files
    }

    /// A note that the resource keeps beside the object's state. It must hold no secret.
    pub fn note(&self, key: &str) -> Option<Json> {
        self.learnt().notes.get(key).cloned()
    }

    /// Sets a note, or removes it with null. It is saved even if the step fails later.
    pub fn set_note(&self, key: &str, note: Json) {
        let notes = &mut self.learnt().notes;
        if note.is_null() {
            notes.remove(key)
        } else {
            notes.insert(key.to_owned(), note)
        };
    }

    /// During a create, 32 hexadecimal digits that are the same for every attempt, even after a crash.
    pub fn token(&self) -> String {
        self.learnt().token.clone()
    }

    /// During a create, the time of its first attempt. With the token, it lets a generated name be found again.
    pub fn began(&self) -> Timestamp {
        self.learnt().began
    }
}
