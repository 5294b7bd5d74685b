//! A git checkout in a machine's working folder.

use scripted::shop;

use crate::machine::{Machine, NO_DRILLS, VOTERS, finish};

/// A checkout on the branch `topic`, which swaps a function's arguments.
pub struct Shop(pub Machine);

impl Shop {
    pub async fn new(rule: &str) -> Self {
        let shop = Self(Machine::bare().await);
        shop.0.seats.script_all(shop::careful);
        shop.0.write(
            "panel.toml",
            format!("{NO_DRILLS}{rule}\n{}", shop.0.seats.settings(&VOTERS)),
        );
        shop.git("init --initial-branch main").await;
        shop.0
            .write(".git/info/exclude", "/data\n/*.toml\n/*.log\n");
        shop.commit(&shop::files()).await;
        shop.git("switch --create topic").await;
        shop.commit(&[(shop::PRICING, shop::pricing(shop::NEW_SIGNATURE))])
            .await;
        shop
    }

    pub async fn git(&self, arguments: &str) -> String {
        let arguments = format!("-c user.name=a -c user.email=a@example.test {arguments}");
        finish(&mut self.0.program("git", &arguments), "")
            .await
            .exits(0)
            .to_owned()
    }

    pub async fn commit(&self, files: &[(&str, String)]) {
        for (path, text) in files {
            std::fs::create_dir_all(self.0.path(path).parent().unwrap()).unwrap();
            self.0.write(path, text);
            self.git(&format!("add {path}")).await;
        }
        self.git("commit --message Change").await;
    }

    pub fn sent(&self) -> String {
        self.0
            .seats
            .calls()
            .into_iter()
            .map(|call| call.prompt)
            .collect()
    }
}
