//! `empanel user` and `empanel token`.

use anyhow::Result;
use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use gate::{Actor::Local, NewAccount, TokenLife};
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
    /// It signs nobody in until its holder links it
    AddIdentity {
        name: String,
        /// A forge's name in the settings, or its host
        forge: String,
        /// The person's numeric id there, not their login. The forge's API gives it for
        /// /users/LOGIN, and GitLab on their profile
        id: u64,
    },
    /// Retire a forge identity that is someone else's, and end the account's sessions and tokens
    RetireIdentity {
        name: String,
        /// As `user list` shows it
        identity: String,
    },
    /// Set a new password, end the account's sessions, and revoke its tokens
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
        /// A number of days, or `never`
        #[arg(long, value_name = "DAYS", default_value = "365")]
        expires_in: TokenLife,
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
            Self::RetireIdentity { name, identity } => {
                gate.people
                    .retire_forge_identity(&Local, &name, &identity)
                    .await?
            }
            Self::AddIdentity { name, forge, id } => {
                terminal::note(match gate.people.look_up_login(&Local, &forge, id).await {
                    Ok(login) => format!("That id is the login {login}."),
                    Err(error) => format!("note: that id could not be looked up: {error}"),
                });
                if terminal::is_interactive() && !terminal::confirm("Add it?")? {
                    return Ok(Exit::Refused);
                }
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
            Self::Create {
                name,
                label,
                expires_in,
            } => terminal::print(
                gate.people
                    .create_token(&Local, &name, &label, expires_in)
                    .await?
                    .expose_secret(),
            )?,
            Self::List => {
                for token in gate.people.tokens(&Local).await? {
                    terminal::print(format!(
                        "{}\t{}\t{:.0}\t{}\t{}",
                        token.id,
                        token.account,
                        token.created_at,
                        rules::one_line(&token.label, 300),
                        token
                            .expires_at
                            .map_or("never expires".to_owned(), |end| format!(
                                "expires {end:.0}"
                            ))
                    ))?;
                }
            }
            Self::Revoke { id } => gate.people.revoke_token(&Local, id).await?,
        }
        Ok(Exit::Success)
    }
}
