//! What went wrong, and where.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{member}{}{cause}", if member.is_empty() { "" } else { ": " })]
pub struct StyleError {
    /// The path inside the style, such as `color.conditions[1][0]`. Empty for the style as a whole.
    pub member: String,
    /// For an expression, it holds the position in characters from 1.
    pub cause: String,
}

impl StyleError {
    pub(crate) fn new(member: &str, cause: impl Into<String>) -> Self {
        Self { member: member.to_owned(), cause: cause.into() }
    }
}

/// An error in an expression. It is boxed to keep the results of evaluation small.
pub struct Fault(Box<StyleError>);

impl Fault {
    /// `at` counts characters from 0.
    #[cold]
    pub fn new(at: usize, problem: impl AsRef<str>) -> Self {
        Self(Box::new(StyleError::new("", format!("at character {}, {}", at + 1, problem.as_ref()))))
    }

    /// The innermost member stands, so that an error in a define names the define.
    #[cold]
    pub fn within(mut self, member: &str) -> Self {
        if self.0.member.is_empty() {
            self.0.member = member.to_owned();
        }
        self
    }
}

impl From<Fault> for StyleError {
    fn from(fault: Fault) -> Self {
        *fault.0
    }
}

impl From<StyleError> for Fault {
    fn from(error: StyleError) -> Self {
        Self(Box::new(error))
    }
}

/// Enough of a caller's text to recognise it in an error.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
