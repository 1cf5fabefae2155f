//! Talking to a platform: URLs, one HTTP exchange, the retry policy and paging.

mod endpoint;
mod http;
mod paging;
mod retry;
mod shared_reads;

pub use endpoint::{Endpoint, escape};
pub use paging::all_pages;
pub use reqwest::Method;
pub use retry::{Repeat, RetryPolicy, RetryRule};
pub use shared_reads::SharedReads;
pub use url::Url;

pub(crate) use self::http::setbacks;
pub use self::http::{Http, HttpOptions, Request, Response, Trust, take_clock_skew};
