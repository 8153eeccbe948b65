//! How long to wait, and how often to try.

use std::time::Duration;

use kubectl_capi_shared::client::Error;

use crate::store::is_transient;

const MOST_RETRIES: u32 = 5;

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The shortest pause, of which the others are multiples.
    pub tick: Duration,
    /// For the waits of one phase.
    pub timeout: Duration,
}

impl Pace {
    pub fn new(timeout: Duration) -> Self {
        Self { tick: Duration::from_millis(50), timeout }
    }

    async fn sleep(&self, ticks: u32) {
        if !self.tick.is_zero() {
            tokio::time::sleep(self.tick * ticks).await;
        }
    }

    /// Controllers answer in moments or in minutes: quick polls first, then one every two seconds.
    pub async fn poll(&self, polls: u32) {
        self.sleep(if polls < 20 { (polls + 1).min(10) } else { 40 }).await;
    }

    /// Counts a failure and backs off. False when it is time to give up.
    pub async fn retry(&self, failures: &mut u32) -> bool {
        *failures += 1;
        if *failures <= MOST_RETRIES {
            self.sleep(1 << *failures).await;
        }
        *failures <= MOST_RETRIES
    }

    pub async fn persist<T>(&self, attempt: impl AsyncFn() -> Result<T, Error>) -> Result<T, Error> {
        let mut failures = 0;
        loop {
            match attempt().await {
                Err(error) if is_transient(&error) && self.retry(&mut failures).await => {}
                outcome => return outcome,
            }
        }
    }
}
