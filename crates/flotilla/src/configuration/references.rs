//! Finding, in the code of expressions, which attributes are read.

use super::tokens::is_word_character;

/// For each reference to an object of this type, the dotted path of the attributes that it goes on to read.
///
/// `pool.a[0].nodes[*].id` gives `nodes.id`. What is read by way of a variable or a function is not seen.
pub fn attributes_read<'a>(code: &'a str, type_name: &'a str) -> impl Iterator<Item = String> + 'a {
    code.match_indices(type_name).filter_map(move |(position, _)| {
        if code[..position].ends_with(is_word_character) {
            return None;
        }
        let names = steps(&code[position + type_name.len()..]);
        // The first is the object's own name.
        names.get(1..).filter(|path| !path.is_empty()).map(|path| path.join("."))
    })
}

/// The dotted path in an entry of `ignore_changes`, such as `${disks[0].size}`.
pub fn path_of(entry: &str) -> String {
    steps(&format!(".{}", entry.trim_start_matches("${"))).join(".")
}

/// The names that follow, with indexes and splats left out.
fn steps(mut rest: &str) -> Vec<&str> {
    let mut names = Vec::new();
    loop {
        if let Some(after) = rest.strip_prefix(".*") {
            rest = after;
        } else if let Some(after) = rest.strip_prefix('.') {
            let (name, after) = after.split_at(after.find(|next| !is_word_character(next)).unwrap_or(after.len()));
            if !name.starts_with(|first: char| first.is_ascii_digit()) {
                names.push(name);
            }
            rest = after;
        } else if let Some(after) = after_index(rest) {
            rest = after;
        } else {
            return names;
        }
    }
}

fn after_index(code: &str) -> Option<&str> {
    let inside = code.strip_prefix('[')?;
    let mut open = 0_usize;
    for (position, character) in inside.char_indices() {
        match character {
            ']' if open == 0 => return Some(&inside[position + 1..]),
            ']' => open -= 1,
            '[' => open += 1,
            _ => {}
        }
    }
    None
}

/// Whether the code may read an attribute of this name from any object at all.
pub fn may_read(code: &str, name: &str) -> bool {
    code.match_indices(name).any(|(position, _)| {
        let (before, after) = (&code[..position], &code[position + name.len()..]);
        let is_own_name = ["var.", "local.", "module."].iter().any(|scope| before.ends_with(scope));
        before.ends_with(['.', '"']) && !is_own_name && !after.starts_with(is_word_character)
    })
}
