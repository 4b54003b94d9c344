//! Finding every syntax error in a text that is not TOML.
//!
//! The parser's own recovery reports several errors for one mistake, and lets an open bracket
//! swallow the lines below. So the text is cut into statements, and each is parsed on its own.

use std::ops::Range;
use std::sync::Arc;

use toml_parser::lexer::{Token, TokenKind};
use toml_parser::parser::{Event, EventKind, RecursionGuard, ValidateWhitespace, parse_document};
use toml_parser::{Expected, ParseError, Source};

use super::MAX_NESTING;
use super::error::Faults;
use super::parser::{self, Mistakes};
use super::read::SECTIONS;

/// A header or an assignment, which may go on over several lines.
struct Statement {
    bytes: Range<usize>,
    is_header: bool,
}

/// `found` is what parsing the whole of `text` gave.
pub(super) fn errors(text: &str, mut found: Mistakes) -> Faults {
    let mut faults = Faults::default();
    let mut report = |at: Range<usize>, problem: &str| {
        let (before, after) = text.split_at(text.floor_char_boundary(at.start));
        let help = stray_character(before, after).or(wide_integer(text.get(at.clone())));
        let grammar = "a scene is TOML: `[table]` headers and `name = value` lines";
        faults.add(at.into(), problem, help.unwrap_or(grammar));
    };
    // An editor that ends every line so has made one mistake.
    if let Some(at) = text.find('\r').filter(|_| !text.contains('\n')) {
        report(at..at, "the file has no line feeds");
        return faults;
    }
    if found.grammar.is_some() {
        let statements = statements(text);
        let mut rest = text.to_owned();
        for (position, Statement { bytes, .. }) in statements.iter().enumerate() {
            let own = mistakes(&text[bytes.clone()]);
            for (at, problem) in &own {
                report(bytes.start + at.start..bytes.start + at.end, problem);
            }
            if !own.is_empty() {
                leave_out(&statements[position..], &mut rest);
            }
        }
        drop(statements);
        found = parser::parse(&Arc::new(rest)).err().map(|found| *found).unwrap_or_default();
    }
    found.grammar.iter().for_each(|error| report(place(error), &message(error)));
    found.of_meaning.into_iter().for_each(|(at, problem)| report(at, &problem));
    if let Some(at) = found.too_deep {
        let problem = format!("tables and arrays are nested more than {MAX_NESTING} deep");
        faults.add(at, problem, "make entities of the inner parts, and give them a `parent`");
    }
    faults
}

/// Blanks the first statement. A header takes its table along, which would else join the one above.
fn leave_out(statements: &[Statement], text: &mut String) {
    let [first, later @ ..] = statements else { return };
    let table = later.iter().take_while(|one| first.is_header && !one.is_header);
    let bytes = first.bytes.start..table.last().unwrap_or(first).bytes.end;
    text.replace_range(bytes.clone(), &" ".repeat(bytes.len()));
}

/// They cover the text.
fn statements(text: &str) -> Vec<Statement> {
    let tokens = Source::new(text).lex().into_vec();
    let closers = closers(text, &tokens);
    let mut all = Vec::new();
    let mut next = 0;
    while let Some(first) = tokens.get(next) {
        let (indent, opening) = line_start(&tokens[next..]);
        let is_header = opening == Some(TokenKind::LeftSquareBracket);
        let mut is_unclosed = false;
        while let Some(token) = tokens.get(next) {
            is_unclosed |= is_opener(token.kind()) && closers[next].is_none();
            next = closers[next].filter(|_| !is_header).unwrap_or(next) + 1;
            // With no bracket to say where a value ends, its indentation does.
            let goes_on = || {
                let (deeper, opening) = line_start(&tokens[next..]);
                let is_empty = matches!(opening, Some(TokenKind::Newline | TokenKind::Comment));
                (deeper > indent || is_empty || opening.is_some_and(is_closer))
                    && !opens_section(&text[token.span().end()..])
            };
            if token.kind() == TokenKind::Newline && (is_header || !is_unclosed || !goes_on()) {
                break;
            }
        }
        let bytes = first.span().start()..tokens[next - 1].span().end();
        all.push(Statement { bytes, is_header });
    }
    all
}

