//! Compiles the islands to WebAssembly, so that plain `cargo build` gives one self-contained
//! binary.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const OUTPUTS: [&str; 2] = ["islands.js", "islands_bg.wasm"];

pub fn compile() -> Result<()> {
    println!("cargo::rerun-if-changed=../crates/islands");

    println!("cargo::rerun-if-env-changed=EMPANEL_REQUIRE_WASM");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let sysroot = Command::new(env::var("RUSTC")?)
        .args(["--print", "sysroot"])
        .output()?
        .stdout;
    let targets = Path::new(String::from_utf8(sysroot)?.trim()).join("lib/rustlib");

    if !targets.join(TARGET).exists() {
        let fix = format!("run `rustup target add {TARGET}`");
        ensure!(
            env::var_os("EMPANEL_REQUIRE_WASM").is_none(),
            "the WebAssembly target is missing; {fix}"
        );
        println!("cargo::warning=pages will not update by themselves without WebAssembly; {fix}");
        println!("cargo::rerun-if-changed={}", targets.display());
        return Ok(OUTPUTS
            .iter()
            .try_for_each(|name| fs::write(out.join(name), ""))?);
    }

    // Beside `debug` and `release`, so that every profile shares one WebAssembly build.
    let folder = out
        .ancestors()
        .nth(4)
        .context("OUT_DIR is not in a target folder")?
        .join("islands");
    let status = Command::new(env::var("CARGO")?)
        .args([
            "rustc",
            "--locked",
            "--package",
            "empanel-islands",
            "--lib",
            "--crate-type",
            "cdylib",
        ])
        .args([
            "--no-default-features",
            "--features",
            "hydrate",
            "--target",
            TARGET,
            "--profile",
            "wasm-release",
        ])
        .envs([
            ("CARGO_TARGET_DIR", &folder),
            ("CARGO_BUILD_BUILD_DIR", &folder),
        ])
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        .env_remove("RUSTFLAGS")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the islands did not compile");

    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(
            folder
                .join(TARGET)
                .join("wasm-release/empanel_islands.wasm"),
        )
        .out_name("islands")
        .remove_name_section(true)
        .remove_producers_section(true)
        .web(true)?
        .generate(&out)
}
