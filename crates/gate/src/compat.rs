//! The names of version 0.1.0, for code that was written against it. Nothing in this workspace uses
//! them.

use std::path::Path;

use ledger::{
    Counter, Purge, ScoreFilter, SessionStore, Token, Verification,
    event::{Answered, Drilled, SettingsSaved},
};
use reqwest::header::HeaderMap;
use rules::{
    RunId,
    people::{Account, Role},
    report::Report,
    scoreboard::{Comparison, Measure, Rate, Record, replay::Suggestion},
    settings::{ForgeSettings, Model, Seat, Settings, WebUrl},
};
use secrecy::SecretString;
use tokio_util::sync::CancellationToken;

use crate::*;

#[deprecated(note = "use `LabelledErrors`")]
pub type Evidence = LabelledErrors;

#[deprecated(note = "use `RunList`")]
pub type RunPage = RunList;

impl Gate {
    #[deprecated(note = "use `gate.access.session_store`")]
    pub fn session_store(&self) -> SessionStore {
        self.access.session_store()
    }

    #[deprecated(note = "use `gate.access.sign_in`")]
    pub async fn sign_in(&self, name: &str, password: &SecretString) -> Result<SignedIn> {
        self.access.sign_in(name, password).await
    }

    #[deprecated(note = "use `gate.access.resume_session`")]
    pub async fn resume_session(&self, session: &SignedIn) -> Result<Option<Actor>> {
        self.access.resume_session(session).await
    }

    #[deprecated(note = "use `gate.access.authenticate`")]
    pub async fn authenticate(&self, token: &str) -> Result<Option<Actor>> {
        self.access.authenticate(token).await
    }

    #[deprecated(note = "use `gate.access.setup_code`")]
    pub async fn setup_code(&self) -> Result<Option<&str>> {
        self.access.setup_code().await
    }

    #[deprecated(note = "use `gate.access.check_setup_code`")]
    pub async fn check_setup_code(&self, code: &str) -> Result<()> {
        self.access.check_setup_code(code).await
    }

    #[deprecated(note = "use `gate.people.accounts`")]
    pub async fn accounts(&self, actor: &Actor) -> Result<Vec<Account>> {
        self.people.accounts(actor).await
    }

    #[deprecated(note = "use `gate.people.add_account`")]
    pub async fn add_account(&self, actor: &Actor, new: NewAccount) -> Result<()> {
        self.people.add_account(actor, new).await
    }

    #[deprecated(note = "use `gate.people.set_role`")]
    pub async fn set_role(&self, actor: &Actor, name: &str, role: Role) -> Result<()> {
        self.people.set_role(actor, name, role).await
    }

    #[deprecated(note = "use `gate.people.set_disabled`")]
    pub async fn set_disabled(&self, actor: &Actor, name: &str, disabled: bool) -> Result<()> {
        self.people.set_disabled(actor, name, disabled).await
    }

    #[deprecated(note = "use `gate.people.add_email`")]
    pub async fn add_email(&self, actor: &Actor, name: &str, email: &str) -> Result<()> {
        self.people.add_email(actor, name, email).await
    }

    #[deprecated(note = "use `gate.people.reset_password`")]
    pub async fn reset_password(
        &self,
        actor: &Actor,
        name: &str,
        password: &SecretString,
    ) -> Result<()> {
        self.people.reset_password(actor, name, password).await
    }

    #[deprecated(note = "use `gate.people.set_up`")]
    pub async fn set_up(
        &self,
        code: &str,
        name: &str,
        emails: Vec<String>,
        password: &SecretString,
    ) -> Result<SignedIn> {
        self.people.set_up(code, name, emails, password).await
    }

    #[deprecated(note = "use `gate.people.change_password`")]
    pub async fn change_password(
        &self,
        actor: &Actor,
        current: &SecretString,
        new: &SecretString,
    ) -> Result<SignedIn> {
        self.people.change_password(actor, current, new).await
    }

    #[deprecated(note = "use `gate.people.sign_in_forges`")]
    pub async fn sign_in_forges(&self) -> Result<Vec<String>> {
        self.people.sign_in_forges().await
    }

    #[deprecated(note = "use `gate.people.leave_for_forge`")]
    pub async fn leave_for_forge(&self, forge: &str) -> Result<Departure> {
        self.people.leave_for_forge(forge).await
    }

    #[deprecated(note = "use `gate.people.return_from_forge`")]
    pub async fn return_from_forge(
        &self,
        forge: &str,
        code: &str,
        holder: Option<&Actor>,
    ) -> Result<SignedIn> {
        self.people.return_from_forge(forge, code, holder).await
    }