/// For each opening bracket, the position of the one that closes it before the next section.
fn closers(text: &str, tokens: &[Token]) -> Vec<Option<usize>> {
    let mut closers = vec![None; tokens.len()];
    let mut open = Vec::new();
    for (position, token) in tokens.iter().enumerate() {
        match token.kind() {
            TokenKind::Newline if opens_section(&text[token.span().end()..]) => open.clear(),
            kind if is_opener(kind) => open.push(position),
            kind if is_closer(kind) => _ = open.pop().map(|at| closers[at] = Some(position)),
            _ => {}
        }
    }
    closers
}

fn is_opener(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket)
}

fn is_closer(kind: TokenKind) -> bool {
    matches!(kind, TokenKind::RightSquareBracket | TokenKind::RightCurlyBracket)
}

/// Whether the line begins as `[entity.NAME]` does, which no line of a value can.
fn opens_section(line: &str) -> bool {
    let name = line.trim_start_matches([' ', '\t']).strip_prefix('[').unwrap_or_default();
    SECTIONS.iter().any(|one| name.get(..one.len()).is_some_and(|it| it.eq_ignore_ascii_case(one)))
}

/// A line's indentation, and what follows that.
fn line_start(line: &[Token]) -> (usize, Option<TokenKind>) {
    let space = line.first().filter(|token| token.kind() == TokenKind::Whitespace);
    let opening = line.get(usize::from(space.is_some())).map(Token::kind);
    (space.map_or(0, |space| space.span().len()), opening)
}

/// Each bad name and value of one statement; if its punctuation is wrong, only the first error.
fn mistakes(statement: &str) -> Vec<(Range<usize>, String)> {
    let source = Source::new(statement);
    let mut events = Vec::<Event>::new();
    let mut found = Vec::<ParseError>::new();
    let mut checked = ValidateWhitespace::new(&mut events, source);
    let mut guarded = RecursionGuard::new(&mut checked, 2 * MAX_NESTING as u32);
    parse_document(&source.lex().into_vec(), &mut guarded, &mut found);
    let mut is_sound = found.is_empty();
    for (event, raw) in events.iter().filter_map(|event| Some((event, source.get(event)?))) {
        let mut first = None;
        match event.kind() {
            EventKind::SimpleKey => raw.decode_key(&mut (), &mut first),
            EventKind::Scalar => _ = raw.decode_scalar(&mut (), &mut first),
            _ => {}
        }
        // The parser stands in for what is missing with an empty name or value.
        is_sound &= first.is_none() || !raw.is_empty();
        found.extend(first);
    }
    found.sort_by_key(|error| place(error).start);
    let shown = found.iter().take(if is_sound { usize::MAX } else { 1 });
    shown.map(|error| (place(error), message(error))).collect()
}

fn place(error: &ParseError) -> Range<usize> {
    error.unexpected().or(error.context()).map_or(0..0, |at| at.start()..at.end())
}

fn message(error: &ParseError) -> String {
    let word = |expected: &Expected| match expected {
        Expected::Literal("\n") => Some("the end of the line".to_owned()),
        Expected::Literal(text) => Some(format!("`{text}`")),
        Expected::Description(text) => Some((*text).to_owned()),
        _ => None,
    };
    let words: Vec<_> = error.expected().into_iter().flatten().filter_map(word).collect();
    match words.is_empty() {
        true => error.description().to_owned(),
        false => format!("{}, expected {}", error.description(), words.join(" or ")),
    }
}

/// The remedy for a character on the line that looks right in an editor, and is not.
fn stray_character(before: &str, after: &str) -> Option<&'static str> {
    let in_line = |letter: &char| *letter != '\n';
    let before = before.chars().rev().take(80).take_while(in_line);
    after.chars().take(80).take_while(in_line).chain(before).find_map(|letter| match letter {
        '\r' => Some("lines end in a bare carriage return; save the file with LF or CRLF"),
        '“' | '”' | '‘' | '’' => Some("use straight quotes, not curly ones"),
        _ if letter.is_whitespace() && !letter.is_ascii() => {
            Some("the line has a no-break or other special space; type a plain one")
        }
        _ => None,
    })
}

/// The remedy, if the text that the parser marks is an integer that TOML cannot hold.
fn wide_integer(marked: Option<&str>) -> Option<&'static str> {
    let digits = marked?.trim_start_matches(['-', '+']).replace('_', "");
    let is_wide = digits.parse::<u128>().is_ok() && digits.parse::<i64>().is_err();
    is_wide.then_some("write an integer of more than 63 bits as a string of its digits")
}
