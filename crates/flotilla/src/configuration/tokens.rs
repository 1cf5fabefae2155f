//! Splitting the native syntax into tokens. It knows comments, strings and heredocs, and no operator or keyword.

use super::Unreadable;

/// How deep templates may lie inside each other. It keeps a file from exhausting the stack.
const MAX_TEMPLATE_DEPTH: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind<'a> {
    Word(&'a str),
    Number(&'a str),
    /// A quoted string with nothing to evaluate, without its escapes.
    Text(String),
    /// A heredoc, or a string with something to evaluate. It holds just the code inside it.
    Template(String),
    Sign(char),
    Newline,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token<'a> {
    pub kind: Kind<'a>,
    pub line: usize,
}

pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Unreadable> {
    let mut scanner = Scanner { rest: text, line: 1, depth: 0 };
    let mut tokens = Vec::new();
    while let Some(token) = scanner.token()? {
        tokens.push(token);
    }
    Ok(tokens)
}

/// The tokens as code again, on one line and without comments.
pub fn code(tokens: &[Token<'_>]) -> String {
    let mut code = String::new();
    for token in tokens {
        match &token.kind {
            Kind::Word(word) | Kind::Number(word) => {
                if code.ends_with(|last: char| is_word_character(last) && last != '-' || last == ']') {
                    code.push(' ');
                }
                code.push_str(word);
            }
            Kind::Text(text) => code.push_str(&format!("{text:?}")),
            Kind::Template(inner) => code.push_str(&format!("({inner})")),
            // A word may hold this sign, so without the spaces it would join its neighbours.
            Kind::Sign('-') => code.push_str(" - "),
            Kind::Sign(sign) => code.push(*sign),
            Kind::Newline => {}
        }
    }
    code
}

pub fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-') || !character.is_ascii()
}

struct Scanner<'a> {
    rest: &'a str,
    line: usize,
    depth: usize,
}