    #[deprecated(note = "use `gate.people.add_forge_identity`")]
    pub async fn add_forge_identity(
        &self,
        actor: &Actor,
        name: &str,
        forge: &str,
        id: u64,
    ) -> Result<()> {
        self.people.add_forge_identity(actor, name, forge, id).await
    }

    #[deprecated(note = "use `gate.people.create_token`")]
    pub async fn create_token(
        &self,
        actor: &Actor,
        name: &str,
        label: &str,
    ) -> Result<SecretString> {
        self.people.create_token(actor, name, label).await
    }

    #[deprecated(note = "use `gate.people.tokens`")]
    pub async fn tokens(&self, actor: &Actor) -> Result<Vec<Token>> {
        self.people.tokens(actor).await
    }

    #[deprecated(note = "use `gate.people.revoke_token`")]
    pub async fn revoke_token(&self, actor: &Actor, id: i64) -> Result<()> {
        self.people.revoke_token(actor, id).await
    }

    #[deprecated(note = "use `gate.decisions.appeal`")]
    pub async fn appeal(&self, actor: &Actor, run: RunId, reason: &str) -> Result<i64> {
        self.decisions.appeal(actor, run, reason).await
    }

    #[deprecated(note = "use `gate.decisions.decide`")]
    pub async fn decide(
        &self,
        actor: &Actor,
        run: RunId,
        request: &DecisionRequest,
    ) -> Result<Report> {
        self.decisions.decide(actor, run, request).await
    }

    #[deprecated(note = "use `gate.decisions.inbox`")]
    pub async fn inbox(&self, actor: &Actor, offset: u32, limit: u32) -> Result<Inbox> {
        self.decisions.inbox(actor, offset, limit).await
    }

    #[deprecated(note = "use `gate.decisions.inbox_size`")]
    pub async fn inbox_size(&self, actor: &Actor) -> Result<i64> {
        self.decisions.inbox_size(actor).await
    }

    #[deprecated(note = "use `gate.decisions.retry_hold`")]
    pub async fn retry_hold(&self, actor: &Actor, run: RunId) -> Result<RunId> {
        self.decisions.retry_hold(actor, run).await
    }

    #[deprecated(note = "use `gate.decisions.label`")]
    pub async fn label(&self, actor: &Actor, run: RunId, request: &LabelRequest) -> Result<()> {
        self.decisions.label(actor, run, request).await
    }

    #[deprecated(note = "use `gate.decisions.spot_checks`")]
    pub async fn spot_checks(&self, actor: &Actor) -> Result<Vec<RunRow>> {
        self.decisions.spot_checks(actor).await
    }

    #[deprecated(note = "use `gate.doctor.examine`")]
    pub async fn examine(&self, actor: &Actor, seat: &Seat) -> Result<Vec<Check>> {
        self.doctor.examine(actor, seat).await
    }

    #[deprecated(note = "use `gate.doctor.examine_deciders`")]
    pub async fn examine_deciders(&self, actor: &Actor, forge: &ForgeSettings) -> Result<Check> {
        self.doctor.examine_deciders(actor, forge).await
    }

    #[deprecated(note = "use `gate.doctor.offered_models`")]
    pub async fn offered_models(&self, actor: &Actor, seat: &Seat) -> Result<Vec<Offered>> {
        self.doctor.offered_models(actor, seat).await
    }

    #[deprecated(note = "use `gate.doctor.examine_forge`")]
    pub async fn examine_forge(
        &self,
        actor: &Actor,
        settings: &Settings,
        host: &ForgeSettings,
    ) -> Result<Vec<Check>> {
        self.doctor.examine_forge(actor, settings, host).await
    }

    #[deprecated(note = "use `gate.executor.run`")]
    pub async fn execute(&self, stop: CancellationToken) {
        self.executor.run(stop).await
    }

    #[deprecated(note = "use `gate.pulls.receive`")]
    pub async fn receive(&self, forge: &str, headers: &HeaderMap, body: &[u8]) -> Result<()> {
        self.pulls.receive(forge, headers, body).await
    }

    #[deprecated(note = "use `gate.pulls.review_and_publish`")]
    pub async fn review_and_publish(
        &self,
        job: &PullJob,
        submission: Submission,
        settings: Option<Settings>,
        watch: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        self.pulls
            .review_and_publish(job, submission, settings, watch)
            .await
    }

    #[deprecated(note = "use `gate.reviews.review`")]
    pub async fn review(
        &self,
        submission: Submission,
        settings: Option<Settings>,
        watch: &(dyn Fn(Progress) + Sync),
    ) -> Result<Report> {
        self.reviews.review(submission, settings, watch).await
    }

