//! JavaScript's patterns. Rust's look alike but mean other things: its `\d` and `\w` take all of Unicode, for one.

use regex_syntax::hir::{Capture, Class, ClassUnicode, Hir, Look, Repetition};

use super::class::{LINE_ENDS, of_ranges};
use crate::cursor::Cursor;
use crate::error::excerpt;
use crate::limits::{Budget, PATTERN_NESTING};

#[derive(Clone, Copy)]
pub struct Flags {
    pub ignore_case: bool,
    pub unicode: bool,
    multiline: bool,
    dot_all: bool,
    sticky: bool,
}

impl Flags {
    /// Each search starts afresh, where `g` finds the same first match as without it.
    pub const LETTERS: &str = "gimsuy";

    pub fn parse(flags: &str) -> Result<Self, String> {
        if flags.char_indices().any(|(at, flag)| !Self::LETTERS.contains(flag) || flags[..at].contains(flag)) {
            return Err(format!("the flags '{}' are not distinct letters of '{}'", excerpt(flags), Self::LETTERS));
        }
        let [ignore_case, unicode, multiline, dot_all, sticky] = ['i', 'u', 'm', 's', 'y'].map(|c| flags.contains(c));
        Ok(Self { ignore_case, unicode, multiline, dot_all, sticky })
    }
}

pub struct Reader<'a> {
    pub cursor: Cursor<'a>,
    pub flags: Flags,
    pub budget: &'a Budget,
    has_group: bool,
}

pub fn parse(pattern: &str, flags: Flags, budget: &Budget) -> Result<Hir, String> {
    /// About what a character takes in the tree.
    const STEPS_PER_BYTE: usize = 64;
    budget.spend(STEPS_PER_BYTE * pattern.len())?;
    let mut reader = Reader { cursor: Cursor::new(pattern), flags, budget, has_group: false };
    let tree = reader.alternatives(0)?;
    if !reader.cursor.rest.is_empty() {
        return Err("a `)` closes no group".into());
    }
    Ok(if flags.sticky { Hir::concat(vec![Hir::look(Look::Start), tree]) } else { tree })
}

impl Reader<'_> {
    fn alternatives(&mut self, depth: usize) -> Result<Hir, String> {
        if depth > PATTERN_NESTING {
            return Err(format!("groups are nested more than {PATTERN_NESTING} deep"));
        }
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || self.cursor.eat("|") {
            let mut terms = Vec::new();
            while !matches!(self.cursor.peek(), None | Some('|' | ')')) {
                terms.push(self.term(depth)?);
            }
            alternatives.push(Hir::concat(terms));
        }
        Ok(Hir::alternation(alternatives))
    }

    fn term(&mut self, depth: usize) -> Result<Hir, String> {
        if let Some(look) = self.assertion() {
            return Ok(Hir::look(look));
        }
        if self.quantifier().is_some() {
            return Err("there is nothing to repeat".into());
        }
        let atom = if self.cursor.eat("(") { self.group(depth)? } else { Hir::class(Class::Unicode(self.set()?)) };
        match self.quantifier() {
            None => Ok(atom),
            Some((min, Some(max))) if max < min => Err("the counts in `{}` are out of order".into()),
            Some((min, max)) => {
                Ok(Hir::repetition(Repetition { min, max, greedy: !self.cursor.eat("?"), sub: Box::new(atom) }))
            }
        }
    }

    fn assertion(&mut self) -> Option<Look> {
        let (start, end) =
            if self.flags.multiline { (Look::StartCRLF, Look::EndCRLF) } else { (Look::Start, Look::End) };
        let looks = [("^", start), ("$", end), (r"\b", Look::WordAscii), (r"\B", Look::WordAsciiNegate)];
        looks.into_iter().find(|(symbol, _)| self.cursor.eat(symbol)).map(|(_, look)| look)
    }

    /// A `{` that starts no count is left, to be read as itself.
    fn quantifier(&mut self) -> Option<(u32, Option<u32>)> {
        let mut ahead = Cursor::new(self.cursor.rest);
        let count = |ahead: &mut Cursor| match ahead.take_while(|c| c.is_ascii_digit()) {
            "" => None,
            digits => Some(digits.parse().unwrap_or(u32::MAX)),
        };
        let counts = match ahead.take_char()? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let min = count(&mut ahead)?;
                let max = if ahead.eat(",") { count(&mut ahead) } else { Some(min) };
                ahead.eat("}").then_some((min, max))?
            }
            _ => return None,
        };
        self.cursor = Cursor::new(ahead.rest);
        Some(counts)
    }

    fn group(&mut self, depth: usize) -> Result<Hir, String> {
        if let Some(look) = ["?=", "?!", "?<=", "?<!"].into_iter().find(|look| self.cursor.eat(look)) {
            return Err(format!("look-around, `({look}`, is not supported"));
        }
        let captures = !self.cursor.eat("?:");
        if captures && self.cursor.eat("?") {
            let is_named = self.cursor.eat("<") && !self.cursor.take_name().is_empty() && self.cursor.eat(">");
            if !is_named {
                return Err("`(?` is supported only in `(?:` and `(?<name>`".into());
            }
        }
        // `exec` gives only the first group.
        let is_first = captures && !std::mem::replace(&mut self.has_group, true);
        let inner = self.alternatives(depth + 1)?;
        if !self.cursor.eat(")") {
            return Err("a `(` is never closed".into());
        }
        Ok(if is_first { Hir::capture(Capture { index: 1, name: None, sub: Box::new(inner) }) } else { inner })
    }

    /// The characters that the next atom matches.
    fn set(&mut self) -> Result<ClassUnicode, String> {
        if self.cursor.eat("[") {
            return self.bracketed();
        }
        if self.cursor.eat(".") {
            let mut any = of_ranges(if self.flags.dot_all { &[] } else { LINE_ENDS });
            any.negate();
            return Ok(any);
        }
        self.member().and_then(|member| self.set_of(member))
    }
}
