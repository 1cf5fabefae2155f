//! The lists that a plan consults, each fetched once however many objects it creates.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

use crate::{Json, Result};

type Listing = Arc<Vec<Json>>;

#[derive(Default)]
pub(crate) struct Listings(Mutex<HashMap<String, Arc<OnceCell<Listing>>>>);

impl Listings {
    pub async fn get(&self, key: String, list: impl Future<Output = Result<Listing>>) -> Result<Listing> {
        let listing = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        listing.get_or_try_init(|| list).await.cloned()
    }
}