    #[deprecated(note = "use `gate.reviews.submit`")]
    pub async fn submit(&self, actor: &Actor, submission: Submission) -> Result<RunId> {
        self.reviews.submit(actor, submission).await
    }

    #[deprecated(note = "use `gate.runs.activity`")]
    pub async fn activity(&self, actor: &Actor, run: RunId) -> Result<Option<Activity>> {
        self.runs.activity(actor, run).await
    }

    #[deprecated(note = "use `gate.runs.report`")]
    pub async fn report(&self, actor: &Actor, run: RunId) -> Result<Report> {
        self.runs.report(actor, run).await
    }

    #[deprecated(note = "use `gate.runs.history`")]
    pub async fn history(&self, actor: &Actor, filter: &RunFilter, limit: u32) -> Result<RunList> {
        self.runs.history(actor, filter, limit).await
    }

    #[deprecated(note = "use `gate.runs.facets`")]
    pub async fn facets(&self, actor: &Actor) -> Result<Facets> {
        self.runs.facets(actor).await
    }

    #[deprecated(note = "use `gate.runs.detail`")]
    pub async fn run_detail(&self, actor: &Actor, run: RunId) -> Result<RunDetail> {
        self.runs.detail(actor, run).await
    }

    #[deprecated(note = "use `gate.runs.artifact`")]
    pub async fn artifact(&self, actor: &Actor, run: RunId) -> Result<serde_json::Value> {
        self.runs.artifact(actor, run).await
    }

    #[deprecated(note = "use `gate.runs.call`")]
    pub async fn call(&self, actor: &Actor, run: RunId, seq: i64) -> Result<Entry<Answered>> {
        self.runs.call(actor, run, seq).await
    }

    #[deprecated(note = "use `gate.settings.ready`")]
    pub async fn ready_settings(&self) -> Result<StoredSettings> {
        self.settings.ready().await
    }

    #[deprecated(note = "use `gate.settings.has_panel`")]
    pub async fn has_panel(&self) -> Result<bool> {
        self.settings.has_panel().await
    }

    #[deprecated(note = "use `gate.settings.public_url`")]
    pub async fn public_url(&self) -> Result<Option<WebUrl>> {
        self.settings.public_url().await
    }

    #[deprecated(note = "use `gate.settings.current`")]
    pub async fn settings(&self, actor: &Actor) -> Result<StoredSettings> {
        self.settings.current(actor).await
    }

