//! Which waiting reviews are taken up: in turn by submitter and repository, within a bound on memory.

use std::collections::HashMap;

/// Of the diffs under review at once. A review holds about ten times its diff.
const MOST_BYTES: i64 = 20 << 20;
const MOST_BYTES_OF_ONE_SUBMITTER: i64 = 8 << 20;
/// The number of reviews bounds those that are this small, so they never wait behind a large one.
const SMALL_BYTES: i64 = 64 << 10;
/// One submitter leaves this many places to the others.
const PLACES_KEPT: usize = 32;

pub(crate) struct ReviewJob {
    pub id: i64,
    pub submitter: String,
    pub repo: String,
    pub bytes: i64,
    pub is_running: bool,
}

#[derive(Default)]
struct Load<'a> {
    bytes: i64,
    /// How many reviews each has running, and their bytes.
    submitters: HashMap<&'a str, (usize, i64)>,
    repos: HashMap<&'a str, usize>,
}

impl<'a> Load<'a> {
    fn add(&mut self, job: &'a ReviewJob) {
        self.bytes += job.bytes;
        let (count, bytes) = self.submitters.entry(&job.submitter).or_default();
        *count += 1;
        *bytes += job.bytes;
        *self.repos.entry(&job.repo).or_default() += 1;
    }

    fn of_submitter(&self, job: &ReviewJob) -> (usize, i64) {
        self.submitters
            .get(&*job.submitter)
            .copied()
            .unwrap_or_default()
    }

    /// The job with the least goes next.
    fn ahead_of(&self, job: &ReviewJob) -> (usize, usize) {
        (
            self.of_submitter(job).0,
            self.repos.get(&*job.repo).copied().unwrap_or_default(),
        )
    }

    fn is_within_share(&self, job: &ReviewJob, places: usize) -> bool {
        let (count, bytes) = self.of_submitter(job);
        let has_room = job.bytes <= SMALL_BYTES || bytes + job.bytes <= MOST_BYTES_OF_ONE_SUBMITTER;
        count == 0 || (has_room && places > PLACES_KEPT)
    }
}

/// Chooses up to `places` of the `jobs` that wait. They come with the longest waiting first.
pub(crate) fn next(jobs: &[ReviewJob], places: usize) -> Vec<i64> {
    let (running, mut waiting): (Vec<_>, Vec<_>) = jobs.iter().partition(|job| job.is_running);
    let mut load = Load::default();
    running.into_iter().for_each(|job| load.add(job));
    let mut chosen = Vec::new();
    while chosen.len() < places {
        waiting.retain(|job| load.is_within_share(job, places - chosen.len()));
        let Some(index) = (0..waiting.len()).min_by_key(|index| load.ahead_of(waiting[*index]))
        else {
            break;
        };
        let job = waiting.remove(index);
        if job.bytes > SMALL_BYTES && load.bytes > 0 && load.bytes + job.bytes > MOST_BYTES {
            // The room that it waits for goes to no later one.
            waiting.retain(|job| job.bytes <= SMALL_BYTES);
        } else {
            load.add(job);
            chosen.push(job.id);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waiting(jobs: impl IntoIterator<Item = (&'static str, i64)>) -> Vec<ReviewJob> {
        let job = |(id, (submitter, bytes)): (i64, (&str, i64))| ReviewJob {
            id,
            submitter: submitter.into(),
            repo: "shop".into(),
            bytes,
            is_running: false,
        };
        (0..).zip(jobs).map(job).collect()
    }

    #[test]
    fn a_flood_delays_only_its_submitter() {
        for (bytes, most) in [(1 << 20, 9), (100, 256 - PLACES_KEPT)] {
            let jobs =
                waiting(std::iter::repeat_n(("flood", bytes), 300).chain([("other", 1 << 20)]));
            let chosen = next(&jobs, 256);
            assert_eq!((chosen[1], chosen.len()), (300, most));
        }
    }

    #[test]
    fn a_large_review_waits_for_room_and_only_small_ones_pass_it() {
        let mut jobs = waiting([("a", 15 << 20), ("b", 15 << 20), ("c", 1 << 20), ("d", 100)]);
        jobs[0].is_running = true;
        assert_eq!(next(&jobs, 256), [3]);
        assert_eq!(next(&jobs[1..], 256), [1, 2, 3]);
    }
}
