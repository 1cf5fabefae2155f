//! One login for all the calls of a client, renewed before it expires.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::{Cause, Error, Result};

const DEFAULT_MARGIN: Duration = Duration::from_secs(60);
/// The clock cannot add an arbitrary duration, and a reply can state any.
const LONGEST_LIFE: Duration = Duration::from_secs(365 * 24 * 3600);
/// A credential that seems to expire on arrival more likely shows that two clocks differ.
const SHORTEST_LIFE: Duration = Duration::from_secs(60);

/// What a login gives.
pub struct Grant<T> {
    credential: T,
    life: Duration,
}

impl<T> Grant<T> {
    pub fn lasting(credential: T, life: Duration) -> Self {
        Self { credential, life: life.min(LONGEST_LIFE) }
    }

    pub fn until(credential: T, expiry: Timestamp) -> Self {
        let life = Duration::try_from(expiry.duration_since(Timestamp::now())).ok().filter(|life| !life.is_zero());
        Self::lasting(credential, life.unwrap_or(SHORTEST_LIFE))
    }

    /// With no stated expiry, it serves until the platform rejects it.
    pub fn open_ended(credential: T) -> Self {
        Self::lasting(credential, LONGEST_LIFE)
    }
}

/// A credential that concurrent calls share. Dropping a call at any await leaves it usable by the others.
pub struct Login<T> {
    margin: Duration,
    state: Mutex<State<T>>,
}

struct State<T> {
    held: Option<Held<T>>,
    /// How and when the platform last said no to a login.
    refusal: Option<(Error, Instant)>,
}

struct Held<T> {
    credential: Arc<T>,
    renewal: Instant,
    expiry: Instant,
}

impl<T> Default for Login<T> {
    fn default() -> Self {
        Self::renewed_early_by(DEFAULT_MARGIN)
    }
}

impl<T> Login<T> {
    /// Renewal comes this long before expiry, but never in the first half of a credential's life.
    pub fn renewed_early_by(margin: Duration) -> Self {
        Self { margin, state: Mutex::new(State { held: None, refusal: None }) }
    }

    /// The current credential. One caller at a time runs `log_in`, and those who wait for it share its result.
    pub async fn get<F>(&self, log_in: impl FnOnce() -> F) -> Result<Arc<T>>
    where
        F: Future<Output = Result<Grant<T>>>,
    {
        let asked = Instant::now();
        let mut state = self.state.lock().await;
        if let Some(held) = state.held.as_ref().filter(|held| Instant::now() < held.renewal) {
            return Ok(held.credential.clone());
        }
        let began = Instant::now();
        let error = match &state.refusal {
            // Trying a wrong password once for each waiting call could lock the account.
            Some((refusal, when)) if *when > asked => refusal.clone(),
            _ => match log_in().await {
                Ok(Grant { credential, life }) => {
                    let (credential, expiry) = (Arc::new(credential), began + life);
                    let renewal = expiry - self.margin.min(life / 2);
                    state.held = Some(Held { credential: credential.clone(), renewal, expiry });
                    return Ok(credential);
                }
                Err(error) => {
                    state.refusal = (error.cause() == Cause::Refused).then(|| (error.clone(), Instant::now()));
                    error
                }
            },
        };
        let still_valid = state.held.as_ref().filter(|held| Instant::now() < held.expiry);
        // Whatever became of the login, the request that needs it was not sent.
        still_valid.map(|held| held.credential.clone()).ok_or_else(|| error.of_login())
    }

    /// Forgets a credential that the platform has rejected, unless another call has replaced it already.
    pub async fn invalidate(&self, rejected: &Arc<T>) {
        self.state.lock().await.held.take_if(|held| Arc::ptr_eq(&held.credential, rejected));
    }

    /// Sends a request with the credential, and once more with a new one if `is_rejection` holds for its error.
    pub async fn send<R, L, S>(
        &self,
        log_in: impl Fn() -> L,
        is_rejection: impl Fn(&Error) -> bool,
        request: impl Fn(Arc<T>) -> S,
    ) -> Result<R>
    where
        L: Future<Output = Result<Grant<T>>>,
        S: Future<Output = Result<R>>,
    {
        let credential = self.get(&log_in).await?;
        match request(credential.clone()).await {
            Err(error) if is_rejection(&error) => self.invalidate(&credential).await,
            ended => return ended,
        }
        request(self.get(&log_in).await?).await
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use tokio::time::sleep;

    use super::*;

    /// Numbers its logins from 1, and grants each for ten minutes.
    #[derive(Default)]
    struct Issuer {
        logins: Cell<u32>,
        fault: Cell<Option<Cause>>,
    }

    impl Issuer {
        async fn log_in(&self) -> Result<Grant<u32>> {
            self.logins.set(self.logins.get() + 1);
            sleep(Duration::from_secs(1)).await;
            match self.fault.get() {
                Some(cause) => Err(Error::new("no").because(cause)),
                None => Ok(Grant::lasting(self.logins.get(), Duration::from_mins(10))),
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn concurrent_calls_share_a_login_until_shortly_before_it_expires() {
        let (login, issuer) = (Login::default(), Issuer::default());
        let get = || async { *login.get(|| issuer.log_in()).await.unwrap() };
        assert_eq!(tokio::join!(get(), get(), get()), (1, 1, 1));
        sleep(Duration::from_mins(8)).await;
        assert_eq!(get().await, 1);
        sleep(Duration::from_mins(1)).await;
        assert_eq!(tokio::join!(get(), get()), (2, 2));
    }

    #[tokio::test(start_paused = true)]
    async fn concurrent_calls_share_a_refusal_and_a_later_call_tries_again() {
        let (login, issuer) = (Login::default(), Issuer::default());
        issuer.fault.set(Some(Cause::Refused));
        let fails = || async { login.get(|| issuer.log_in()).await.is_err() };
        assert_eq!((tokio::join!(fails(), fails()), issuer.logins.get()), ((true, true), 1));
        issuer.fault.set(None);
        assert!(!fails().await);
    }

    #[tokio::test(start_paused = true)]
    async fn a_failed_renewal_matters_only_after_expiry_and_leaves_no_doubt() {
        let (login, issuer) = (Login::default(), Issuer::default());
        login.get(|| issuer.log_in()).await.unwrap();
        issuer.fault.set(Some(Cause::Unclear));
        sleep(Duration::from_mins(9)).await;
        assert_eq!(*login.get(|| issuer.log_in()).await.unwrap(), 1);
        sleep(Duration::from_mins(1)).await;
        assert!(!login.get(|| issuer.log_in()).await.unwrap_err().is_in_doubt());
    }

    #[tokio::test(start_paused = true)]
    async fn calls_that_are_rejected_together_cause_one_new_login() {
        let (login, issuer) = (Login::default(), Issuer::default());
        let send = |oldest_accepted: u32| {
            let request = move |credential: Arc<u32>| async move {
                sleep(Duration::from_secs(1)).await;
                if *credential < oldest_accepted { Err(Error::new("expired")) } else { Ok(*credential) }
            };
            login.send(|| issuer.log_in(), |error| error.message() == "expired", request)
        };
        let (first, second) = tokio::join!(send(2), send(2));
        assert_eq!((first.unwrap(), second.unwrap()), (2, 2));
        assert!(send(u32::MAX).await.is_err());
        assert_eq!(issuer.logins.get(), 3);
    }
}
