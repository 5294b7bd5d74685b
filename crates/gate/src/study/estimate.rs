//! What a batch of live reviews will cost, said before it is spent.

use panel::Prompts;
use rules::{
    change::diff::Diff,
    reading::{Charge, Question},
    settings::{SeatRole, Settings},
};

use crate::{Result, Submission, calls};

/// The first round of a live replay. Debate, audit and summary come on top.
#[derive(Debug, Default)]
pub struct Estimate {
    pub calls: usize,
    pub most: Charge,
    pub is_priced: bool,
}

impl Estimate {
    /// `roles` are those of the seats that will be asked for a ballot.
    pub fn of<'a>(
        submissions: impl IntoIterator<Item = &'a Submission>,
        settings: &Settings,
        roles: &[SeatRole],
    ) -> Result<Self> {
        let mut estimate = Self {
            is_priced: true,
            ..Self::default()
        };
        for submission in submissions {
            let (diff, policy) = (
                Diff::parse(&submission.diff)?,
                settings.policy_for(&submission.repo)?,
            );
            let seats: Vec<_> = policy
                .seats
                .iter()
                .filter(|seat| roles.contains(&seat.role))
                .collect();
            estimate.is_priced &= seats.iter().all(|seat| seat.price.is_some());
            let pack = calls::pack(&diff, &submission.background, &policy);
            for part in &pack.parts {
                let request = calls::request(&Prompts::default(), &Question::Review, &pack, part);
                for seat in &seats {
                    estimate.calls += 1;
                    estimate.most = estimate.most + request.ceiling(seat);
                }
            }
        }
        Ok(estimate)
    }
}
