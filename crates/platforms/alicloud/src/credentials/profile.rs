//! Profiles of the `aliyun` CLI.

use flotilla_engine::documents::{items, text};
use flotilla_engine::{Error, Json, Result, Setting, Settings, read_text};

/// The profile that the settings name. Without a name it is blank.
#[derive(Clone, Default)]
pub struct Profile {
    name: String,
    file: String,
    contents: Json,
    /// Why a named profile is blank. Other credentials may still do.
    pub absence: Option<String>,
}

impl Profile {
    pub fn load(settings: &Settings<'_>) -> Result<Self> {
        let Some(name) = settings.get("profile") else { return Ok(Self::default()) };
        let written = settings.get("shared_credentials_file").map(|file| file.value);
        let path = settings.environment.path(written.as_deref().unwrap_or("~/.aliyun/config.json"));
        let file = path.display().to_string();
        if !path.exists() {
            return Ok(Self { absence: Some(format!("There is no file {file}.")), ..Self::default() });
        }
        // The parser's message gives a place, and none of the text.
        let contents = serde_json::from_str(&read_text(&path)?).map_err(|error| {
            Error::from_source(format!("{file} is not JSON"), &error).advise("Repair it, or run `aliyun configure`.")
        })?;
        Ok(Self { file, contents, ..Self::default() }.sibling(name.value.trim()))
    }

    /// Another profile of the same file.
    pub fn sibling(&self, name: &str) -> Self {
        let mut profile = Self { name: name.to_owned(), absence: None, ..self.clone() };
        if profile.entry().is_null() {
            let names: Vec<_> =
                items(&self.contents["profiles"]).iter().filter_map(|entry| text(&entry["name"])).collect();
            profile.absence = Some(format!("{} has no profile {name:?}, only {names:?}.", self.file));
        } else if profile.mode().is_empty() {
            profile.absence = Some(format!("Profile {name:?} in {} has no mode.", self.file));
        }
        profile
    }

    fn entry(&self) -> &Json {
        items(&self.contents["profiles"])
            .iter()
            .find(|entry| entry["name"] == self.name.as_str())
            .unwrap_or(&Json::Null)
    }

    pub fn mode(&self) -> &str {
        text(&self.entry()["mode"]).unwrap_or_default()
    }

    /// A value, unless it is blank. The CLI writes every key for every mode, with `""` or 0 for those without use.
    pub fn get(&self, key: &str) -> Option<Setting> {
        let value = match &self.entry()[key] {
            Json::Number(number) if number.as_u64() != Some(0) => number.to_string(),
            other => text(other)?.to_owned(),
        };
        Some(Setting::new(value, format!("{key} of {self}")))
    }

    /// A value that only these modes use.
    pub fn in_modes(&self, modes: &[&str], key: &str) -> Option<Setting> {
        self.get(key).filter(|_| modes.contains(&self.mode()))
    }

    pub fn require(&self, key: &str) -> Result<Setting> {
        let advice = "Complete it with `aliyun configure`.";
        self.get(key).ok_or_else(|| Error::new(format!("The {self} has no {key}.")).advise(advice))
    }
}

impl std::fmt::Display for Profile {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "profile {:?} in {}", self.name, self.file)
    }
}
