//! The chain of credentials: the provider block, then the environment, then the file.

use flotilla_engine::{Context, Error, Json, Profiles, Result, Secret, Setting, Settings, read_text};

const MERGE_FLAG: &str = "MergeCredentialsChain";
const DEFAULT_PROFILE: &str = "default";

pub struct Credentials {
    pub token: Secret,
    pub token_source: String,
    /// Without one, Spot uses the organisation's default account.
    pub account: Option<Setting>,
}

/// What one link of the chain holds.
#[derive(Default)]
struct Link {
    token: Option<Setting>,
    account: Option<Setting>,
}

impl Link {
    fn new(get: impl Fn(&str) -> Option<Setting>) -> Self {
        let trimmed = |key| {
            let Setting { value, source } = get(key)?;
            Some(Setting::new(value.trim(), source)).filter(|setting| !setting.value.is_empty())
        };
        Self { token: trimmed("token"), account: trimmed("account") }
    }

    fn or(self, later: Self) -> Self {
        Self { token: self.token.or(later.token), account: self.account.or(later.account) }
    }
}

impl Credentials {
    pub fn resolve(settings: &Settings<'_>, context: &Context) -> Result<Self> {
        let block = Link::new(|key| settings.in_block(key));
        let environment = Link::new(|key| settings.first_variable(&[format!("SPOTINST_{}", key.to_uppercase())]));
        let (file, file_fault) =
            from_file(settings).map_or_else(|error| (Link::default(), Some(error)), |link| (link, None));
        let mut links =
            [block, environment, file].into_iter().filter(|link| link.token.is_some() || link.account.is_some());
        let (first, later) = (links.next().unwrap_or_default(), links.fold(Link::default(), Link::or));
        let is_merged = merges_chain(settings);
        let (chosen, ignored) = if is_merged { (first.or(later), Link::default()) } else { (first, later) };

        let merge_advice = format!("Set both in one place, or set feature_flags = \"{MERGE_FLAG}=true\".");
        let Some(token) = chosen.token else {
            return Err(match (chosen.account.filter(|_| !is_merged), file_fault) {
                (Some(account), _) => Error::new(format!("There is an account in {account}, but no token beside it."))
                    .advise(merge_advice),
                (None, Some(fault)) => fault,
                (None, None) => Error::new("No Spot token was found.")
                    .advise("Set token in the provider block, set SPOTINST_TOKEN, or write ~/.spotinst/credentials."),
            });
        };
        let default_account = "Calls go to the organisation's default account.";
        match (&chosen.account, ignored.account, file_fault) {
            (None, Some(account), _) => context.warn(
                "The Spot account is ignored",
                format!("The token comes from {token}, so the account in {account} does not count. {default_account} {merge_advice}"),
            ),
            (None, None, Some(fault)) if is_merged => {
                context.warn("The Spot credentials file is ignored", format!("{} {default_account}", fault.message()));
            }
            _ => {}
        }
        Ok(Self { token: token.secret(), token_source: token.source, account: chosen.account })
    }
}

/// Flags are `Name` or `Name=<bool>`, separated by commas. The block wins over the environment.
fn merges_chain(settings: &Settings<'_>) -> bool {
    let sources = [settings.first_variable(&["SPOTINST_FEATURE_FLAGS"]), settings.in_block("feature_flags")];
    let flags = sources.iter().flatten().flat_map(|flags| flags.value.split(','));
    let (_, value) = flags
        .map(|flag| flag.split_once('=').unwrap_or((flag, "true")))
        .rfind(|(name, _)| name.trim() == MERGE_FLAG)
        .unwrap_or_default();
    Setting::new(value, MERGE_FLAG).flag().unwrap_or(false)
}

fn from_file(settings: &Settings<'_>) -> Result<Link> {
    let environment = settings.environment;
    let named = environment.variable("SPOTINST_CREDENTIALS_FILE").map(|path| environment.path(path));
    let Some(path) = named.or_else(|| environment.in_home(".spotinst/credentials").filter(|path| path.exists())) else {
        return Ok(Link::default());
    };
    let profile = environment.variable("SPOTINST_CREDENTIALS_PROFILE").unwrap_or(DEFAULT_PROFILE);
    parse_file(&read_text(&path)?, &path.display().to_string(), profile)
}

