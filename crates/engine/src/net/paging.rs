//! Reading a list to its end.

use std::collections::HashSet;

use crate::{Error, Result};

const MAX_PAGES: usize = 1000;

/// Collects every page. `page` takes the previous page's token, and gives items and the next token if there is one.
pub async fn all_pages<T, F>(mut page: impl FnMut(Option<String>) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<(Vec<T>, Option<String>)>>,
{
    let (mut all, mut token, mut seen) = (Vec::new(), None, HashSet::new());
    for _ in 0..MAX_PAGES {
        let (items, next) = page(token).await?;
        all.extend(items);
        let Some(next) = next else { return Ok(all) };
        if !seen.insert(next.clone()) {
            return Err(Error::garbled(
                "The platform's list goes round in circles: it gave the same page token twice.",
            ));
        }
        token = Some(next);
    }
    Err(Error::garbled(format!("The platform's list did not end within the limit of {MAX_PAGES} pages.")))
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn list(next: fn(usize) -> Option<usize>) -> Result<Vec<usize>> {
        all_pages(|token| async move {
            let page = token.map_or(0, |token| token.parse().unwrap());
            Ok((vec![page], next(page).map(|page| page.to_string())))
        })
        .await
    }

    #[tokio::test]
    async fn a_list_is_read_to_its_end_and_an_endless_one_is_an_error() {
        assert_eq!(list(|page| (page < 2).then_some(page + 1)).await.unwrap(), [0, 1, 2]);
        assert!(list(|_| Some(1)).await.unwrap_err().message().contains("same page token"));
        assert!(list(|page| Some(page + 1)).await.unwrap_err().message().contains("1000 pages"));
    }
}
