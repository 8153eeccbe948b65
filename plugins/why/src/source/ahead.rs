//! Requests that are sent before they are certain to be needed. An answer counts only once it is
//! asked for, so a wrong guess changes nothing but the traffic.

use std::{cell::RefCell, collections::HashMap, hash::Hash};

use tokio::task::JoinHandle;

pub struct Ahead<K, T>(RefCell<HashMap<K, JoinHandle<T>>>);

impl<K: Eq + Hash, T: Send + 'static> Ahead<K, T> {
    pub fn new() -> Self {
        Self(RefCell::default())
    }

    pub fn start(&self, key: K, request: impl Future<Output = T> + Send + 'static) {
        let mut started = self.0.borrow_mut();
        started.entry(key).or_insert_with(|| tokio::spawn(request));
    }

    /// The answer, if its request was started.
    pub async fn take(&self, key: &K) -> Option<T> {
        let task = self.0.borrow_mut().remove(key)?;
        task.await.ok()
    }

    pub fn clear(&self) {
        self.0.take().into_values().for_each(|task| task.abort());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_answer_is_given_once_and_not_after_a_new_start() {
        let ahead = Ahead::new();
        for (key, answer) in [("a", 1), ("a", 2), ("b", 3)] {
            ahead.start(key, async move { answer });
        }
        assert_eq!(ahead.take(&"a").await, Some(1));
        assert_eq!(ahead.take(&"a").await, None);
        ahead.clear();
        assert_eq!(ahead.take(&"b").await, None);
    }
}
