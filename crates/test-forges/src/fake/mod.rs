//! Fakes of GitHub and GitLab: one stateful world, served in two dialects.

mod exchange;
mod fault;
mod git_http;
mod github;
mod gitlab;
mod history;
mod oauth;
mod pipelines;
mod stage;
mod world;

use std::sync::{Arc, Mutex, MutexGuard};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::request::Parts,
    response::Response,
};
use rules::settings::ForgeKind;
use tokio::{net::TcpListener, sync::mpsc, task::JoinSet};

pub use self::fault::Fault;
use self::{
    exchange::{Answer, Call},
    world::World,
};
use crate::{Site, http};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Switch {
    /// Every request gets 503.
    Outage,
    /// Every request is told to wait for 2 seconds.
    RateLimit,
    /// GitHub answers 406, and GitLab collapses every file. Each has another source.
    RefusedDiff,
    /// No source gives any file's content.
    WithheldDiff,
    /// No source lists more than the first file.
    ShortDiff,
    /// GitLab has no `diff_refs` yet.
    Unprepared,
    /// GitHub merges only through its queue.
    MergeQueue,
    /// On GitHub, each pull request is the second of a stack.
    Stacked,
    /// GitHub's installation tokens are about to expire when they are issued.
    BriefTokens,
    /// The token works for the API, and git is refused.
    NoCloning,
    /// Setting a status is forbidden, as on a fork.
    NoStatuses,
    /// GitLab runs pipelines on a merge of the head into the target.
    MergedResults,
    /// GitLab does not show a commit by its id, as if it were in a private fork.
    HiddenCommits,
    /// GitHub forbids reading checks and workflow runs, as to a fine-grained token.
    FineGrained,
    /// Every pull request comes from a fork.
    Forks,
    /// The author cannot write to the repository.
    Outsider,
    /// GitHub's repository is.
    Public,
    /// GitHub's App may not read issues.
    NoIssues,
}

pub struct Fake {
    site: Arc<Site>,
    world: Arc<Mutex<World>>,
    _tasks: JoinSet<()>,
}

impl Fake {
    pub(crate) async fn start(kind: ForgeKind) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let repo = if kind == ForgeKind::Gitlab {
            "owner/team/demo"
        } else {
            "owner/demo"
        };
        let site = Arc::new(Site::new(
            kind,
            &url,
            repo,
            "token-of-the-gate",
            [101, 102, 103],
        ));
        let (outbox, mut deliveries) = mpsc::unbounded_channel();
        let world = Arc::new(Mutex::new(World::new(site.clone(), outbox)));

        let router = Router::new()
            .fallback(serve)
            .layer(DefaultBodyLimit::disable())
            .with_state(world.clone());
        let mut tasks = JoinSet::new();
        tasks.spawn(async { axum::serve(listener, router).await.unwrap() });
        tasks.spawn(async move {
            let http = http();
            while let Some(delivery) = deliveries.recv().await {
                // Like the real ones, it does not try again.
                let _ = http.execute(delivery).await;
            }
        });
        Self {
            site,
            world,
            _tasks: tasks,
        }
    }

    pub fn resolved_threads(&self) -> usize {
        self.world().resolved.len()
    }

    pub fn turn_on(&self, switch: Switch) {
        self.world().switches.insert(switch);
    }

    pub fn turn_off(&self, switch: Switch) {
        self.world().switches.remove(&switch);
    }

    /// Asks `choose` about each later request, given as in [`Self::requests`].
    pub fn inject_faults(&self, choose: impl FnMut(&str) -> Option<Fault> + Send + 'static) {
        self.world().choose_fault = Box::new(choose);
    }

    /// Every state that the `empanel` status of this commit has had, oldest first.
    pub fn states_of(&self, commit: &str) -> Vec<forge::CheckState> {
        let world = self.world();
        let ours = world
            .checks
            .iter()
            .filter(|check| check.commit == commit && check.name == forge::STATUS_NAME);
        ours.map(|check| check.status.state).collect()
    }

    /// The pull requests that it was asked to merge when they were merged already. It refused.
    pub fn repeated_merges(&self) -> Vec<u64> {
        self.world().repeated_merges.clone()
    }

    /// The method and path of each request so far, as in `GET /api/v3/user`.
    pub fn requests(&self) -> Vec<String> {
        self.world().requests.clone()
    }

    /// How many requests GitHub has answered with 304, which cost nothing of its rate limit.
    pub fn unmodified(&self) -> usize {
        self.world()
            .transcript
            .iter()
            .filter(|exchange| exchange["status"] == 304)
            .count()
    }

    pub fn remove_webhooks(&self) {
        self.world().hooks.clear();
    }

    /// The lines that GitLab took for commands, such as `/merge`.
    pub fn quick_actions(&self) -> Vec<String> {
        self.world().quick_actions.clone()
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }
}

async fn serve(State(world): State<Arc<Mutex<World>>>, request: Parts, body: Bytes) -> Response {
    let call = Call::new(request, body);
    let response = {
        let (world, request) = (
            &mut *world.lock().unwrap(),
            format!("{} {}", call.method, call.path),
        );
        let fault = (world.choose_fault)(&request);
        world.requests.push(request);
        fault::respond(fault, || answer(world, &call))
    };
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

fn answer(world: &mut World, call: &Call) -> Answer {
    match (world.site.settings.kind, call.segments().as_slice()) {
        _ if world.is_on(Switch::Outage) => Answer::error(503, "Service Unavailable"),
        (ForgeKind::Github, ["login", "oauth", "access_token"])
        | (ForgeKind::Gitlab, ["oauth", "token"]) => oauth::exchange(world, call),
        (ForgeKind::Github, ["api", "graphql"]) => github::graphql(world, call),
        (ForgeKind::Github, ["api", "v3", path @ ..]) => github::answer(world, call, path),
        (ForgeKind::Gitlab, ["api", "v4", path @ ..]) => gitlab::answer(world, call, path),
        _ => git_http::answer(world, call).unwrap_or_else(Answer::not_found),
    }
}
