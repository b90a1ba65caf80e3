//! The grammar of expressions.

use std::f64::consts::{E, PI};

use crate::Value;
use crate::compiler::{Compiler, too_deep};
use crate::cursor::{Cursor, is_in_name};
use crate::error::{Fault, excerpt};
use crate::functions::{FUNCTIONS, Function, METHODS};
use crate::limits::NESTING;
use crate::node::{Kind, Node, Step};
use crate::operators::{Arithmetic, Comparison, Unary};
use crate::variable::Variable;

#[derive(Clone, Copy)]
enum Operator {
    Logical { stops_at: bool },
    Comparison(Comparison),
    Arithmetic(Arithmetic),
}

/// With JavaScript's precedence. A symbol comes before any that it starts with.
const OPERATORS: &[(&str, u8, Operator)] = &[
    ("||", 1, Operator::Logical { stops_at: true }),
    ("&&", 2, Operator::Logical { stops_at: false }),
    ("===", 3, Operator::Comparison(Comparison::Equal)),
    ("!==", 3, Operator::Comparison(Comparison::NotEqual)),
    ("=~", 3, Operator::Comparison(Comparison::Matches)),
    ("!~", 3, Operator::Comparison(Comparison::DoesNotMatch)),
    ("<=", 4, Operator::Comparison(Comparison::LessOrEqual)),
    (">=", 4, Operator::Comparison(Comparison::GreaterOrEqual)),
    ("<", 4, Operator::Comparison(Comparison::Less)),
    (">", 4, Operator::Comparison(Comparison::Greater)),
    ("+", 5, Operator::Arithmetic(Arithmetic::Add)),
    ("-", 5, Operator::Arithmetic(Arithmetic::Subtract)),
    ("*", 6, Operator::Arithmetic(Arithmetic::Multiply)),
    ("/", 6, Operator::Arithmetic(Arithmetic::Divide)),
    ("%", 6, Operator::Arithmetic(Arithmetic::Remainder)),
];

pub struct Parser<'t, 'c, 'j> {
    cursor: Cursor<'t>,
    compiler: &'c mut Compiler<'j>,
}

type Parsed = Result<Node, Fault>;

impl<'t, 'c, 'j> Parser<'t, 'c, 'j> {
    pub fn parse(text: &'t str, compiler: &'c mut Compiler<'j>) -> Parsed {
        let mut parser = Self { cursor: Cursor::new(text), compiler };
        let root = parser.expression()?;
        if parser.cursor.rest.is_empty() { Ok(root) } else { Err(parser.expected("an operator")) }
    }

    fn eat(&mut self, symbol: &str) -> bool {
        self.cursor.skip_space();
        self.cursor.eat(symbol)
    }

    fn require(&mut self, symbol: &str) -> Result<(), Fault> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> Fault {
        let problem = match (self.cursor.rest.get(..2), self.cursor.peek()) {
            (Some(loose @ ("==" | "!=")), _) => format!("`{loose}` is not in the language: write `{loose}=`"),
            (_, Some(found)) => format!("expected {wanted}, but found `{found}`"),
            (_, None) => format!("expected {wanted}, but the expression ends"),
        };
        Fault::new(self.cursor.at, problem)
    }

