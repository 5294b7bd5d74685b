#[cfg(feature = "dashboard")]
mod islands;

fn main() -> anyhow::Result<()> {
    println!("cargo::rerun-if-changed=../cases");
    #[cfg(feature = "dashboard")]
    islands::compile()?;
    Ok(())
}
