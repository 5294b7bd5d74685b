//! Mirrors of a fake forge's repository: their limits, and their clean-up.

use std::{
    fs::File,
    time::{Duration, SystemTime},
};

use empanel_source::{Mirrors, Remote, SourceError, Tree};
use rules::settings::MirrorRoom;
use test_forges::{Push, Stage, gitlab};
use tokio::{
    io::AsyncReadExt,
    net::{TcpListener, TcpStream},
    time::timeout,
};

/// Only keeps a broken test from hanging.
const PATIENCE: Duration = Duration::from_mins(1);
const ROOM: MirrorRoom = MirrorRoom {
    each_mib: 1,
    all_mib: 1,
};

fn remote(stage: &dyn Stage) -> Remote {
    let site = stage.site();
    Remote {
        url: site.settings.url.at(&format!("{}.git", site.repo)),
        user: "oauth2",
        password: site.token.as_str().into(),
    }
}

/// A commit whose one large file does not compress.
async fn weighing(stage: &dyn Stage, kibibytes: usize) -> String {
    let mut noise = vec![0; kibibytes << 10];
    fastrand::fill(&mut noise);
    stage.push(Push::to("main").write("noise", noise)).await
}

/// Takes git's call, and never answers.
async fn silent_forge() -> (TcpListener, Remote) {
    let forge = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/shop.git", forge.local_addr().unwrap());
    let remote = Remote {
        url: url.parse().unwrap(),
        user: "oauth2",
        password: "token".into(),
    };
    (forge, remote)
}

async fn expect_call(forge: &TcpListener) -> TcpStream {
    let call = timeout(PATIENCE, forge.accept()).await;
    call.expect("git never called").unwrap().0
}

/// The caller is a helper of git's, which would wait for two minutes if it were left alone.
async fn expect_hang_up(mut call: TcpStream) {
    let _ = timeout(PATIENCE, call.read_to_end(&mut Vec::new()))
        .await
        .expect("git's helper is still running");
}

#[tokio::test]
async fn a_fetch_that_outgrows_the_limit_leaves_no_helper_and_no_mirror() {
    let ((forge, remote), folder) = (silent_forge().await, tempfile::tempdir().unwrap());
    let (mirrors, commit) = (Mirrors::new(folder.path().into()), "1".repeat(40));
    let outgrow = async {
        let call = expect_call(&forge).await;
        let mut files = folder.path().read_dir().unwrap().flatten();
        let git_dir = files.find(|file| file.path().is_dir()).unwrap().path();
        let pack = File::create(git_dir.join("objects/pack/tmp_pack")).unwrap();
        pack.set_len(2 << 20).unwrap();
        (call, git_dir)
    };
    let (fetched, (call, git_dir)) = tokio::join!(mirrors.fetch(&remote, &commit, ROOM), outgrow);

    assert!(matches!(fetched, Err(SourceError::TooLarge { .. })));
    expect_hang_up(call).await;
    assert!(!git_dir.exists());
}

#[tokio::test]
async fn a_fetch_that_is_given_up_leaves_no_helper() {
    let ((forge, remote), folder) = (silent_forge().await, tempfile::tempdir().unwrap());
    let (mirrors, commit) = (Mirrors::new(folder.path().into()), "1".repeat(40));
    let call = tokio::select! {
        call = expect_call(&forge) => call,
        _ = mirrors.fetch(&remote, &commit, ROOM) => panic!("the fetch ended with no answer"),
    };
    expect_hang_up(call).await;
}

#[tokio::test]
async fn a_repository_over_the_limit_is_refused_and_earlier_commits_are_not_held_against_it() {
    let (stage, folder) = (gitlab().await, tempfile::tempdir().unwrap());
    let (mirrors, remote) = (Mirrors::new(folder.path().into()), remote(&*stage));
    for _ in 0..3 {
        let commit = weighing(&*stage, 600).await;
        let mirror = mirrors.fetch(&remote, &commit, ROOM).await.unwrap();
        assert!(Tree::open(mirror.git_dir(), &commit, |_| false).is_ok());
    }
    let commit = weighing(&*stage, 1_200).await;
    let refusal = mirrors.fetch(&remote, &commit, ROOM).await.err().unwrap();
    assert!(
        refusal.to_string().contains("server.mirror_limit_mib"),
        "{refusal}"
    );
    assert!(mirrors.find(&remote.url, &commit).await.unwrap().is_none());
}

#[tokio::test]
async fn the_quota_removes_only_a_mirror_that_nobody_reads() {
    let (first, second, folder) = (gitlab().await, gitlab().await, tempfile::tempdir().unwrap());
    let mirrors = Mirrors::new(folder.path().into());
    let commits = [weighing(&*first, 600).await, weighing(&*second, 600).await];
    let held = mirrors
        .fetch(&remote(&*first), &commits[0], ROOM)
        .await
        .unwrap();
    let refusal = mirrors
        .fetch(&remote(&*second), &commits[1], ROOM)
        .await
        .err()
        .unwrap();
    assert!(
        refusal.to_string().contains("server.mirror_quota_mib"),
        "{refusal}"
    );

    let git_dir = held.git_dir().to_owned();
    drop(held);
    mirrors
        .fetch(&remote(&*second), &commits[1], ROOM)
        .await
        .unwrap();
    assert!(!git_dir.exists());
}

#[tokio::test]
async fn a_mirror_outlasts_a_killed_fetch_and_goes_when_it_is_long_unused() {
    let (stage, folder) = (gitlab().await, tempfile::tempdir().unwrap());
    let (mirrors, remote) = (Mirrors::new(folder.path().into()), remote(&*stage));
    let held = mirrors
        .fetch(&remote, &weighing(&*stage, 1).await, ROOM)
        .await
        .unwrap();
    let git_dir = held.git_dir().to_owned();
    File::create(git_dir.join("shallow.lock")).unwrap();
    drop((
        mirrors
            .fetch(&remote, &weighing(&*stage, 1).await, ROOM)
            .await
            .unwrap(),
        held,
    ));

    mirrors.sweep().unwrap();
    assert!(git_dir.exists());
    let used = File::options()
        .append(true)
        .open(git_dir.with_extension("used"))
        .unwrap();
    used.set_modified(SystemTime::now() - Duration::from_hours(15 * 24))
        .unwrap();
    mirrors.sweep().unwrap();
    assert!(!git_dir.exists());
}
