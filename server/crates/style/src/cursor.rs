//! Reads text a character at a time, for the parsers of expressions and of regular expressions.

pub struct Cursor<'t> {
    pub rest: &'t str,
    /// How many characters have been read.
    pub at: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text, at: 0 }
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn take(&mut self, bytes: usize) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        self.at += taken.chars().count();
        taken
    }

    pub fn take_char(&mut self) -> Option<char> {
        self.peek().inspect(|next| _ = self.take(next.len_utf8()))
    }

    pub fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    /// The text before `end`, which is read too. Nothing is read if there is no `end`.
    pub fn take_until(&mut self, end: char) -> Option<&'t str> {
        let taken = self.take(self.rest.find(end)?);
        self.take_char();
        Some(taken)
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        let found = self.rest.starts_with(expected);
        if found {
            self.take(expected.len());
        }
        found
    }

    /// Gives the position of what follows.
    pub fn skip_space(&mut self) -> usize {
        self.take_while(char::is_whitespace);
        self.at
    }

    pub fn take_name(&mut self) -> &'t str {
        self.take_while(is_in_name)
    }
}

/// As in CesiumJS, a name may hold anything beyond ASCII.
pub fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$') || !c.is_ascii()
}
