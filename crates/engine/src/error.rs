//! Why a step failed, in a form that both the retry policy and the user can act on.

use std::fmt;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Trying again would not help: bad input, a failed operation, a state that rules the step out.
    Final,
    /// The vendor's provider can log in this way and Flotilla cannot, so `flotilla run` leaves the platform to it.
    Unsupported,
    /// The platform answered a request with a definite no.
    Refused,
    /// The platform did nothing, and asks for fewer requests.
    Throttled,
    /// The platform did nothing, because of a conflict that will clear.
    Busy,
    /// No connection came about, so nothing was sent.
    Unreachable,
    /// The connection broke or the server failed. The request may have taken effect.
    Unclear,
    /// The reply was not what the API defines. The request may have taken effect.
    Garbled,
    Interrupted,
    TimedOut,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Facts>);

#[derive(Clone, Debug)]
struct Facts {
    cause: Cause,
    message: String,
    advice: Option<String>,
    status: Option<u16>,
    code: Option<String>,
    retry_after: Option<Duration>,
    is_in_doubt: bool,
}

impl Error {
    /// A final error. The message is one or more sentences, and holds the platform's own reason if there is one.
    pub fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        let cause = Cause::Final;
        Self(Box::new(Facts {
            cause,
            message,
            advice: None,
            status: None,
            code: None,
            retry_after: None,
            is_in_doubt: false,
        }))
    }

    /// A reply that lacks something, or holds something, against the API's definition.
    pub fn garbled(message: impl Into<String>) -> Self {
        Self::new(message).because(Cause::Garbled)
    }

    /// A message followed by the whole chain of a library's error.
    pub fn from_source(message: impl fmt::Display, source: &dyn std::error::Error) -> Self {
        let mut chain: Vec<_> =
            std::iter::successors(Some(source), |error| error.source()).map(ToString::to_string).collect();
        chain.dedup_by(|inner, outer| outer.contains(inner.as_str()));
        Self::new(format!("{message}: {}.", chain.join(": ")))
    }

    pub fn because(mut self, cause: Cause) -> Self {
        self.0.cause = cause;
        self.0.is_in_doubt = matches!(cause, Cause::Unclear | Cause::Garbled | Cause::Interrupted | Cause::TimedOut);
        self
    }

    /// The user's next step.
    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        self.0.advice = Some(advice.into());
        self
    }

    /// Adds a line to the message.
    pub fn noting(mut self, line: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{line}", self.0.message);
        self
    }

    pub(crate) fn answered(mut self, status: u16, code: Option<&str>, retry_after: Option<Duration>) -> Self {
        (self.0.status, self.0.code, self.0.retry_after) = (Some(status), code.map(str::to_owned), retry_after);
        self
    }

    /// For a platform that asks for a pause by other means than `Retry-After`.
    pub fn retry_in(mut self, pause: Duration) -> Self {
        self.0.retry_after = Some(pause);
        self
    }

    pub(crate) fn in_doubt(mut self, is_in_doubt: bool) -> Self {
        self.0.is_in_doubt = is_in_doubt;
        self
    }

    pub fn cause(&self) -> Cause {
        self.0.cause
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn advice(&self) -> Option<&str> {
        self.0.advice.as_deref()
    }

    /// The HTTP status of the reply behind this error.
    pub fn status(&self) -> Option<u16> {
        self.0.status
    }

    /// Whether the platform answered that it does not know what was asked for.
    pub(crate) fn is_not_found(&self) -> bool {
        self.cause() == Cause::Refused && self.status() == Some(404)
    }

    /// For the error of a login, whose 404 must not be taken for that of the object in the request.
    pub(crate) fn of_login(mut self) -> Self {
        if self.0.status.take_if(|status| *status == 404).is_some() {
            self.0.code = None;
        }
        self.in_doubt(false)
    }

    /// The platform's error code.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    pub(crate) fn retry_after(&self) -> Option<Duration> {
        self.0.retry_after
    }

    /// Whether this or an earlier attempt of the request may have taken effect.
    pub fn is_in_doubt(&self) -> bool {
        self.0.is_in_doubt
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0.message)?;
        self.advice().map_or(Ok(()), |advice| write!(formatter, "\n{advice}"))
    }
}

impl std::error::Error for Error {}
