//! Version constraints, as the CLI understands them.

use semver::Version;

/// Whether a version meets constraints such as `>= 1.2, < 2`. `None` if either cannot be read.
pub fn allows(constraints: &str, version: &str) -> Option<bool> {
    let (version, _) = parse_version(version)?;
    let mut is_allowed = true;
    for constraint in constraints.split(',').map(str::trim).filter(|constraint| !constraint.is_empty()) {
        is_allowed &= meets(&version, constraint)?;
    }
    Some(is_allowed)
}

fn meets(version: &Version, constraint: &str) -> Option<bool> {
    let (operator, bound) = constraint.split_at(constraint.find(|character: char| character.is_ascii_digit())?);
    let (bound, numbers_given) = parse_version(bound)?;
    let order = version.cmp_precedence(&bound);
    Some(match operator.trim() {
        "" | "=" => order.is_eq(),
        "!=" => order.is_ne(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        "~>" if numbers_given == 3 => {
            order.is_ge() && *version < Version::new(bound.major, bound.minor.saturating_add(1), 0)
        }
        "~>" => order.is_ge() && *version < Version::new(bound.major.saturating_add(1), 0, 0),
        _ => return None,
    })
}

/// The version with zeros for the numbers that are left out, and how many were given.
fn parse_version(text: &str) -> Option<(Version, usize)> {
    let (numbers, suffix) = text.split_at(text.find(['-', '+']).unwrap_or(text.len()));
    let numbers: Vec<u64> = numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let (major, minor, patch) = match numbers[..] {
        [major] => (major, 0, 0),
        [major, minor] => (major, minor, 0),
        [major, minor, patch] => (major, minor, patch),
        _ => return None,
    };
    Some((Version::parse(&format!("{major}.{minor}.{patch}{suffix}")).ok()?, numbers.len()))
}
