//! Measures how well [`ClaimWords::overlaps`] tells one defect from another.
//!
//! `cargo bench -p empanel-rules --bench grouping -- /path/to/pairs.jsonl`, where each line is
//! `{"same": true, "a": {"text": "…"}, "b": {"text": "…"}}`.

use std::error::Error;

use empanel_rules::reading::ClaimWords;
use serde::Deserialize;

#[derive(Deserialize)]
struct Pair {
    same: bool,
    a: Claim,
    b: Claim,
}

#[derive(Deserialize)]
struct Claim {
    text: String,
}

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let Some(file) = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
    else {
        eprintln!("Nothing was measured: give a file of labelled pairs as the argument.");
        return Ok(());
    };
    let pairs: Vec<Pair> = std::fs::read_to_string(file)?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    for (same, measure) in [
        (true, "recall"),
        (false, "different defects called the same"),
    ] {
        let labelled = pairs.iter().filter(|pair| pair.same == same);
        let total = labelled.clone().count();
        let grouped = labelled
            .filter(|pair| ClaimWords::of(&pair.a.text).overlaps(&ClaimWords::of(&pair.b.text)))
            .count();
        println!(
            "{measure}: {:.1}% ({grouped} of {total})",
            100.0 * grouped as f64 / total as f64
        );
    }
    Ok(())
}
