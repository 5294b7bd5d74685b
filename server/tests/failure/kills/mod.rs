//! Kills the server again and again under load, while the seats and two forges fail at random.
//!
//! `EMPANEL_KILLS` sets how often, and `EMPANEL_SEED` chooses the moments, the faults and the
//! changes. The scheduler has a say too, so one seed does not repeat a run exactly.

mod audit;
mod authors;
mod client;
mod revision;
mod site;
mod storm;

use std::time::Duration;

use fastrand::Rng;
use futures_util::future::join_all;
use nix::sys::signal::SIGKILL;

use self::{
    authors::Authors,
    client::Client,
    site::Site,
    storm::{Moment, Storm},
};
use crate::machine::eventually;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn no_kill_loses_repeats_or_lets_through_anything() {
    let (kills, seed) = (setting("EMPANEL_KILLS", 8), setting("EMPANEL_SEED", 1));
    let mut dice = Rng::with_seed(seed);
    let storm = Storm::new(&mut dice);
    let site = Site::new(&storm).await;
    let mut client = Client::new(site.machine.hire("ci", "service").await, dice.fork());
    let mut authors = Vec::from_iter(
        site.stages
            .iter()
            .map(|stage| Authors::new(&**stage, dice.fork())),
    );

    for kill in 0..kills {
        if kill % 100 == 99 {
            println!("Kill {} of {kills}", kill + 1);
        }
        // One in eight comes while the server starts, which is when it recovers from the kill
        // before.
        if kill % 8 == 3 {
            site.kill_while_starting(Duration::from_millis(dice.u64(..80)))
                .await;
            storm.count("kills while starting");
            continue;
        }
        let server = site.serve().await;
        // Otherwise it is back at once.
        if dice.u8(..4) > 0 {
            site.skip_backoffs().await;
        }
        tokio::select! {
            () = storm.until(Moment::draw(kill, &mut dice)) => server.signal(SIGKILL),
            never = client.submit_for_ever(&server) => match never {},
            _ = join_all(authors.iter_mut().map(Authors::work_for_ever)) => unreachable!(),
        }
        assert_eq!(server.exit_code().await, None, "it stopped by itself");
        site.forget_server();
        site.assert_only_the_forges_failed();
    }

    storm.calm();
    let server = site.serve().await;
    eventually("all the work done", async || {
        tokio::time::sleep(Duration::from_millis(500)).await;
        site.skip_backoffs().await;
        let are_served = join_all(authors.iter().map(Authors::are_served)).await;
        (!are_served.contains(&false) && site.is_idle().await).then_some(())
    })
    .await;
    server.terminate();
    assert_eq!(server.exit_code().await, Some(0));
    site.assert_only_the_forges_failed();

    audit::ledger(&site.machine.path("data"), &client.acknowledged, &storm).await;
    for authors in &authors {
        audit::forge(authors, &storm).await;
    }
    let verified = site.machine.run("verify").await;
    println!(
        "{kills} kills from seed {seed}\n{}{}",
        storm.tally(),
        verified.exits(0)
    );
}
