//! A file of the native syntax, as the JSON syntax would have it.
//!
//! Only blocks and literals are understood. Any other expression is known by its brackets alone, and is kept as
//! `"${code}"`, so neither a mistake in one nor a feature of a later CLI matters here.

use std::ops::Range;

use serde_json::{Map, Value as Json};

use super::Unreadable;
use super::tokens::{Kind, Token, code, tokens};

/// How deep blocks, their labels and literals may lie inside each other. It keeps a file from exhausting the stack.
const MAX_DEPTH: usize = 200;

pub fn parse(text: &str) -> Result<Json, Unreadable> {
    let tokens = tokens(text)?;
    let parser = Parser { closers: closers(&tokens)?, tokens };
    parser.body(0..parser.tokens.len(), 0)
}

/// For each token that opens a bracket, the position of the one that closes it. For any other, its own.
fn closers(tokens: &[Token<'_>]) -> Result<Vec<usize>, Unreadable> {
    let mut closers: Vec<_> = (0..tokens.len()).collect();
    let mut open = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Sign('{') => open.push((position, '}')),
            Kind::Sign('[') => open.push((position, ']')),
            Kind::Sign('(') => open.push((position, ')')),
            Kind::Sign(closer @ ('}' | ']' | ')')) => match open.pop() {
                Some((opener, expected)) if expected == closer => closers[opener] = position,
                _ => return Err(Unreadable::at(token.line, "a bracket closes that is not open")),
            },
            _ => {}
        }
    }
    match open.pop() {
        Some((opener, _)) => Err(Unreadable::at(tokens[opener].line, "a bracket is not closed")),
        None => Ok(closers),
    }
}

struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    closers: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn kind(&self, position: usize) -> &Kind<'a> {
        &self.tokens[position].kind
    }

    /// The first position outside any brackets whose token passes the test, or else the end.
    fn find(&self, range: Range<usize>, test: impl Fn(&Kind<'a>) -> bool) -> usize {
        let mut position = range.start;
        while position < range.end && !test(self.kind(position)) {
            position = self.closers[position] + 1;
        }
        position
    }

    fn trim(&self, mut range: Range<usize>) -> Range<usize> {
        while !range.is_empty() && *self.kind(range.start) == Kind::Newline {
            range.start += 1;
        }
        while !range.is_empty() && *self.kind(range.end - 1) == Kind::Newline {
            range.end -= 1;
        }
        range
    }

    /// The parts between separators that are outside any brackets, without the empty ones.
    fn split(&self, range: Range<usize>, is_separator: impl Fn(&Kind<'a>) -> bool) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = range.start;
        while start < range.end {
            let end = self.find(start..range.end, &is_separator);
            parts.push(self.trim(start..end));
            start = end + 1;
        }
        parts.retain(|part| !part.is_empty());
        parts
    }

    fn name(&self, position: usize) -> Option<&str> {
        match self.kind(position) {
            Kind::Word(name) => Some(name),
            Kind::Text(name) => Some(name),
            _ => None,
        }
    }

    /// The CLI's own settings are in an older syntax, which also allows quoted names, commas, and blocks on one line.
    fn body(&self, range: Range<usize>, depth: usize) -> Result<Json, Unreadable> {
        let mut members = Map::new();
        let mut start = range.start;
        loop {
            start = self.find(start..range.end, |kind| !ends_entry(kind));
            if start == range.end {
                return Ok(members.into());
            }
            let problem = |what| Unreadable::at(self.tokens[start].line, what);
            let after_names = self.find(start..range.end, |kind| !matches!(kind, Kind::Word(_) | Kind::Text(_)));
            let names: Vec<_> = (start..after_names).filter_map(|position| self.name(position)).collect();
            let next = self.trim(after_names..range.end).next();
            match (&names[..], next.map(|position| (position, self.kind(position)))) {
                _ if depth + names.len() > MAX_DEPTH => return Err(problem("blocks are nested too deeply")),
                ([name], Some((sign, Kind::Sign('=')))) => {
                    start = self.find(sign + 1..range.end, ends_entry);
                    members.insert((*name).to_owned(), self.value(sign + 1..start, depth + 1));
                }
                ([keyword, labels @ ..], Some((opener, Kind::Sign('{')))) => {
                    let mut block = self.body(opener + 1..self.closers[opener], depth + names.len())?;
                    for label in labels.iter().rev() {
                        block = Json::from_iter([(*label, block)]);
                    }
                    if let Json::Array(blocks) = members.entry(*keyword).or_insert(Json::Array(Vec::new())) {
                        blocks.push(block);
                    }
                    start = self.closers[opener] + 1;
                }
                _ => return Err(problem("this is neither an argument nor a block")),
            }
        }
    }

    fn value(&self, range: Range<usize>, depth: usize) -> Json {
        let literal = if depth < MAX_DEPTH { self.literal(range.clone(), depth) } else { None };
        literal.unwrap_or_else(|| format!("${{{}}}", code(&self.tokens[range])).into())
    }

    fn literal(&self, range: Range<usize>, depth: usize) -> Option<Json> {
        let kinds: Vec<_> = self.tokens[range.clone()].iter().take(3).map(|token| &token.kind).collect();
        match kinds[..] {
            [Kind::Word("null")] => Some(Json::Null),
            [Kind::Word(flag @ ("true" | "false"))] => Some((*flag == "true").into()),
            [Kind::Text(text)] => Some(text.as_str().into()),
            [Kind::Number(digits)] => number(digits),
            [Kind::Sign('-'), Kind::Number(digits)] => number(&format!("-{digits}")),
            [Kind::Sign(opener @ ('[' | '{')), ..] if self.closers[range.start] == range.end - 1 => {
                let inside = self.trim(range.start + 1..range.end - 1);
                if self.is_loop(inside.clone()) {
                    None
                } else if *opener == '[' {
                    let items = self.split(inside, |kind| *kind == Kind::Sign(','));
                    Some(items.into_iter().map(|item| self.value(item, depth + 1)).collect())
                } else {
                    self.split(inside, ends_entry).into_iter().map(|entry| self.entry(entry, depth + 1)).collect()
                }
            }
            _ => None,
        }
    }

    fn is_loop(&self, inside: Range<usize>) -> bool {
        inside.len() > 1 && *self.kind(inside.start) == Kind::Word("for")
    }

    /// One key of an object with its value.
    fn entry(&self, range: Range<usize>, depth: usize) -> Option<(String, Json)> {
        let sign = self.find(range.clone(), |kind| matches!(kind, Kind::Sign('=' | ':')));
        if sign == range.end {
            return None;
        }
        let key = self.name(range.start).filter(|_| sign == range.start + 1)?;
        Some((key.to_owned(), self.value(sign + 1..range.end, depth)))
    }
}

fn ends_entry(kind: &Kind<'_>) -> bool {
    matches!(kind, Kind::Newline | Kind::Sign(','))
}

fn number(digits: &str) -> Option<Json> {
    digits.parse().ok().map(Json::Number)
}
