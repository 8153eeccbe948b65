//! A set of reads to make, and what it means when each fails.

use std::collections::{BTreeMap, BTreeSet};

use super::read::{LogRead, Read};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It only adds detail, so its failure is not reported.
    Optional,
    /// Its failure is a gap, and the verdict rests on the rest.
    Wanted,
    /// Without it, the cluster cannot be called healthy.
    Required,
}

#[derive(Clone, Debug, Default)]
pub struct ReadPlan {
    pub reads: BTreeMap<Read, Priority>,
    pub logs: BTreeSet<LogRead>,
    /// Those of the logs that were cut where the answer needs them.
    pub longer_logs: BTreeSet<LogRead>,
    /// What a later plan will probably have. Nothing rests on these.
    pub likely_reads: BTreeSet<Read>,
    pub likely_logs: BTreeSet<LogRead>,
}

impl ReadPlan {
    pub fn of(priority: Priority, reads: impl IntoIterator<Item = Read>) -> Self {
        Self {
            reads: reads.into_iter().map(|read| (read, priority)).collect(),
            ..Self::default()
        }
    }

    pub fn add(&mut self, priority: Priority, read: Read) {
        let known = self.reads.entry(read).or_insert(priority);
        *known = priority.max(*known);
    }

    pub fn add_all(&mut self, priority: Priority, reads: impl IntoIterator<Item = Read>) {
        reads.into_iter().for_each(|read| self.add(priority, read));
    }

    pub fn extend(&mut self, other: Self) {
        other
            .reads
            .into_iter()
            .for_each(|(read, priority)| self.add(priority, read));
        self.logs.extend(other.logs);
        self.longer_logs.extend(other.longer_logs);
        self.likely_reads.extend(other.likely_reads);
        self.likely_logs.extend(other.likely_logs);
    }
}
