//! An answer that changes rarely, and is kept between polls.

use super::{Error, Result};
use std::{
    sync::Arc,
    time::{Duration, Instant},
};
use tokio::sync::Mutex;

/// How long to go without an answer that could not be read.
const FAILURE_LASTS: Duration = Duration::from_secs(60);

/// The last answer to one question, or its failure.
pub struct Cached<T>(Mutex<Option<Entry<T>>>);

struct Entry<T> {
    asked_at: Instant,
    answer: Result<Arc<T>>,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T> Cached<T> {
    /// Awaits `read` only if the last answer is older than `lifetime`. Those who ask meanwhile wait
    /// for the same answer.
    pub async fn get(
        &self,
        lifetime: Duration,
        read: impl Future<Output = Result<T>>,
    ) -> Result<Arc<T>> {
        let mut last = self.0.lock().await;
        if let Some(entry) = last.as_ref()
            && entry.is_fresh(lifetime)
        {
            return entry.answer.clone();
        }

        let entry = Entry {
            asked_at: Instant::now(),
            answer: read.await.map(Arc::new),
        };
        last.insert(entry).answer.clone()
    }
}

impl<T> Entry<T> {
    fn is_fresh(&self, lifetime: Duration) -> bool {
        let lifetime = match self.answer {
            Ok(_) | Err(Error::Unsupported(_)) => lifetime,
            Err(_) => lifetime.min(FAILURE_LASTS),
        };
        self.asked_at.elapsed() < lifetime
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_is_kept_for_its_lifetime() {
        let cached = Cached::default();
        let ask =
            async |lifetime, answer| *cached.get(lifetime, async { Ok(answer) }).await.unwrap();

        assert_eq!(ask(Duration::MAX, 1).await, 1);
        assert_eq!(ask(Duration::MAX, 2).await, 1);
        assert_eq!(ask(Duration::ZERO, 3).await, 3);
    }
}
