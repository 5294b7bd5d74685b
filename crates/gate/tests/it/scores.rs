//! What the stories about the scoreboard share.

use empanel_gate::{Actor, LabelRequest};
use ledger::ScoreFilter;
use rules::{
    RunId,
    scoreboard::{Count, ModelRecord, Truth},
};

use crate::team::Team;

const DISSENT_COUNTS: [Count; 10] = {
    use Count::*;
    [
        Raised, Ungrounded, Carried, Cleared, Upheld, Overturned, Survived, Fell, Open, FoundAlone,
    ]
};

impl Team {
    pub async fn record(&self, model: &str) -> ModelRecord {
        self.record_within(model, &ScoreFilter::default()).await
    }

    pub async fn record_within(&self, model: &str, filter: &ScoreFilter) -> ModelRecord {
        let records = self
            .gate
            .study
            .scoreboard(&Actor::Local, filter)
            .await
            .unwrap()
            .records;
        records
            .into_iter()
            .find(|record| *record.model == *model)
            .unwrap()
    }

    /// A model's counts of dissents, as in `raised 1, fell 1`. Each is checked against the dissents
    /// that it opens.
    pub async fn dissents(&self, model: &str) -> String {
        let (record, mut words) = (self.record(model).await, Vec::new());
        for count in DISSENT_COUNTS {
            let (measure, everything) = (count.into(), ScoreFilter::default());
            let runs = self
                .gate
                .study
                .behind(
                    &Actor::Local,
                    &record.model,
                    &measure,
                    &everything,
                    None,
                    100,
                )
                .await
                .unwrap();
            let listed: usize = runs.iter().map(|run| run.dissents.len()).sum();
            assert_eq!(listed as u64, record.count(count), "{count} of {model}");
            words.extend((listed > 0).then(|| format!("{count} {listed}")));
        }
        words.join(", ")
    }

    pub async fn label(&self, run: RunId, truth: Truth) {
        let request = LabelRequest {
            truth: Some(truth),
            ..LabelRequest::default()
        };
        self.gate
            .decisions
            .label(&Actor::Local, run, &request)
            .await
            .unwrap();
    }

    /// The derived tables are what the record gives, and rebuilding them changes no number.
    pub async fn assert_scores_replay(&self) {
        let records = async || {
            self.gate
                .study
                .scoreboard(&Actor::Local, &ScoreFilter::default())
                .await
                .unwrap()
                .records
        };
        let before = records().await;
        self.assert_intact().await;
        self.gate.upkeep.rebuild(&Actor::Local).await.unwrap();
        assert_eq!(records().await, before);
    }
}
