//! `empanel init`.

use std::{fs::File, io::Write, path::PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Args, builder::PossibleValuesParser};
use dialoguer::{MultiSelect, Select};
use gate::{Actor, Gate, Offered};
use itertools::Itertools;
use rules::{
    limits::MIN_CONTEXT_TOKENS,
    settings::{
        EnvName, HeadersEnv, PRESETS, Preset, RuleValues, Seat, Settings, SkippedOnly, WebUrl,
    },
};

use super::{Data, Exit, input, settings::USUAL_FILE, terminal};

#[derive(Args)]
pub struct Init {
    /// The provider; asked for if it is left out
    #[arg(value_parser = PossibleValuesParser::new(PRESETS.iter().map(|preset| preset.name)))]
    preset: Option<String>,
    /// A model to seat as a voter. Give two or more, or none to choose from those on offer
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// The endpoint, if it is not the preset's
    #[arg(long, value_name = "URL", value_parser = input::web_url)]
    base_url: Option<WebUrl>,
    /// The environment variable that holds the key, if it is not the preset's
    #[arg(long, value_name = "NAME", value_parser = |name: &str| EnvName::try_from(name.to_owned()))]
    api_key_env: Option<EnvName>,
    /// A file that holds the key, in place of a variable. It is read at each call
    #[arg(long, value_name = "FILE", conflicts_with = "api_key_env")]
    api_key_file: Option<PathBuf>,
    /// One more header for every request, and the environment variable that holds its value
    #[arg(long = "header-env", value_name = "HEADER=NAME")]
    headers_env: Vec<String>,
    /// What becomes of a change of only lock files, images and fonts, which no seat reads: hold or merge
    #[arg(long, value_name = "VERDICT")]
    skipped_only: Option<SkippedOnly>,
    /// The file to write. It must not exist yet
    #[arg(long, short, value_name = "FILE", default_value = USUAL_FILE)]
    output: PathBuf,
}

impl Init {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let file = self.output.display();
        ensure!(
            !self.output.exists(),
            "{file} exists already; store it with `empanel settings import {file}`, or name another with --output"
        );
        let is_interactive = terminal::is_interactive();
        let gate = data.open().await?;
        let preset = match self.preset.as_deref().and_then(Preset::named) {
            Some(preset) => preset,
            None => choose_provider(&gate, is_interactive).await?,
        };
        let template = preset.seat("".into(), self.base_url).with_context(|| {
            format!(
                "{} needs --base-url, such as {}",
                preset.title,
                preset.address_form()
            )
        })?;
        let headers_env = HeadersEnv::from_lines(self.headers_env.iter().map(String::as_str))
            .map_err(|problem| anyhow!("--header-env: {problem}"))?;
        let template = Seat {
            model: preset.name.into(),
            headers_env,
            api_key_env: self
                .api_key_env
                .or(template.api_key_env)
                .filter(|_| self.api_key_file.is_none()),
            api_key_file: self.api_key_file.map(std::path::absolute).transpose()?,
            ..template
        };
        let offered = match gate.doctor.offered_models(&Actor::Local, &template).await {
            Ok(offered) => offered,
            Err(error) if self.models.is_empty() => {
                return Err(error).context("the models on offer could not be listed");
            }
            Err(error) => {
                terminal::note(format!(
                    "note: the model names could not be checked. {error}"
                ));
                Vec::new()
            }
        };
        let models = if self.models.is_empty() {
            choose(
                &offered
                    .iter()
                    .filter(|offered| offered.can_review)
                    .collect_vec(),
                is_interactive,
            )?
        } else {
            self.models
        };
        let skipped_only = match self.skipped_only {
            None if is_interactive => Some(ask_about_skipped()?),
            given => given,
        };
        let settings = Settings {
            rule: RuleValues {
                skipped_only,
                ..RuleValues::default()
            },
            seats: models
                .iter()
                .map(|model| seat(&template, model, &offered))
                .collect(),
            ..Settings::default()
        };
        settings.validate()?;

        let text = format!(
            "# Empanel's settings. After an edit, run: empanel settings import FILE\n\n{}",
            settings.to_toml()
        );
        File::create_new(&self.output)
            .and_then(|mut output| output.write_all(text.as_bytes()))
            .with_context(|| format!("{file} cannot be written"))?;
        if gate.settings.has_panel().await? {
            terminal::note(format!(
                "Wrote {file}. To replace the stored settings with it: empanel settings import {file}"
            ));
        } else {
            gate.settings
                .save(&Actor::Local, &settings, "Written by `empanel init`", None)
                .await?;
            terminal::note(format!(
                "Wrote {file} and stored it. Next: `empanel doctor`, then `empanel review` on a branch."
            ));
        }
        Ok(Exit::Success)
    }
}

/// Offers first a coding agent's program, if one is installed, since that needs no key.
async fn choose_provider(gate: &Gate, is_interactive: bool) -> Result<&'static Preset> {
    let mut presets = Vec::new();
    for preset in PRESETS {
        let is_usable = match preset.seat(preset.name.into(), None) {
            Some(seat) if seat.provider.is_program() => gate
                .doctor
                .offered_models(&Actor::Local, &seat)
                .await
                .is_ok(),
            _ => true,
        };
        presets.extend(is_usable.then_some(preset));
    }
    ensure!(
        is_interactive,
        "name a provider: {}",
        presets.iter().map(|preset| preset.name).join(", ")
    );
    let titles = presets.iter().map(|preset| preset.title);
    Ok(presets[Select::new()
        .with_prompt("Provider")
        .items(titles)
        .default(0)
        .interact()?])
}

fn ask_about_skipped() -> Result<SkippedOnly> {
    terminal::note(SkippedOnly::CHOICE);
    let merges = terminal::confirm("Let such a change merge unread?")?;
    Ok(if merges {
        SkippedOnly::Merge
    } else {
        SkippedOnly::Hold
    })
}

fn choose(offered: &[&Offered], is_interactive: bool) -> Result<Vec<String>> {
    let names = || {
        offered
            .iter()
            .map(|offered| rules::one_line(&offered.model, 300))
    };
    ensure!(
        !offered.is_empty(),
        "the endpoint offers no models that can review"
    );
    if !is_interactive {
        terminal::print(names().join("\n"))?;
        bail!("choose two or more of these models, with --model NAME for each");
    }
    let prompt = "Voters: two or more, best from different families (space selects)";
    ensure!(
        offered.len() >= 2,
        "the endpoint offers only {}, and a panel needs two models",
        names().join("")
    );
    loop {
        let chosen = MultiSelect::new()
            .with_prompt(prompt)
            .items(names())
            .max_length(15)
            .interact()?;
        if chosen.len() >= 2 {
            return Ok(chosen
                .into_iter()
                .map(|index| offered[index].model.clone())
                .collect());
        }
        terminal::note("Choose two or more. Space selects one, and Enter ends.");
    }
}

fn seat(template: &Seat, model: &str, offered: &[Offered]) -> Seat {
    let known = offered.iter().find(|offered| offered.is(model));
    if known.is_none() && !offered.is_empty() {
        terminal::note(format!("note: the endpoint does not list {model}"));
    }
    let most = known
        .and_then(|known| u32::try_from(known.context_tokens?).ok())
        .unwrap_or(u32::MAX);
    let context_tokens = template.context_tokens.min(most).max(MIN_CONTEXT_TOKENS);
    Seat {
        model: model.into(),
        context_tokens,
        // The preset's is too much for a model with a small context.
        reply_tokens: template
            .reply_tokens
            .filter(|reply| reply.get() <= context_tokens / 4),
        ..template.clone()
    }
}
