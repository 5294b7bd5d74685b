//! What the benchmarks share: the tests' machine, and the measuring of its child processes.
#![allow(dead_code)]

#[path = "../../tests/it/machine.rs"]
pub mod machine;

use std::{fmt::Display, process::ExitCode};

use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};

/// The children that have exited so far: their CPU seconds in all, and the peak megabytes of the
/// largest.
pub fn children() -> (f64, f64) {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
    let unit = if cfg!(target_os = "macos") {
        1.0
    } else {
        1024.0
    };
    (
        (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6,
        usage.max_rss() as f64 * unit / 1e6,
    )
}

/// `kind` names a line of a running process's status, such as `VmRSS`.
pub fn megabytes(pid: impl Display, kind: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(kind)).unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        * 1024.0
        / 1e6
}

/// The nearest-rank percentile.
pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

/// Prints each measurement beside its limit. Only an optimised build is held to them.
pub fn judge(measurements: &[(impl Display, f64, f64)]) -> ExitCode {
    for (name, value, limit) in measurements {
        println!(
            "{name:56} {value:8.2}   limit {limit:<6} {}",
            if value <= limit { "met" } else { "MISSED" }
        );
    }
    let is_met = measurements.iter().all(|(_, value, limit)| value <= limit);
    if is_met || cfg!(debug_assertions) {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
