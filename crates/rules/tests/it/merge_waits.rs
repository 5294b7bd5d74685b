//! No pull request that has passed is left with nothing that anyone can do.

use empanel_rules::{
    pull::{MergeFacts, MergeStep, MergeWait},
    settings::Mode,
};
use proptest::{
    prelude::*,
    sample::{select, subsequence},
    test_runner::RngSeed,
};
use strum::VariantArray;

/// What GitHub takes as a status's description.
const STATUS_CHARS: usize = 140;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_wait_names_a_step_that_moves_it_on(
        mode in select(&[Mode::Gate, Mode::Merge][..]),
        obstacles in subsequence(MergeWait::VARIANTS.to_vec(), 0..=MergeWait::VARIANTS.len()).prop_shuffle(),
    ) {
        let mut facts = MergeFacts { mode, is_let_in: false, obstacles };
        let mut taken = Vec::new();
        loop {
            let step = facts.next_step();
            prop_assert!(!taken.contains(&step), "{step:?} came back");
            match step {
                MergeStep::Merge => break,
                MergeStep::NotAsked => facts.is_let_in = true,
                MergeStep::Wait(wait) => {
                    prop_assert!(wait.reason().len() + wait.remedy().len() < STATUS_CHARS);
                    if wait.needs_letting_in() {
                        facts.is_let_in = true;
                    } else {
                        facts.obstacles.retain(|other| *other != wait);
                    }
                }
            }
            taken.push(step);
        }
        let vetoes = [MergeWait::ChangesRequested, MergeWait::HoldLabel, MergeWait::FailedChecks];
        prop_assert!(!facts.obstacles.iter().any(|wait| vetoes.contains(wait)), "letting it in outranked a veto");
    }
}
