//! Credential files in INI form.

use std::collections::BTreeMap;

use ini::{Ini, ParseOption};

/// Sections by name, each with its keys in lower case. Of two sections with one name, the first counts.
pub struct Profiles(BTreeMap<String, BTreeMap<String, String>>);

impl Profiles {
    /// The error is the line at which reading stopped. It never quotes the text, which may be a secret.
    pub fn parse(text: &str) -> Result<Self, usize> {
        // Backslashes and quotes are ordinary characters in paths and passphrases.
        let literally = ParseOption { enabled_quote: false, enabled_escape: false, ..ParseOption::default() };
        // The parser refuses an indented comment, and would run a line into the next if it had no value or ended in
        // a backslash.
        let is_content = |line: &&str| line.starts_with('[') || line.contains('=');
        let lines: Vec<_> = text.lines().map(|line| Some(line.trim()).filter(is_content).unwrap_or_default()).collect();
        let ini = Ini::load_from_str_opt(&lines.join(" \n"), literally).map_err(|error| error.line)?;
        let mut sections = BTreeMap::new();
        for (name, properties) in ini.iter().filter_map(|(name, properties)| Some((name?, properties))) {
            let entries = properties.iter().map(|(key, value)| (key.to_lowercase(), value.to_owned()));
            sections.entry(name.to_owned()).or_insert_with(|| entries.collect());
        }
        Ok(Self(sections))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The section's own spelling of a name: the exact one if it exists, or else one that differs only in case.
    pub fn find(&self, name: &str) -> Option<&str> {
        self.names()
            .find(|known| *known == name)
            .or_else(|| self.names().find(|known| known.eq_ignore_ascii_case(name)))
    }

    /// A value, unless it is empty. `key` is in lower case.
    pub fn get(&self, profile: &str, key: &str) -> Option<&str> {
        self.0.get(self.find(profile)?)?.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_value_reads_the_same_however_the_file_is_laid_out(
            value in "[!-~]([ -~]{0,20}[!-~])?",
            pad in "[ \t]{0,2}",
            newline in "\n|\r\n",
            key in "[kK][eE][yY]",
            noise in "|# a = b|; note|stray words",
        ) {
            let lines = [&noise, "[a]", &format!("{pad}{noise}"), &format!("{pad}{key}{pad}={pad}{value}{pad}"), "[a]", "key=2"];
            let profiles = Profiles::parse(&lines.join(&newline)).unwrap();
            prop_assert_eq!(profiles.get("a", "key"), Some(value.as_str()));
        }
    }
}
