//! Regular expressions, run on automata whose time is linear in the text. They keep no state between searches, so
//! their memory does not grow with use or with threads.

mod class;
mod syntax;

use std::sync::Arc;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};
use regex_automata::util::captures::Captures;
use regex_automata::{Input, Span};

use self::syntax::Flags;
use crate::Value;
use crate::error::excerpt;
use crate::limits::{Budget, COMPILED_PATTERN_BYTES, PATTERN_BYTES};

/// Beyond these a table is not worth its making.
const TABLE_BYTES: usize = 64 << 10;
const TABLE_STATES: usize = 500;
/// What compiling costs, whatever the pattern.
const SETUP_STEPS: usize = 2000;

#[derive(Debug, Clone)]
pub struct RegExp {
    /// As in `/a+/i`.
    literal: Arc<str>,
    machine: PikeVM,
    /// Says whether there is a match at one step a byte.
    table: Option<Arc<dense::DFA<Vec<u32>>>>,
}

impl RegExp {
    pub(crate) fn from_arguments(arguments: &[Value], budget: &Budget) -> Result<Self, String> {
        let text = |index: usize| match arguments.get(index) {
            None | Some(Value::Undefined) => Ok("".into()),
            Some(value) => value.to_text(budget),
        };
        let (pattern, flags) = (text(0)?, text(1)?);
        Self::new(&pattern, &flags, budget)
            .map_err(|problem| format!("in the regular expression '{}', {problem}", excerpt(&pattern)))
    }

    fn new(pattern: &str, flags: &str, budget: &Budget) -> Result<Self, String> {
        if pattern.len() > PATTERN_BYTES {
            return Err(format!("the pattern is longer than {} KiB", PATTERN_BYTES >> 10));
        }
        let tree = syntax::parse(pattern, Flags::parse(flags)?, budget)?;
        let config = thompson::Config::new().nfa_size_limit(Some(COMPILED_PATTERN_BYTES));
        let too_large = |_| format!("the pattern compiles to more than {} MiB", COMPILED_PATTERN_BYTES >> 20);
        let states = thompson::Compiler::new().configure(config).build_from_hir(&tree).map_err(too_large)?;
        budget.spend(SETUP_STEPS + states.memory_usage())?;
        let machine = PikeVM::new_from_nfa(states).map_err(|error| error.to_string())?;
        Ok(Self { literal: literal(pattern, flags).into(), machine, table: None })
    }

    /// For one that will be used on many features. Half of the budget is kept for what cannot be done without.
    pub(crate) fn accelerated(&self, budget: &Budget) -> Self {
        let states = self.machine.get_nfa();
        if states.states().len() > TABLE_STATES || budget.left() < Budget::for_parsing().left() / 2 {
            return self.clone();
        }
        let config = dense::Config::new()
            .start_kind(StartKind::Unanchored)
            .dfa_size_limit(Some(TABLE_BYTES))
            .determinize_size_limit(Some(TABLE_BYTES));
        let table = dense::Builder::new().configure(config).build_from_nfa(states).ok();
        let _ = budget.spend(table.as_ref().map_or(4 * TABLE_BYTES, |table| 4 * table.memory_usage()));
        Self { table: table.map(Arc::new), ..self.clone() }
    }

    pub(crate) fn literal(&self) -> &str {
        &self.literal
    }

    pub(crate) fn test(&self, text: &str, budget: &Budget) -> Result<bool, String> {
        match self.look_up(text, budget)? {
            Some(found) => Ok(found),
            None => Ok(self.search(text, budget)?.is_match()),
        }
    }

    /// The first group: null without a match, and undefined if the group took no part.
    pub(crate) fn exec(&self, text: &str, budget: &Budget) -> Result<Value<'static>, String> {
        if self.look_up(text, budget)? == Some(false) {
            return Ok(Value::Null);
        }
        let captures = self.search(text, budget)?;
        Ok(match captures.get_group(1).and_then(|Span { start, end }| text.get(start..end)) {
            Some(group) => Value::String(group.to_owned().into()),
            None if captures.is_match() => Value::Undefined,
            None => Value::Null,
        })
    }

    fn look_up(&self, text: &str, budget: &Budget) -> Result<Option<bool>, String> {
        let Some(table) = &self.table else { return Ok(None) };
        budget.spend(text.len())?;
        Ok(table.try_search_fwd(&Input::new(text).earliest(true)).ok().map(|found| found.is_some()))
    }

    fn search(&self, text: &str, budget: &Budget) -> Result<Captures, String> {
        budget.spend((text.len() + 8).saturating_mul(self.machine.get_nfa().states().len()))?;
        let mut captures = self.machine.create_captures();
        self.machine.captures(&mut self.machine.create_cache(), text, &mut captures);
        Ok(captures)
    }
}

fn literal(pattern: &str, flags: &str) -> String {
    let (mut literal, mut escaped, mut in_class) = (String::from("/"), false, false);
    for c in if pattern.is_empty() { "(?:)" } else { pattern }.chars() {
        match c {
            '/' if !escaped && !in_class => literal.push('\\'),
            '[' | ']' if !escaped => in_class = c == '[',
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        literal.push(c);
    }
    literal.push('/');
    literal.extend(Flags::LETTERS.chars().filter(|&flag| flags.contains(flag)));
    literal
}
