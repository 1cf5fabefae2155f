//! A resource's configuration as a tree that can be edited. Expressions stay the text that they were written as.
//!
//! The reader relies on the layout that `tofu fmt` gives: one argument, block header or closing brace on a line.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Body(BTreeMap<String, Entry>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Expression(String),
    Blocks(Vec<Body>),
}

#[derive(Clone)]
pub struct Resource {
    pub type_name: String,
    pub label: String,
    pub body: Body,
}

pub fn read_resources(hcl: &str) -> Vec<Resource> {
    let mut lines = hcl.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut resources = Vec::new();
    while let Some(header) = lines.next() {
        let ["resource ", type_name, " ", label, " {"] = header.split('"').collect::<Vec<_>>()[..] else {
            panic!("expected a resource, and found: {header}");
        };
        resources.push(Resource { type_name: type_name.into(), label: label.into(), body: Body::read(&mut lines) });
    }
    resources
}

fn is_balanced(expression: &str) -> bool {
    expression.matches(['(', '[', '{']).count() == expression.matches([')', ']', '}']).count()
}

impl Body {
    fn read<'a>(lines: &mut impl Iterator<Item = &'a str>) -> Self {
        let mut body = Self::default();
        while let Some(line) = lines.next().filter(|line| *line != "}") {
            if let Some((name, start)) = line.split_once('=') {
                let mut expression = start.trim().to_owned();
                while !is_balanced(&expression) {
                    expression = format!("{expression}\n{}", lines.next().unwrap());
                }
                body.0.insert(name.trim().into(), Entry::Expression(expression));
            } else if let Some(name) = line.strip_suffix(" {}") {
                body.blocks_mut(name).push(Self::default());
            } else {
                let block = Self::read(lines);
                body.blocks_mut(line.trim_end_matches(" {")).push(block);
            }
        }
        body
    }

    fn blocks_mut(&mut self, name: &str) -> &mut Vec<Self> {
        match self.0.entry(name.into()).or_insert(Entry::Blocks(Vec::new())) {
            Entry::Blocks(blocks) => blocks,
            Entry::Expression(_) => panic!("{name} is not a block"),
        }
    }

    /// What stands at a dotted path. Of several blocks, the first that has it counts.
    pub fn get(&self, path: &str) -> Option<&Entry> {
        let Some((name, rest)) = path.split_once('.') else { return self.0.get(path) };
        match self.0.get(name)? {
            Entry::Blocks(blocks) => blocks.iter().find_map(|block| block.get(rest)),
            Entry::Expression(_) => None,
        }
    }

    /// How many names of a dotted path lead to something.
    pub fn depth_along(&self, path: &str) -> usize {
        let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
        ends.take_while(|end| self.get(&path[..*end]).is_some()).count()
    }

    /// A copy with this entry, or with none, at a dotted path. Blocks on the way are added as needed.
    pub fn with(&self, path: &str, entry: Option<Entry>) -> Self {
        let mut body = self.clone();
        match (path.split_once('.'), entry) {
            (_, None) if self.get(path).is_none() => {}
            (None, None) => drop(body.0.remove(path)),
            (None, Some(entry)) => drop(body.0.insert(path.into(), entry)),
            (Some((name, rest)), entry) => {
                let blocks = body.blocks_mut(name);
                if blocks.is_empty() {
                    blocks.push(Self::default());
                }
                let deepest = blocks.iter_mut().min_by_key(|block| std::cmp::Reverse(block.depth_along(rest))).unwrap();
                *deepest = deepest.with(rest, entry);
            }
        }
        body
    }

    /// A copy in which no block has anything at a dotted path.
    pub fn without(&self, path: &str) -> Self {
        let mut body = self.clone();
        while body.get(path).is_some() {
            body = body.with(path, None);
        }
        body
    }

    pub fn to_hcl(&self) -> String {
        let mut hcl = String::new();
        for (name, entry) in &self.0 {
            match entry {
                Entry::Expression(expression) => hcl += &format!("{name} = {expression}\n"),
                Entry::Blocks(blocks) => {
                    hcl.extend(blocks.iter().map(|block| format!("{name} {{\n{}}}\n", block.to_hcl())));
                }
            }
        }
        hcl
    }
}