/// No error quotes the text, which holds a secret.
fn parse_file(text: &str, path: &str, profile: &str) -> Result<Link> {
    let unusable = |flaw: String| {
        let forms =
            r#"Write a line [default] followed by token = … and account = …, or JSON: {"token": …, "account": …}."#;
        Error::new(format!("{path} {flaw}.")).advise(forms)
    };
    let link = if text.trim_start().starts_with('{') {
        let json: Json = serde_json::from_str(text)
            .map_err(|error| unusable(format!("is not valid JSON at line {}", error.line())))?;
        Link::new(|key| {
            let (_, value) = json.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
            Some(Setting::new(value.as_str()?, path))
        })
    } else {
        let profiles = Profiles::parse(text).map_err(|line| unusable(format!("cannot be read at line {line}")))?;
        let names: Vec<_> = profiles.names().collect();
        if names.is_empty() {
            return Err(unusable("is neither INI nor JSON; YAML is not read".into()));
        }
        if profiles.find(profile).is_none() {
            let advice = format!("Set SPOTINST_CREDENTIALS_PROFILE to one of {}.", names.join(", "));
            return Err(Error::new(format!("{path} has no profile {profile:?}.")).advise(advice));
        }
        let section = |name: &str| {
            Link::new(|key| {
                // The vendor's reader takes quotes and a trailing comment, and neither value can hold their marks.
                let value = profiles.get(name, key)?.split(['#', ';']).next()?.trim().trim_matches(['"', '\'']);
                Some(Setting::new(value, format!("profile {name} of {path}")))
            })
        };
        section(profile).or(section(DEFAULT_PROFILE))
    };
    if link.token.is_none() && link.account.is_none() {
        return Err(unusable("holds no token".into()));
    }
    Ok(link)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use flotilla_engine::{Environment, Value, json};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FILE: &str = "[default]\ntoken = file\naccount = act-file\n[other]\naccount = \"act-other\" # staging\n";

    /// The token and the account, or the error.
    fn resolve(block: Json, variables: &[(&str, &str)], file: &str) -> String {
        let home = tempfile::tempdir().unwrap();
        if !file.is_empty() {
            std::fs::create_dir(home.path().join(".spotinst")).unwrap();
            std::fs::write(home.path().join(".spotinst/credentials"), file).unwrap();
        }
        let variables = variables.iter().map(|(name, value)| (format!("SPOTINST_{name}"), *value));
        let environment =
            Environment::new(home.path().into(), variables.chain([("HOME".into(), home.path().to_str().unwrap())]));
        let settings = Settings { environment: &environment, block: &Value::from(&block), attributes: &[] };
        match Credentials::resolve(&settings, &Context::detached(Duration::ZERO)) {
            Ok(found) => {
                format!("{} {}", found.token.expose(), found.account.map_or("-".into(), |account| account.value))
            }
            Err(error) => error.to_string(),
        }
    }

    #[test]
    fn the_first_source_with_either_value_wins_whole() {
        assert_eq!(resolve(json!({"token": "block"}), &[("ACCOUNT", "act-env")], FILE), "block -");
        assert_eq!(resolve(json!({}), &[("TOKEN", "env\n"), ("ACCOUNT", "act-env")], "damaged"), "env act-env");
        assert_eq!(resolve(json!({}), &[], FILE), "file act-file");
        assert!(resolve(json!({"account": "act-block"}), &[("TOKEN", "env")], "").contains("no token beside it"));
        assert!(resolve(json!({}), &[("ACCOUNT", "act-env")], FILE).contains("SPOTINST_ACCOUNT"));
        assert!(resolve(json!({}), &[], "").contains("No Spot token"));
    }

    #[test]
    fn the_flag_merges_the_chain_and_the_block_has_the_last_word() {
        let variables = [("TOKEN", "env"), ("FEATURE_FLAGS", "Other=false, MergeCredentialsChain")];
        assert_eq!(resolve(json!({"account": "act-block"}), &variables, FILE), "env act-block");
        assert_eq!(resolve(json!({"feature_flags": "Other"}), &variables, FILE), "env act-file");
        assert_eq!(resolve(json!({"feature_flags": "MergeCredentialsChain=perhaps"}), &variables, FILE), "env -");
    }

    #[test]
    fn a_file_is_ini_with_profiles_or_json() {
        assert_eq!(resolve(json!({}), &[("CREDENTIALS_PROFILE", "other")], FILE), "file act-other");
        assert!(resolve(json!({}), &[("CREDENTIALS_PROFILE", "absent")], FILE).contains("one of default, other"));
        assert_eq!(
            resolve(json!({}), &[("CREDENTIALS_PROFILE", "absent")], r#"{"token":"j","account":"act-j"}"#),
            "j act-j"
        );
        assert!(resolve(json!({}), &[], "default:\n  token: yaml\n").contains("YAML is not read"));
        assert!(resolve(json!({}), &[("CREDENTIALS_FILE", "absent")], FILE).contains("Cannot read"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_damaged_file_is_never_quoted(before in r#"[{}\[\]":= \nadefklnotu]{0,24}"#, after in r#"[{}":,\n]{0,4}"#) {
            if let Err(error) = parse_file(&format!("{before}\ntoken = hush-hush{after}"), "file", "default") {
                prop_assert!(!error.to_string().contains("hush-hush"));
            }
        }
    }
}