impl<'a> Scanner<'a> {
    fn problem(&self, what: &'static str) -> Unreadable {
        Unreadable::at(self.line, what)
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at_checked(bytes).unwrap_or((self.rest, ""));
        self.rest = rest;
        self.line += taken.bytes().filter(|byte| *byte == b'\n').count();
        taken
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len()))
    }

    fn take_character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.take(character.len_utf8());
        Some(character)
    }

    /// Takes this text if it comes next.
    fn skip(&mut self, text: &str) -> bool {
        let is_next = self.rest.starts_with(text);
        if is_next {
            self.take(text.len());
        }
        is_next
    }

    fn skip_spaces_and_comments(&mut self) -> Result<(), Unreadable> {
        loop {
            self.take_while(|character| matches!(character, ' ' | '\t' | '\r'));
            if self.rest.starts_with('#') || self.rest.starts_with("//") {
                self.take_while(|character| character != '\n');
            } else if self.skip("/*") {
                let length = self.rest.find("*/").ok_or_else(|| self.problem("a comment does not end"))?;
                self.take(length + "*/".len());
            } else {
                return Ok(());
            }
        }
    }

    fn token(&mut self) -> Result<Option<Token<'a>>, Unreadable> {
        self.skip_spaces_and_comments()?;
        let line = self.line;
        let Some(first) = self.rest.chars().next() else { return Ok(None) };
        let kind = if first.is_ascii_digit() {
            Kind::Number(self.number())
        } else if is_word_character(first) && first != '-' {
            Kind::Word(self.take_while(is_word_character))
        } else if self.skip("\"") {
            self.quoted()?
        } else if let Some(marker) = self.heredoc_marker() {
            self.heredoc(marker)?
        } else {
            self.take_character();
            if first == '\n' { Kind::Newline } else { Kind::Sign(first) }
        };
        Ok(Some(Token { kind, line }))
    }

    fn number(&mut self) -> &'a str {
        let start = self.rest;
        self.take_while(|character| character.is_ascii_digit());
        let is_digit_next = |rest: &str| rest.starts_with(|character: char| character.is_ascii_digit());
        for lead in [".", "e", "E", "e+", "E+", "e-", "E-"] {
            if self.rest.strip_prefix(lead).is_some_and(is_digit_next) {
                self.take(lead.len());
                self.take_while(|character| character.is_ascii_digit());
            }
        }
        &start[..start.len() - self.rest.len()]
    }

    /// The rest of a string whose opening quote has been taken.
    fn quoted(&mut self) -> Result<Kind<'a>, Unreadable> {
        let mut text = String::new();
        let mut expressions = Vec::new();
        loop {
            text.push_str(self.take_while(|character| !matches!(character, '"' | '\\' | '$' | '%' | '\n')));
            if self.template_part(&mut text, &mut expressions)? {
                continue;
            }
            if self.rest.is_empty() || self.rest.starts_with('\n') {
                return Err(self.problem("a string does not end"));
            }
            match self.take_character() {
                Some('"') if expressions.is_empty() => return Ok(Kind::Text(text)),
                Some('"') => return Ok(Kind::Template(expressions.join(","))),
                Some('\\') => text.extend(self.escaped()),
                other => text.extend(other),
            }
        }
    }

    fn escaped(&mut self) -> Option<char> {
        let digits = match self.take_character()? {
            'n' => return Some('\n'),
            'r' => return Some('\r'),
            't' => return Some('\t'),
            'u' => 4,
            'U' => 8,
            other => return Some(other),
        };
        let character = char::from_u32(u32::from_str_radix(self.rest.get(..digits)?, 16).ok()?)?;
        self.take(digits);
        Some(character)
    }

    /// Takes an interpolation, a directive or the escape for one, if that comes next.
    fn template_part(&mut self, text: &mut String, expressions: &mut Vec<String>) -> Result<bool, Unreadable> {
        for (escape, opening) in [("$${", "${"), ("%%{", "%{")] {
            if self.skip(escape) {
                text.push_str(opening);
                return Ok(true);
            }
            if self.skip(opening) {
                expressions.push(self.until_closing_brace()?);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn until_closing_brace(&mut self) -> Result<String, Unreadable> {
        if self.depth == MAX_TEMPLATE_DEPTH {
            return Err(self.problem("templates are nested too deeply"));
        }
        self.depth += 1;
        let mut inner = Vec::new();
        let mut open_braces = 0;
        loop {
            let token = self.token()?.ok_or_else(|| self.problem("an interpolation does not end"))?;
            match token.kind {
                Kind::Sign('}') if open_braces == 0 => break,
                Kind::Sign('}') => open_braces -= 1,
                Kind::Sign('{') => open_braces += 1,
                _ => {}
            }
            inner.push(token);
        }
        self.depth -= 1;
        Ok(code(&inner))
    }

    /// Takes the line that opens a heredoc, if that comes next.
    fn heredoc_marker(&mut self) -> Option<&'a str> {
        let opening = self.rest.strip_prefix("<<")?;
        let opening = opening.strip_prefix('-').unwrap_or(opening);
        let (marker, after) = opening.split_at(opening.find(|character| !is_word_character(character))?);
        let body = after.strip_prefix('\r').unwrap_or(after).strip_prefix('\n')?;
        if marker.is_empty() {
            return None;
        }
        self.take(self.rest.len() - body.len());
        Some(marker)
    }

    fn heredoc(&mut self, marker: &str) -> Result<Kind<'a>, Unreadable> {
        let mut expressions = Vec::new();
        while !self.rest.is_empty() {
            let line = self.rest.split('\n').next().unwrap_or_default();
            if line.trim() == marker {
                self.take(line.len());
                return Ok(Kind::Template(expressions.join(",")));
            }
            self.heredoc_line(&mut expressions)?;
        }
        Err(self.problem("a heredoc does not end"))
    }

    /// Takes one line, which goes on for as long as an interpolation in it does.
    fn heredoc_line(&mut self, expressions: &mut Vec<String>) -> Result<(), Unreadable> {
        loop {
            self.take_while(|character| !matches!(character, '$' | '%' | '\n'));
            if !self.template_part(&mut String::new(), expressions)?
                && matches!(self.take_character(), Some('\n') | None)
            {
                return Ok(());
            }
        }
    }
}
