//! What is between `${` and `}`.

use std::borrow::Cow;

use crate::Value;
use crate::cursor::Cursor;
use crate::limits::NESTING;

pub struct Variable<'t> {
    pub property: &'t str,
    pub keys: Vec<Value<'t>>,
}

impl<'t> Variable<'t> {
    /// Reads from after the `${` to after the `}`. On failure the cursor is at the fault.
    pub fn read(cursor: &mut Cursor<'t>) -> Option<Self> {
        cursor.skip_space();
        let mut property = Some(cursor.take_name()).filter(|name| !name.is_empty())?;
        let mut keys = Vec::new();
        cursor.skip_space();
        while !cursor.eat("}") {
            keys.push(key(cursor)?);
            cursor.skip_space();
            // So many are refused as too deep, and the rest need not be held.
            keys.truncate(NESTING + 1);
        }
        if let ("feature", Some(&Value::String(Cow::Borrowed(name)))) = (property, keys.first()) {
            property = name;
            keys.remove(0);
        }
        Some(Self { property, keys })
    }
}

fn key<'t>(cursor: &mut Cursor<'t>) -> Option<Value<'t>> {
    if cursor.eat(".") {
        return Some(cursor.take_name()).filter(|name| !name.is_empty()).map(|name| Value::String(name.into()));
    }
    cursor.eat("[").then(|| cursor.skip_space())?;
    let key = match cursor.peek()? {
        quote @ ('\'' | '"') => {
            cursor.take_char();
            Value::String(cursor.take_until(quote)?.into())
        }
        _ => Value::Number(cursor.take_while(|c| c.is_ascii_digit()).parse().ok()?),
    };
    cursor.skip_space();
    cursor.eat("]").then_some(key)
}
