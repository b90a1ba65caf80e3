//! Unicode's classes of character.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

/// Makes a test from a class in a regular expression, whose parser has Unicode's tables already.
macro_rules! class {
    ($name:ident, $pattern:literal) => {
        pub fn $name(character: char) -> bool {
            static CLASS: LazyLock<ClassUnicode> = LazyLock::new(|| parse($pattern));
            let ranges = CLASS.ranges();
            let nearest = ranges.get(ranges.partition_point(|range| range.end() < character));
            nearest.is_some_and(|range| range.start() <= character)
        }
    };
}

class!(is_invisible, r"[\p{Default_Ignorable_Code_Point}\p{Control}]");
class!(is_mark, r"\p{Mark}");
class!(is_emoji, r"[\p{Extended_Pictographic}\p{Emoji_Component}--\p{ASCII}]");
class!(is_emoji_suffix, r"[\p{Emoji_Modifier}\u{20E3}]");

fn parse(pattern: &str) -> ClassUnicode {
    match regex_syntax::parse(pattern).expect("the pattern is valid").into_kind() {
        HirKind::Class(Class::Unicode(class)) => class,
        _ => unreachable!("the pattern is a class"),
    }
}
