//! A Gitea process on loopback, with all its files in a temporary folder.

use std::{
    env,
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Child, Command},
};

use tempfile::TempDir;

use crate::{PAGE_ITEMS, git::text, http, spare_port, until};

pub struct Server {
    pub url: String,
    process: Child,
    home: Home,
}

struct Home {
    program: PathBuf,
    folder: TempDir,
    /// Gitea refuses to run as root.
    is_root: bool,
}

impl Server {
    /// Also gives the token of an administrator, whose login is `owner`.
    pub async fn start() -> (Self, String) {
        let port = spare_port();
        let home = Home::new(port);
        home.run("migrate");
        let created = home.run(
            "admin user create --admin --username owner --email owner@example.test --random-password \
             --must-change-password=false --access-token",
        );
        let token = created
            .lines()
            .find(|line| line.starts_with("Access token"))
            .and_then(|line| line.rsplit(' ').next());
        let token = token
            .unwrap_or_else(|| panic!("Gitea made no token: {created}"))
            .to_owned();

        let log = home.folder.path().join("web.log");
        let output = File::create(&log).unwrap();
        let process = home
            .command("web")
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .unwrap();
        let mut server = Self {
            url: format!("http://127.0.0.1:{port}"),
            process,
            home,
        };
        let health = format!("{}/api/healthz", server.url);
        until("Gitea to start", || {
            let exit = server.process.try_wait().unwrap();
            assert!(
                exit.is_none(),
                "Gitea stopped: {}",
                fs::read_to_string(&log).unwrap()
            );
            let request = http().get(&health).send();
            async { request.await.ok()?.error_for_status().ok() }
        })
        .await;
        (server, token)
    }

    pub fn folder(&self) -> &Path {
        self.home.folder.path()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have stopped already.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Home {
    fn new(port: u16) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("app.ini"), configuration(port)).unwrap();
        let is_root = folder.path().metadata().unwrap().uid() == 0;
        if is_root {
            assert!(
                Command::new("chown")
                    .args(["-R", "nobody"])
                    .arg(folder.path())
                    .status()
                    .unwrap()
                    .success()
            );
        }
        Self {
            program: program(),
            folder,
            is_root,
        }
    }

    fn command(&self, arguments: &str) -> Command {
        let folder = self.folder.path();
        let mut command = Command::new(if self.is_root {
            Path::new("setpriv")
        } else {
            &self.program
        });
        command
            .env_clear()
            .env("HOME", folder)
            .env("PATH", env::var_os("PATH").unwrap())
            .current_dir(folder);
        if self.is_root {
            command
                .args(["--reuid=nobody", "--regid=nogroup", "--clear-groups"])
                .arg(&self.program);
        }
        // Gitea only checks that this is the user whom its configuration names.
        command.env("USER", "forge");
        command
            .arg("-w")
            .arg(folder)
            .arg("-c")
            .arg(folder.join("app.ini"))
            .args(arguments.split_whitespace());
        command
    }

    fn run(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "gitea {arguments}: {}{}",
            text(output.stdout),
            text(output.stderr)
        );
        text(output.stdout)
    }
}

fn program() -> PathBuf {
    let on_path = || {
        env::split_paths(&env::var_os("PATH")?)
            .map(|folder| folder.join("gitea"))
            .find(|file| file.is_file())
    };
    let program = env::var_os("GITEA")
        .map(PathBuf::from)
        .or_else(on_path)
        .and_then(|file| file.canonicalize().ok());
    program.expect("these tests need Gitea: install conda-forge's `gitea`, and put it on the PATH or name it in GITEA")
}

fn configuration(port: u16) -> String {
    format!(
        "[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[service]
ENABLE_REVERSE_PROXY_AUTHENTICATION = true
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[api]
MAX_RESPONSE_ITEMS = {PAGE_ITEMS}
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
DELIVER_TIMEOUT = 60
[log]
LEVEL = Warn
"
    )
}