    #[deprecated(note = "use `gate.settings.history`")]
    pub async fn settings_history(
        &self,
        actor: &Actor,
        newest: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Entry<SettingsSaved>>> {
        self.settings.history(actor, newest, limit).await
    }

    #[deprecated(note = "use `gate.settings.save`")]
    pub async fn save_settings(
        &self,
        actor: &Actor,
        settings: &Settings,
        reason: &str,
        based_on: Option<i64>,
    ) -> Result<i64> {
        self.settings.save(actor, settings, reason, based_on).await
    }

    #[deprecated(note = "use `gate.settings.revert`")]
    pub async fn revert_settings(
        &self,
        actor: &Actor,
        version: i64,
        reason: &str,
        based_on: Option<i64>,
    ) -> Result<i64> {
        self.settings.revert(actor, version, reason, based_on).await
    }

    #[deprecated(note = "use `gate.study.preview`")]
    pub async fn preview(
        &self,
        actor: &Actor,
        draft: &Settings,
        repo: Option<&str>,
    ) -> Result<Preview> {
        self.study.preview(actor, draft, repo).await
    }

    #[deprecated(note = "use `gate.study.import_cases`")]
    pub async fn import_cases(&self, actor: &Actor, cases: &[NamedCase]) -> Result<usize> {
        self.study.import_cases(actor, cases).await
    }

    #[deprecated(note = "use `gate.study.cases`")]
    pub async fn cases(&self, actor: &Actor) -> Result<Vec<NamedCase>> {
        self.study.cases(actor).await
    }

    #[deprecated(note = "use `gate.study.export_cases`")]
    pub async fn export_cases(&self, actor: &Actor) -> Result<Vec<NamedCase>> {
        self.study.export_cases(actor).await
    }

    #[deprecated(note = "use `gate.study.review_case`")]
    pub async fn review_case(
        &self,
        case: &NamedCase,
        settings: Option<Settings>,
    ) -> Result<Report> {
        self.study.review_case(case, settings).await
    }

    #[deprecated(note = "use `gate.study.drill`")]
    pub async fn drill(
        &self,
        actor: &Actor,
        settings: Option<Settings>,
        is_reverse: bool,
    ) -> Result<(RunId, Drilled)> {
        self.study.drill(actor, settings, is_reverse).await
    }

    #[deprecated(note = "use `gate.study.request_drill`")]
    pub async fn request_drill(&self, actor: &Actor, is_reverse: bool) -> Result<()> {
        self.study.request_drill(actor, is_reverse).await
    }

    #[deprecated(note = "use `gate.study.errors`")]
    pub async fn evidence(
        &self,
        actor: &Actor,
        draft: &Settings,
        repo: Option<&str>,
    ) -> Result<LabelledErrors> {
        self.study.errors(actor, draft, repo).await
    }

    #[deprecated(note = "use `gate.study.suggestion`")]
    pub async fn suggestion(&self, actor: &Actor, repo: Option<&str>) -> Result<Suggestion> {
        self.study.suggestion(actor, repo).await
    }

    #[deprecated(note = "use `gate.study.after_verdict`")]
    pub async fn study(&self, run: RunId, may_drill: bool) -> Result<()> {
        self.study.after_verdict(run, may_drill).await
    }

    #[deprecated(note = "use `gate.study.replay`")]
    pub async fn replay(
        &self,
        actor: &Actor,
        settings: &Settings,
        repo: Option<&str>,
        limit: u32,
    ) -> Result<Replay> {
        self.study.replay(actor, settings, repo, limit).await
    }

    #[deprecated(note = "use `gate.study.specimens`")]
    pub async fn specimens(
        &self,
        actor: &Actor,
        repo: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Specimen>> {
        self.study.specimens(actor, repo, limit).await
    }

    #[deprecated(note = "use `gate.study.replay_live`")]
    pub async fn replay_live(
        &self,
        specimens: Vec<Specimen>,
        settings: &Settings,
        prompts: Prompts,
        done: &(dyn Fn(&Replayed) + Sync),
    ) -> Result<Replay> {
        self.study
            .replay_live(specimens, settings, prompts, done)
            .await
    }

    #[deprecated(note = "use `gate.study.scoreboard`")]
    pub async fn scoreboard(&self, actor: &Actor, filter: &ScoreFilter) -> Result<Scoreboard> {
        self.study.scoreboard(actor, filter).await
    }

    #[deprecated(note = "use `gate.study.falling_kills`")]
    pub async fn falling_kills(&self, actor: &Actor) -> Result<Vec<(Model, Rate, Rate)>> {
        self.study.falling_kills(actor).await
    }

    #[deprecated(note = "use `gate.study.compare`")]
    pub async fn compare(
        &self,
        actor: &Actor,
        challenger: &Model,
        incumbent: &Model,
    ) -> Result<([Record; 2], Comparison)> {
        self.study.compare(actor, challenger, incumbent).await
    }

    #[deprecated(note = "use `gate.study.behind`")]
    pub async fn behind(
        &self,
        actor: &Actor,
        model: &Model,
        measure: &Measure,
        filter: &ScoreFilter,
        before: Option<RunId>,
        limit: u32,
    ) -> Result<Vec<Behind>> {
        self.study
            .behind(actor, model, measure, filter, before, limit)
            .await
    }

    #[deprecated(note = "use `gate.upkeep.verify`")]
    pub async fn verify(&self, actor: &Actor) -> Result<Verification> {
        self.upkeep.verify(actor).await
    }

    #[deprecated(note = "use `gate.upkeep.rebuild`")]
    pub async fn rebuild(&self, actor: &Actor) -> Result<()> {
        self.upkeep.rebuild(actor).await
    }

    #[deprecated(note = "use `gate.upkeep.backup`")]
    pub async fn backup(&self, actor: &Actor, target: &Path) -> Result<()> {
        self.upkeep.backup(actor, target).await
    }

    #[deprecated(note = "use `gate.upkeep.purge`")]
    pub async fn purge(&self, actor: &Actor, purge: Purge<'_>, reason: &str) -> Result<usize> {
        self.upkeep.purge(actor, purge, reason).await
    }

    #[deprecated(note = "use `gate.upkeep.purge_older_than`")]
    pub async fn purge_older_than(&self, actor: &Actor, days: u16, reason: &str) -> Result<usize> {
        self.upkeep.purge_older_than(actor, days, reason).await
    }

    #[deprecated(note = "use `gate.upkeep.audit_log`")]
    pub async fn audit_log(
        &self,
        actor: &Actor,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<Entry<Event>>> {
        self.upkeep.audit_log(actor, before, limit).await
    }

    #[deprecated(note = "use `gate.upkeep.measurements`")]
    pub async fn measurements(&self, actor: &Actor) -> Result<(Vec<Counter>, i64, i64)> {
        self.upkeep.measurements(actor).await
    }

    #[deprecated(note = "use `gate.upkeep.check_health`")]
    pub async fn check_health(&self) -> Result<()> {
        self.upkeep.check_health().await
    }
}
