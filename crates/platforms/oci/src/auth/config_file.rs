//! The chosen profile of `~/.oci/config`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use flotilla_engine::{Environment, Error, Profiles, Result, Setting, read_text};

use super::Choices;

const DEFAULT: &str = "DEFAULT";

pub struct ConfigFile {
    environment: Environment,
    profile: String,
    overrides: BTreeMap<&'static str, Setting>,
    /// A file that nobody named may be missing or broken for as long as nothing is needed from it.
    contents: Result<(PathBuf, Profiles)>,
}

impl ConfigFile {
    pub fn open(environment: &Environment, choices: &Choices) -> Result<Self> {
        let named = choices.profile.clone();
        let home_override =
            environment.variable("TF_HOME_OVERRIDE").map(|home| environment.path(home).join(".oci/config"));
        let chosen = choices.file.as_ref().map(|path| [Some(environment.path(&path.value)), None, None]);
        let places = chosen.unwrap_or_else(|| {
            [
                home_override.filter(|_| named.is_some()).or_else(|| environment.in_home(".oci/config")),
                environment.variable("OCI_CONFIG_FILE").map(|path| environment.path(path)),
                environment.in_home(".oraclebmc/config"),
            ]
        });
        let found = places.iter().flatten().find(|path| path.exists()).cloned().ok_or_else(|| {
            let tried: Vec<_> = places[..2].iter().flatten().map(|path| path.display().to_string()).collect();
            Error::new(format!("There is no OCI configuration file (tried: {}).", tried.join(", ")))
        });
        let contents = found.and_then(|path| match Profiles::parse(&read_text(&path)?) {
            Ok(profiles) => Ok((path, profiles)),
            Err(line) => {
                Err(Error::new(format!("Line {line} of {} is neither [PROFILE] nor key=value.", path.display())))
            }
        });
        if let Some(named) = &named {
            let advice = format!("Add the profile {:?}, or correct {named}.", named.value);
            let (path, profiles) = contents.as_ref().map_err(|error| error.clone().advise(&advice))?;
            if profiles.find(&named.value).is_none() {
                let known = profiles.names().collect::<Vec<_>>().join(", ");
                return Err(Error::new(format!(
                    "{} has no profile {:?} (it has: {known}).",
                    path.display(),
                    named.value
                ))
                .advise(advice));
            }
        }
        Ok(Self {
            environment: environment.clone(),
            profile: named.map_or(DEFAULT.into(), |named| named.value),
            overrides: choices.overrides.clone(),
            contents,
        })
    }

    fn in_section(&self, section: &str, key: &str) -> Option<Setting> {
        let (path, profiles) = self.contents.as_ref().ok()?;
        Some(Setting::new(profiles.get(section, key)?, format!("{key} in [{section}] of {}", path.display())))
    }

    pub fn overridden(&self, key: &str) -> Option<Setting> {
        self.overrides.get(key).cloned()
    }

    /// A key of the profile itself.
    pub fn own(&self, key: &str) -> Option<Setting> {
        self.overridden(key).or_else(|| self.in_section(&self.profile, key))
    }

    /// A key of the profile, or else of `[DEFAULT]`, as in Oracle's CLI.
    pub fn get(&self, key: &str) -> Option<Setting> {
        self.own(key).or_else(|| self.in_section(DEFAULT, key))
    }

    pub fn require(&self, key: &str) -> Result<Setting> {
        self.get(key).ok_or_else(|| self.lacks(key))
    }

    /// For keys that make sense only together: a profile that has one does not inherit the other.
    pub fn require_with(&self, key: &str, partner: &str) -> Result<Setting> {
        if self.own(partner).is_some() { self.own(key).ok_or_else(|| self.lacks(key)) } else { self.require(key) }
    }

    fn lacks(&self, key: &str) -> Error {
        match &self.contents {
            Ok((path, _)) => Error::new(format!("Profile [{}] of {} has no {key}.", self.profile, path.display())),
            Err(error) => Error::new(format!("No {key} is set. {}", error.message())),
        }
    }

    /// The file that a setting names.
    pub fn path_in(&self, setting: &Setting) -> PathBuf {
        let home_override = self.environment.variable("TF_HOME_OVERRIDE").zip(setting.value.strip_prefix("~/"));
        let overridden = home_override.map(|(home, rest)| self.environment.path(home).join(rest));
        overridden.filter(|path| path.exists()).unwrap_or_else(|| self.environment.path(&setting.value))
    }
}
