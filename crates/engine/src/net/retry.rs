//! The one retry policy.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::{Cause, Context, Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// For faults that are usually lasting, such as a wrong address, where the user wants to hear of it soon.
const FEW_ATTEMPTS: u32 = 3;

/// Whether a request may be sent again when it is unknown if it took effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repeat {
    /// It reads, sets absolute values, or carries an idempotency token.
    Harmless,
    /// It is sent again only if the platform surely did nothing.
    Harmful,
}

/// For how long, from the first attempt, a request is tried again.
#[derive(Clone, Debug)]
pub struct RetryPolicy {
    pub throttled: Duration,
    /// For server errors, broken connections and conflicts that clear.
    pub passing: Duration,
    pub max_attempts: u32,
    /// The user's rules for particular HTTP statuses. They also make a refusal worth another try.
    pub by_status: BTreeMap<u16, RetryRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RetryRule {
    pub window: Duration,
    pub first_pause: Option<Duration>,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        let (throttled, passing) = (Duration::from_mins(10), Duration::from_mins(2));
        Self { throttled, passing, max_attempts: u32::MAX, by_status: BTreeMap::new() }
    }
}

impl RetryPolicy {
    pub fn never() -> Self {
        Self { max_attempts: 1, ..Self::default() }
    }

    pub async fn run<T, F>(&self, context: &Context, repeat: Repeat, mut attempt: impl FnMut() -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let mut attempts = Attempts::new();
        loop {
            match attempt().await {
                Ok(result) => return Ok(result),
                Err(error) if error.is_in_doubt() && repeat == Repeat::Harmful => return Err(error),
                Err(error) => attempts.pause_after(error, self, context).await?,
            }
        }
    }

    /// For a request that must not take effect twice: after an unclear failure, `look` says whether it did.
    ///
    /// `send` makes its own attempts with [`Repeat::Harmful`].
    pub async fn run_unless_done<T, S, L>(
        &self,
        context: &Context,
        mut send: impl FnMut() -> S,
        mut look: impl FnMut() -> L,
    ) -> Result<T>
    where
        S: Future<Output = Result<T>>,
        L: Future<Output = Result<Option<T>>>,
    {
        let mut attempts = Attempts::new();
        loop {
            let error = match send().await {
                Ok(result) => return Ok(result),
                Err(error) if !error.is_in_doubt() && !attempts.is_in_doubt => return Err(error),
                Err(error) => error,
            };
            // The pause comes first, to give the platform time to show what it did. Even a refusal gets a look, since
            // it may be the answer to an earlier attempt that has taken effect by now.
            let is_refusal = !error.is_in_doubt();
            let verdict = if is_refusal { Err(error) } else { attempts.pause_after(error, self, context).await };
            match look().await.map_err(|error| error.in_doubt(true))? {
                Some(result) => return Ok(result),
                None => verdict?,
            }
        }
    }

    /// How long to pause before the next attempt, or `None` to give up.
    fn pause(&self, error: &Error, attempts: u32, elapsed: Duration) -> Option<Duration> {
        let rule = error.status().and_then(|status| self.by_status.get(&status));
        let window = match (error.cause(), rule) {
            (Cause::Final | Cause::Unsupported | Cause::Interrupted | Cause::TimedOut, _) | (Cause::Refused, None) => {
                return None;
            }
            (Cause::Unreachable | Cause::Garbled, _) if attempts >= FEW_ATTEMPTS => return None,
            (_, Some(rule)) => rule.window,
            (Cause::Throttled, None) => self.throttled,
            _ => self.passing,
        };
        let left = window.checked_sub(elapsed).filter(|left| !left.is_zero() && attempts < self.max_attempts)?;
        let first = rule.and_then(|rule| rule.first_pause).unwrap_or(FIRST_PAUSE);
        let ceiling = first.saturating_mul(2u32.saturating_pow(attempts - 1)).min(LONGEST_PAUSE.max(first));
        // Jitter keeps parallel calls that failed together from coming back together.
        let backoff = ceiling.mul_f64(0.5 + fastrand::f64() / 2.0).min(left);
        match error.retry_after() {
            Some(asked) => (asked <= left).then_some(asked.max(backoff)),
            None => Some(backoff),
        }
    }
}