    /// Every cycle in the grammar passes through here.
    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.compiler.depth >= NESTING {
            return Err(too_deep(self.cursor.at));
        }
        self.compiler.depth += 1;
        let node = parse(self);
        self.compiler.depth -= 1;
        node
    }

    fn expression(&mut self) -> Parsed {
        self.nested(|parser| {
            let first = parser.binary(0)?;
            if parser.cursor.rest.starts_with('?') { parser.choice(first) } else { Ok(first) }
        })
    }

    fn choice(&mut self, mut last: Node) -> Parsed {
        let (at, mut cases) = (self.cursor.at, Vec::new());
        while self.eat("?") {
            cases.push([last, self.expression()?]);
            self.require(":")?;
            last = self.binary(0)?;
        }
        self.compiler.node(Kind::Choice { cases, otherwise: Box::new(last) }, at)
    }

    fn next_operator(&mut self) -> Option<(&'static str, u8, Operator)> {
        self.cursor.skip_space();
        OPERATORS.iter().copied().find(|(symbol, ..)| self.cursor.rest.starts_with(symbol))
    }

    /// Takes the operators that bind more tightly than `floor`.
    fn binary(&mut self, floor: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some((_, precedence, operator)) = self.next_operator().filter(|found| found.1 > floor) {
            let at = self.cursor.at;
            let kind = self.run(left, precedence, operator)?;
            left = self.compiler.node(kind, at)?;
        }
        Ok(left)
    }

    /// `left`, and the operators of one precedence that follow it.
    fn run(&mut self, left: Node, precedence: u8, first: Operator) -> Result<Kind, Fault> {
        let (mut terms, mut steps) = (Vec::new(), Vec::new());
        while let Some((symbol, _, operator)) = self.next_operator().filter(|found| found.1 == precedence) {
            let at = self.cursor.at;
            self.cursor.eat(symbol);
            let operand = self.nested(|parser| parser.binary(precedence))?;
            match operator {
                Operator::Comparison(operator) => return Ok(Kind::Comparison(operator, Box::new([left, operand]))),
                Operator::Arithmetic(operator) => steps.push(Step { operator, at, operand }),
                Operator::Logical { .. } => terms.push(operand),
            }
        }
        if let Operator::Logical { stops_at } = first {
            return Ok(Kind::Logical { stops_at, terms: [left].into_iter().chain(terms).collect() });
        }
        steps.shrink_to_fit();
        Ok(Kind::Arithmetic(Box::new(left), steps))
    }

    fn unary(&mut self) -> Parsed {
        let at = self.cursor.skip_space();
        let operator = match self.cursor.peek() {
            Some('!') => Unary::Not,
            Some('-') => Unary::Minus,
            Some('+') => Unary::Plus,
            _ => return self.primary().and_then(|primary| self.members(primary)),
        };
        self.cursor.take_char();
        let operand = self.nested(Self::unary)?;
        self.compiler.node(Kind::Unary(operator, Box::new(operand)), at)
    }

    fn members(&mut self, mut object: Node) -> Parsed {
        loop {
            let at = self.cursor.skip_space();
            let key = if self.eat("[") {
                self.closed_by("]")?
            } else if self.eat(".") {
                let (at, name) = (self.cursor.skip_space(), self.name("a name")?);
                if self.eat("(") {
                    object = self.call(METHODS, name, Some(object), at)?;
                    continue;
                }
                self.compiler.constant(Value::String(name.into()), at)?
            } else {
                return Ok(object);
            };
            object = self.compiler.node(Kind::Member(Box::new([object, key])), at)?;
        }
    }

    fn closed_by(&mut self, close: &str) -> Parsed {
        let inner = self.expression()?;
        self.require(close).map(|()| inner)
    }

    fn list(&mut self, close: &str) -> Result<Vec<Node>, Fault> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(self.expression()?);
            if !self.eat(",") {
                self.require(close)?;
                break;
            }
        }
        items.shrink_to_fit();
        Ok(items)
    }

    fn primary(&mut self) -> Parsed {
        let at = self.cursor.at;
        match self.cursor.peek() {
            Some('0'..='9' | '.') => self.number(),
            Some(quote @ ('\'' | '"' | '`')) => self.string(quote),
            _ if self.cursor.eat("${") => self.variable(at),
            _ if self.cursor.eat("(") => self.closed_by(")"),
            _ if self.cursor.eat("[") => self.list("]").and_then(|items| self.compiler.node(Kind::Array(items), at)),
            _ => match self.name("a value")? {
                name if self.eat("(") => self.call(FUNCTIONS, name, None, at),
                name => self.keyword(name, at),
            },
        }
    }

    fn name(&mut self, wanted: &str) -> Result<&'t str, Fault> {
        match self.cursor.peek() {
            Some(first) if is_in_name(first) && !first.is_ascii_digit() => Ok(self.cursor.take_name()),
            _ => Err(self.expected(wanted)),
        }
    }

    fn keyword(&mut self, name: &str, at: usize) -> Parsed {
        let member = if matches!(name, "Math" | "Number") && self.eat(".") { self.name("a name")? } else { "" };
        let value = match (name, member) {
            ("true", _) => Value::Bool(true),
            ("false", _) => Value::Bool(false),
            ("null", _) => Value::Null,
            ("undefined", _) => Value::Undefined,
            ("NaN", _) => Value::Number(f64::NAN),
            ("Infinity", _) | ("Number", "POSITIVE_INFINITY") => Value::Number(f64::INFINITY),
            ("Math", "PI") => Value::Number(PI),
            ("Math", "E") => Value::Number(E),
            (_, "") => {
                let hint = "a property is written `${name}`, and a colour `color('name')`";
                return Err(Fault::new(at, format!("`{}` is not defined: {hint}", excerpt(name))));
            }
            _ => return Err(Fault::new(at, format!("`{name}.{}` is not defined", excerpt(member)))),
        };
        self.compiler.constant(value, at)
    }

    fn call(&mut self, table: &'static [Function], name: &str, object: Option<Node>, at: usize) -> Parsed {
        let function = table.iter().find(|function| function.name == name);
        let function = function.ok_or_else(|| Fault::new(at, format!("there is no function `{}`", excerpt(name))))?;
        let arguments = self.list(")")?;
        function.check_arity(arguments.len()).map_err(|problem| Fault::new(at, problem))?;
        self.compiler.node(Kind::Call(function, object.into_iter().chain(arguments).collect()), at)
    }

    fn number(&mut self) -> Parsed {
        let (at, start) = (self.cursor.at, self.cursor.rest);
        self.cursor.take_while(|c| c.is_ascii_digit() || c == '.');
        if self.cursor.take_name().ends_with(['e', 'E']) && (self.cursor.eat("+") || self.cursor.eat("-")) {
            self.cursor.take_name();
        }
        let text = &start[..start.len() - self.cursor.rest.len()];
        let number = text.parse().map_err(|_| Fault::new(at, format!("`{}` is not a number", excerpt(text))))?;
        self.compiler.constant(Value::Number(number), at)
    }

    /// A backslash escapes nothing: the specification writes `regExp('\d')`.
    fn string(&mut self, quote: char) -> Parsed {
        let at = self.cursor.at;
        self.cursor.take_char();
        let rest = self.cursor.take_until(quote).ok_or_else(|| Fault::new(at, "the string is never closed"))?;
        let (mut inside, mut pieces) = (Cursor { rest, at: at + 1 }, Vec::new());
        while let Some(start) = inside.rest.find("${").filter(|&start| inside.rest[start..].contains('}')) {
            pieces.push(self.compiler.constant(Value::String(inside.take(start).into()), at)?);
            let at = inside.at;
            inside.eat("${");
            let text = inside.take(inside.rest.find('}').map_or(0, |end| end + 1));
            let name = &text[..text.len() - 1];
            // As in CesiumJS, a name in a string may hold any character.
            let variable =
                Variable::read(&mut Cursor::new(text)).unwrap_or(Variable { property: name, keys: Vec::new() });
            pieces.push(self.compiler.define(name, at)?.map_or_else(|| self.compiler.variable(variable, at), Ok)?);
        }
        let last = self.compiler.constant(Value::String(inside.rest.into()), at)?;
        if pieces.is_empty() {
            return Ok(last);
        }
        pieces.push(last);
        self.compiler.node(Kind::Template(pieces), at)
    }

    fn variable(&mut self, at: usize) -> Parsed {
        let (name, _) = self.cursor.rest.split_once('}').ok_or_else(|| Fault::new(at, "`${` is never closed"))?;
        if let Some(define) = self.compiler.define(name, at)? {
            self.cursor.take_until('}');
            return Ok(define);
        }
        let problem = "the variable is malformed: a name with spaces or punctuation is written `${feature['name']}`";
        let variable = Variable::read(&mut self.cursor).ok_or_else(|| Fault::new(self.cursor.at, problem))?;
        self.compiler.variable(variable, at)
    }
}
