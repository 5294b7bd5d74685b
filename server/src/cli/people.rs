//! `empanel user` and `empanel token`.

use anyhow::Result;
use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use gate::{Actor::Local, NewAccount};
use rules::people::Role;
use secrecy::ExposeSecret;
use strum::VariantArray;

use super::{Data, Exit, input, terminal};

#[derive(Subcommand)]
pub enum UserCommand {
    /// Add an account. The password is read from a prompt or standard input; a service has none
    Add {
        name: String,
        #[arg(long, value_parser = role())]
        role: Role,
        /// An address that this person commits under. They cannot decide on changes that carry it
        #[arg(long = "email", value_name = "EMAIL")]
        emails: Vec<String>,
    },
    /// List the accounts
    List,
    /// Change an account's role
    Role {
        name: String,
        #[arg(value_parser = role())]
        role: Role,
    },
    /// Add an address to an account. None is ever removed
    AddEmail { name: String, email: String },
    /// Add a forge identity to an account, so that it can decide on that forge's pull requests.
    /// None is ever removed
    AddIdentity {
        name: String,
        /// A forge's name in the settings, or its host
        forge: String,
        /// The person's numeric id there, not their login. The forge's API gives it for
        /// /users/LOGIN, and GitLab on their profile
        id: u64,
    },
    /// Set a new password, and end the account's sessions
    Password { name: String },
    /// End the account's sessions and stop its tokens
    Disable { name: String },
    /// Undo `disable`
    Enable { name: String },
}

#[derive(Subcommand)]
pub enum TokenCommand {
    /// Print a new token for an account. It is shown only this once
    Create {
        name: String,
        /// What it is for
        #[arg(long, default_value = "")]
        label: String,
    },
    /// List the tokens by number
    List,
    /// Revoke a token, by its number in the list
    Revoke { id: i64 },
}

fn role() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::VARIANTS.iter().map(<&str>::from))
        .try_map(|role| role.parse::<Role>())
}

impl UserCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let gate = data.open().await?;
        match self {
            Self::Add { name, role, emails } => {
                let password = if role == Role::Service {
                    None
                } else {
                    Some(input::secret("Password")?)
                };
                gate.people
                    .add_account(
                        &Local,
                        NewAccount {
                            name: name.clone(),
                            role,
                            emails,
                            password,
                        },
                    )
                    .await?;
                terminal::note(format!("Added {name} as {role}."));
            }
            Self::List => {
                for account in gate.people.accounts(&Local).await? {
                    let state = if account.disabled {
                        "disabled"
                    } else {
                        "active"
                    };
                    terminal::print(terminal::inert(&format!(
                        "{}\t{}\t{state}\t{}",
                        account.name,
                        account.role,
                        itertools::join(
                            account
                                .identities()
                                .skip(1)
                                .map(|identity| identity.label().to_owned()),
                            ","
                        )
                    )))?;
                }
            }
            Self::Role { name, role } => gate.people.set_role(&Local, &name, role).await?,
            Self::AddEmail { name, email } => gate.people.add_email(&Local, &name, &email).await?,
            Self::AddIdentity { name, forge, id } => {
                gate.people
                    .add_forge_identity(&Local, &name, &forge, id)
                    .await?
            }
            Self::Password { name } => {
                gate.people
                    .reset_password(&Local, &name, &input::secret("New password")?)
                    .await?
            }
            Self::Disable { name } => gate.people.set_disabled(&Local, &name, true).await?,
            Self::Enable { name } => gate.people.set_disabled(&Local, &name, false).await?,
        }
        Ok(Exit::Success)
    }
}

impl TokenCommand {
    pub async fn run(self, data: &Data) -> Result<Exit> {
        let gate = data.open().await?;
        match self {
            Self::Create { name, label } => terminal::print(
                gate.people
                    .create_token(&Local, &name, &label)
                    .await?
                    .expose_secret(),
            )?,
            Self::List => {
                for token in gate.people.tokens(&Local).await? {
                    terminal::print(format!(
                        "{}\t{}\t{:.0}\t{}",
                        token.id,
                        token.account,
                        token.created_at,
                        rules::one_line(&token.label, 300)
                    ))?;
                }
            }
            Self::Revoke { id } => gate.people.revoke_token(&Local, id).await?,
        }
        Ok(Exit::Success)
    }
}
