//! The parts of a pattern that match one character: escapes and `[...]`.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, HirKind};

use super::syntax::Reader;
use crate::convert::SPACES;
use crate::error::excerpt;

pub const LINE_ENDS: &[(char, char)] = &[('\n', '\n'), ('\r', '\r'), ('\u{2028}', '\u{2029}')];
const DIGITS: &[(char, char)] = &[('0', '9')];
const WORD: &[(char, char)] = &[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')];

/// About what a range of characters costs to compile.
const STEPS_PER_RANGE: usize = 64;

pub enum Member {
    Char(char),
    Set(ClassUnicode),
}

pub fn of_ranges(ranges: &[(char, char)]) -> ClassUnicode {
    ClassUnicode::new(ranges.iter().map(|&(first, last)| ClassUnicodeRange::new(first, last)))
}

impl Reader<'_> {
    /// Reads from after the `[`.
    pub fn bracketed(&mut self) -> Result<ClassUnicode, String> {
        let (negated, mut ranges) = (self.cursor.eat("^"), Vec::new());
        while !self.cursor.eat("]") {
            let first = self.member()?;
            let members = if !self.cursor.rest.starts_with("-]") && self.cursor.eat("-") {
                match (first, self.member()?) {
                    (Member::Char(first), Member::Char(last)) => vec![Member::Set(self.range(first, last)?)],
                    (first, last) => vec![first, Member::Char('-'), last],
                }
            } else {
                vec![first]
            };
            for member in members {
                ranges.extend(self.set_of(member)?.ranges());
            }
        }
        let mut set = ClassUnicode::new(ranges);
        if negated {
            set.negate();
        }
        Ok(set)
    }

    pub fn set_of(&self, member: Member) -> Result<ClassUnicode, String> {
        match member {
            Member::Char(c) => self.range(c, c),
            Member::Set(set) => Ok(set),
        }
    }

    fn range(&self, first: char, last: char) -> Result<ClassUnicode, String> {
        if last < first {
            return Err(format!("the range `{first}-{last}` is out of order"));
        }
        self.in_any_case(of_ranges(&[(first, last)]))
    }

    fn in_any_case(&self, mut set: ClassUnicode) -> Result<ClassUnicode, String> {
        if self.flags.ignore_case {
            // Folding visits every character.
            self.budget.spend(set.iter().map(ClassUnicodeRange::len).sum())?;
            set.case_fold_simple();
        }
        Ok(set)
    }

    pub fn member(&mut self) -> Result<Member, String> {
        match self.cursor.take_char().ok_or("a `[` is never closed")? {
            '\\' => self.escape(),
            c => Ok(Member::Char(c)),
        }
    }

    fn escape(&mut self) -> Result<Member, String> {
        let letter = self.cursor.take_char().ok_or("the pattern ends in a backslash")?;
        let mut set = match letter {
            'd' | 'D' => of_ranges(DIGITS),
            'w' | 'W' => of_ranges(WORD),
            's' | 'S' => of_ranges(SPACES),
            'p' | 'P' if self.flags.unicode => self.property()?,
            _ => return self.escaped_char(letter).map(Member::Char),
        };
        self.budget.spend(STEPS_PER_RANGE * set.ranges().len())?;
        if letter.is_ascii_uppercase() {
            set.negate();
        }
        Ok(Member::Set(set))
    }

    fn property(&mut self) -> Result<ClassUnicode, String> {
        let name = self.braced().ok_or(r"`\p` needs a name in braces")?;
        match regex_syntax::parse(&format!(r"\p{{{name}}}")).map(|tree| tree.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(set))) => self.in_any_case(set),
            _ => Err(format!("the Unicode property `{}` is not supported", excerpt(&name))),
        }
    }

    fn braced(&mut self) -> Option<String> {
        self.cursor.eat("{").then(|| self.cursor.take_until('}'))?.map(str::to_owned)
    }

    fn escaped_char(&mut self, letter: char) -> Result<char, String> {
        let next = self.cursor.peek().unwrap_or(' ');
        let code = match letter {
            '0' if !next.is_ascii_digit() => Some(0),
            '0'..='9' => return Err(format!(r"back-references and octal escapes, `\{letter}`, are not supported")),
            'k' if next == '<' => return Err(r"back-references, `\k`, are not supported".into()),
            'b' => Some(8),
            't' => Some(9),
            'n' => Some(10),
            'v' => Some(11),
            'f' => Some(12),
            'r' => Some(13),
            'c' if next.is_ascii_alphabetic() => self.cursor.take_char().map(|c| u32::from(c) % 32),
            'c' => return Err(r"`\c` needs a letter".into()),
            'x' => self.hex(2),
            'u' if next == '{' && self.flags.unicode => {
                self.braced().and_then(|hex| u32::from_str_radix(&hex, 16).ok())
            }
            'u' => self.hex(4).map(|unit| self.with_low_surrogate(unit)),
            _ => None,
        };
        match code {
            Some(code) => char::from_u32(code).ok_or_else(|| r"`\u` must give a whole character".into()),
            None if self.flags.unicode && letter.is_alphanumeric() => Err(format!(r"`\{letter}` is not an escape")),
            None => Ok(letter),
        }
    }

    fn hex(&mut self, digits: usize) -> Option<u32> {
        self.cursor.rest.get(..digits).filter(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
        u32::from_str_radix(self.cursor.take(digits), 16).ok()
    }

    fn with_low_surrogate(&mut self, unit: u32) -> u32 {
        let low = ((0xd800..0xdc00).contains(&unit) && self.cursor.eat(r"\u")).then(|| self.hex(4)).flatten();
        match low {
            Some(low @ 0xdc00..0xe000) => 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00),
            _ => unit,
        }
    }
}
