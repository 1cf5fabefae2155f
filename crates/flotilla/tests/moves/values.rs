//! Values to move an argument to, where neither an acceptance case nor a sample has one.

use flotilla_engine::schema::{Attribute, Shape};

pub fn first(attribute: &Attribute) -> Option<String> {
    match attribute.shape {
        Shape::Bool => Some("true".into()),
        Shape::Integer | Shape::Number => Some("1".into()),
        _ => None,
    }
}

pub fn empty(attribute: &Attribute) -> &'static str {
    match attribute.shape {
        Shape::Bool => "false",
        Shape::Integer | Shape::Number => "0",
        Shape::Text => "\"\"",
        Shape::List(_) | Shape::Set(_) => "[]",
        Shape::Map(_) | Shape::Object(_) => "{}",
    }
}

/// A value like this one. It is a guess, and a sample has to replace one that is not valid.
pub fn another(attribute: &Attribute, value: &str) -> Option<String> {
    if let Ok(switch) = value.trim_matches('"').parse::<bool>() {
        return Some((!switch).to_string());
    }
    if let Ok(number) = value.parse::<f64>() {
        return Some((number + 1.0).to_string());
    }
    if let Some(choice) = another_choice(attribute.description, value) {
        return Some(choice);
    }
    let mut value = value.to_owned();
    let Some(end) = value.rfind('"') else {
        return Some(value.replace("true", "false")).filter(|flipped| *flipped != value);
    };
    let start = value[..end].rfind('"')?;
    match value[start..end].rfind(|letter: char| letter.is_ascii_digit()) {
        Some(at) => {
            let digit = start + at..=start + at;
            let next = value[digit.clone()].parse::<u8>().unwrap() % 9 + 1;
            value.replace_range(digit, &next.to_string());
        }
        None => value.insert(end, '2'),
    }
    Some(value)
}

/// A description that quotes the value, as in "`Week` or `Month`", usually quotes the other choices too.
fn another_choice(description: &str, value: &str) -> Option<String> {
    let choices: Vec<_> = description.split('`').skip(1).step_by(2).map(|choice| format!("{choice:?}")).collect();
    let chosen = choices.iter().find(|choice| value.contains(*choice))?;
    let other = choices.iter().find(|choice| !value.contains(*choice))?;
    Some(value.replace(chosen, other))
}
