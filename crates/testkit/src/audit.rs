//! What every command of every test is held to: no secret gets out, and no rule of the protocol is bent needlessly.

use std::sync::LazyLock;

use regex::RegexSet;

/// A test puts this into each sensitive value.
pub const SECRET_MARKER: &str = "S3cret-marker";

/// The breaches that the vendors' state makes necessary.
static HABITS: LazyLock<RegexSet> = LazyLock::new(|| {
    let blank = r#"(cty\.(NullVal\(.*\)|StringVal\(""\)|False|NumberIntVal\(0\)|(List|Set|Map)ValEmpty\(.*\)))"#;
    RegexSet::new([
        // A default, or a blank that state holds for "not set".
        r"planned value .* for a non-computed attribute".to_owned(),
        // Blocks that the platform fills in.
        r"block count in plan \(\d+\) (doesn't match|disagrees with) count in config \(0\)".to_owned(),
        r"attribute representing nested block must not be unknown itself".to_owned(),
        // A block that says nothing, for which state holds none.
        r"block count in plan \(0\) (doesn't match|disagrees with) count in config \(1\)".to_owned(),
        // The vendors' import stores an empty `timeouts` block, which must not cause a change.
        r"^\.timeouts: planned for existence but config wants absence$".to_owned(),
        // `""` or `[]` for a computed argument leaves it to the platform.
        r#"(does not match|disagrees with) config value cty\.(StringVal\(""\)|(List|Set)ValEmpty)"#.to_owned(),
        // An argument whose files are missing, so that what reads them waits.
        r"^\.(client_cert|client_key|cluster_ca_cert|controller_yamls_folder): planned value cty\.UnknownVal"
            .to_owned(),
        // Null and a blank are the same.
        format!(r"planned value {blank} (does not match|disagrees with) config value {blank}"),
        format!(r"was null, but now {blank}$"),
        format!(r"was {blank}, but now null$"),
    ])
    .unwrap()
});

/// The breaches that the CLI logged as tolerated, other than the habits. A plan that keeps drift has the platform's
/// blocks in place of the configured ones.
pub fn breaches(log: &str, keeps_drift: bool) -> Vec<&str> {
    let reports = log.split("tolerating it").skip(1);
    let lines =
        reports.flat_map(|report| report.lines().skip(2).map_while(|line| line.trim_start().strip_prefix("- ")));
    let is_kept_drift = |line: &str| keeps_drift && line.contains("block count in plan");
    lines.filter(|line| !HABITS.is_match(line) && !is_kept_drift(line)).collect()
}

/// The credentials among the sandbox's variables, and the marker.
pub fn secrets<'a>(environment: &'a [(&str, String)]) -> impl Iterator<Item = &'a str> {
    let is_credential =
        |name: &str| ["TOKEN", "SECRET", "SECRET_KEY", "PASSWORD", "JWT"].iter().any(|end| name.ends_with(end));
    let credentials = environment.iter().filter(move |(name, _)| is_credential(name)).map(|(_, value)| value.as_str());
    credentials.chain([SECRET_MARKER, "PRIVATE KEY-----"])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_that_changes_during_apply_is_no_habit() {
        let log = "[WARN] produced an unexpected new value, but we are tolerating it because of the legacy SDK.\n    \
            The following problems may be the cause of any confusing errors from downstream operations:\n      \
            - .a: was null, but now cty.StringVal(\"\")\n      \
            - .b: was cty.StringVal(\"x\"), but now cty.StringVal(\"y\")\n[INFO] - other";
        assert_eq!(super::breaches(log, false), [".b: was cty.StringVal(\"x\"), but now cty.StringVal(\"y\")"]);
    }
}