struct Attempts {
    began: Instant,
    count: u32,
    is_in_doubt: bool,
}

impl Attempts {
    fn new() -> Self {
        Self { began: Instant::now(), count: 0, is_in_doubt: false }
    }

    /// Pauses before the next attempt, or gives the error with which to end.
    async fn pause_after(&mut self, error: Error, policy: &RetryPolicy, context: &Context) -> Result<()> {
        self.count += 1;
        self.is_in_doubt |= error.is_in_doubt();
        let ending = match policy.pause(&error, self.count, self.began.elapsed()) {
            Some(pause) => {
                context.report(format!("trying again after: {}", error.message()));
                context.pause(pause).await
            }
            None if self.count > 1 => Err(error.noting(format!("It was tried {} times.", self.count))),
            None => Err(error),
        };
        ending.map_err(|error| error.in_doubt(self.is_in_doubt))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;

    fn fault(cause: Cause) -> Error {
        Error::new("fault").because(cause)
    }

    /// The number of attempts and the time taken, when every attempt fails like this.
    async fn persist(error: Error, repeat: Repeat) -> (u32, Duration) {
        let (count, began) = (Cell::new(0), Instant::now());
        let attempt = || async {
            count.set(count.get() + 1);
            Err::<(), _>(error.clone())
        };
        RetryPolicy::default().run(&Context::detached(Duration::from_hours(1)), repeat, attempt).await.unwrap_err();
        (count.get(), began.elapsed())
    }

    #[tokio::test(start_paused = true)]
    async fn each_cause_has_its_window() {
        assert_eq!(persist(fault(Cause::Refused), Repeat::Harmless).await.0, 1);
        assert_eq!(persist(fault(Cause::Unreachable), Repeat::Harmful).await.0, 3);
        assert_eq!(persist(fault(Cause::Unclear), Repeat::Harmless).await.1.as_secs(), 120);
        assert_eq!(persist(fault(Cause::Throttled), Repeat::Harmful).await.1.as_secs(), 600);
    }

    #[tokio::test(start_paused = true)]
    async fn a_harmful_request_is_never_repeated_blindly() {
        assert_eq!(persist(fault(Cause::Unclear), Repeat::Harmful).await.0, 1);
        assert_eq!(persist(fault(Cause::Garbled), Repeat::Harmful).await.0, 1);
    }

    #[tokio::test(start_paused = true)]
    async fn retry_after_sets_the_pace() {
        let throttled = fault(Cause::Throttled).retry_in(Duration::from_secs(250));
        assert_eq!(persist(throttled, Repeat::Harmless).await, (3, Duration::from_secs(500)));
    }

    #[tokio::test(start_paused = true)]
    async fn doubt_outlives_a_later_refusal() {
        let mut faults = [Cause::Unclear, Cause::Refused].into_iter();
        let attempt = || std::future::ready(Err::<(), _>(fault(faults.next().unwrap())));
        let context = Context::detached(Duration::from_hours(1));
        assert!(RetryPolicy::default().run(&context, Repeat::Harmless, attempt).await.unwrap_err().is_in_doubt());
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_is_sent_again_only_if_the_look_finds_nothing() {
        let sent = Cell::new(0);
        let send = || async {
            sent.set(sent.get() + 1);
            Err(fault(Cause::Unclear))
        };
        let look = || async { Ok((sent.get() == 2).then_some("found")) };
        let context = Context::detached(Duration::from_hours(1));
        assert_eq!(RetryPolicy::default().run_unless_done(&context, send, look).await.unwrap(), "found");
        assert_eq!(sent.get(), 2);
    }
}
