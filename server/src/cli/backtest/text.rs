//! A backtest's results, for a terminal.

use gate::PastCommit;
use itertools::Itertools;
use rules::{
    backtest::{Backtest, BacktestComparison, BacktestSummary, ComparedPanel, Tested},
    counted, one_line,
    report::Explain,
    scoreboard::Rate,
};

use crate::cli::terminal;

fn share(rate: Option<Rate>) -> String {
    rate.map_or("none reviewed".to_owned(), |rate| {
        format!(
            "{} of {}, {} ({})",
            rate.hits,
            rate.of,
            rate.percent(),
            rate.interval()
        )
    })
}

fn of(hits: usize, all: usize) -> String {
    share(Rate::new(hits as u64, all as u64))
}

/// One commit's result. Its subject is found among `commits`.
pub fn line(run: &Tested, commits: &[PastCommit]) -> String {
    let mut line = format!("{:.10}  run {}: {}", run.commit, run.id, run.verdict);
    if let (Some(result), Some(fix)) = (run.result, &run.fixed_by) {
        line += &format!(", {result}; fixed by {fix:.10}");
    }
    if let Some(past) = commits.iter().find(|past| past.commit == run.commit) {
        line += &format!(
            "  {}",
            one_line(past.submission.background.title.as_str(), 60)
        );
    }
    line
}

pub fn report(id: i64, backtest: &Backtest, commits: &[PastCommit]) -> String {
    let summary = backtest.summary();
    let BacktestSummary {
        merged,
        holds,
        regressions,
        seats,
        ..
    } = &summary;
    let voters = backtest
        .voters
        .iter()
        .map(|model| one_line(model, 100))
        .join(", ");
    let mut lines = vec![format!(
        "Backtest {id} of {}, by {voters}",
        one_line(&backtest.repo, 100)
    )];
    if merged.reviewed > 0 {
        lines.extend([
            format!("\nOf {}:", counted(merged.reviewed, "merged commit")),
            format!("  Blocked  {}", of(merged.block, merged.reviewed)),
            format!("  Held     {}", of(merged.hold, merged.reviewed)),
        ]);
        lines.extend(
            holds
                .iter()
                .map(|(reason, count)| format!("    {count} {reason}: {}", reason.explain())),
        );
    }
    if regressions.reviewed > 0 {
        lines.extend([
            format!("\nOf {}:", counted(regressions.reviewed, "regression")),
            format!(
                "  Caught   {}",
                of(regressions.caught, regressions.reviewed)
            ),
            format!("  Stopped  {}, for something else", regressions.stopped),
            format!("  Missed   {}", regressions.missed),
        ]);
    }

    lines.push(String::new());
    lines.extend(
        backtest
            .notable_runs()
            .map(|run| format!("  {}", line(run, commits))),
    );
    let rows = seats.iter().map(|seat| {
        vec![
            one_line(&seat.model, 100),
            seat.caught.to_string(),
            seat.caught_alone.to_string(),
            seat.stopped.to_string(),
            seat.no_vote.to_string(),
        ]
    });
    lines.push(format!(
        "\n{}\n",
        terminal::table(
            &[
                "Seat",
                "Regressions caught",
                "Alone",
                "Merged commits stopped",
                "No vote"
            ],
            rows
        )
    ));
    lines.push(format!(
        "Cost for each change: {}. Ranges are 95% intervals.",
        summary.cost()
    ));
    if merged.block + merged.hold > 0 {
        lines.push(Backtest::CAUTION.to_owned());
    }
    lines.push(format!(
        "`empanel show RUN` prints a run. After `empanel serve`, this is at /backtests/{id}."
    ));
    lines.join("\n").replace("\n\n\n", "\n\n")
}

pub fn comparison(BacktestComparison { panels, findings }: &BacktestComparison) -> String {
    let commits = |commits: &[String]| {
        rules::shortlist(commits.iter().map(|commit| format!("{commit:.10}")), 3)
    };
    let row = |name: &str, cell: &dyn Fn(&ComparedPanel) -> String| {
        vec![name.to_owned(), cell(&panels[0]), cell(&panels[1])]
    };
    let rows = [
        row("Regressions caught", &|side| share(side.caught)),
        row("  by it alone", &|side| commits(&side.caught_alone)),
        row("Merged commits blocked", &|side| share(side.blocked)),
        row("  by it alone", &|side| commits(&side.blocked_alone)),
        row("Merged commits held", &|side| share(side.held)),
        row("Cost for each change", &|side| side.summary.cost()),
    ];
    format!(
        "{}\n\n{}",
        terminal::table(
            &["On the same commits", "First panel", "Second panel"],
            rows
        ),
        findings.join("\n")
    )
}
