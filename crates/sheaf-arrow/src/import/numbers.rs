//! Reads numbers and flags from text, as spreadsheets of any locale write them.

use std::borrow::Cow;
use std::time::Duration;

use sheaf_ecs::Value;
use sheaf_ecs::schema::Scalar;

use super::cell::Cell;
use crate::error::{Quoted, TableError};

/// What separates thousands, apart from the one of point and comma that is not the decimal mark.
const SPACERS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
const MARKS: [char; 2] = ['.', ','];
/// A double holds every integer up to here.
const MOST_EXACT: f64 = (1u64 << 53) as f64;

/// How the numbers in a table's text are written.
#[derive(Clone, Copy, Debug)]
pub(super) struct Notation {
    /// The decimal mark, if it is known.
    pub(super) decimal: Option<char>,
    /// Whether the other mark can be trusted to separate thousands in a number such as `1,234`.
    pub(super) is_certain: bool,
}

impl Notation {
    pub(super) const PLAIN: Self = Self { decimal: Some('.'), is_certain: false };

    /// The number as Rust would write it. Text that is no number comes back as none.
    fn plain(self, text: &str) -> Result<Cow<'_, str>, TableError> {
        let text = text.trim();
        let is_unusual = |letter| match letter {
            '.' => self.decimal != Some('.'),
            _ => letter == ',' || letter == '−' || SPACERS.contains(&letter),
        };
        if !text.contains(is_unusual) {
            return Ok(text.into());
        }
        let [point, comma] = MARKS.map(|mark| with_decimal(text, mark));
        match (point, comma, self.decimal) {
            (None, None, _) => Ok(text.into()),
            (Some(point), Some(comma), _) if point == comma => Ok(point.into()),
            (Some(point), Some(comma), decimal) => match decimal {
                Some(mark) if self.is_certain || text.contains(mark) => {
                    Ok(if mark == '.' { point } else { comma }.into())
                }
                _ => Err(TableError::new(
                    format!("{} could mean {point} or {comma}", Quoted(text)),
                    "say what the decimal mark is, with `ReadOptions::decimal_point` or `decimal_comma`",
                )),
            },
            (Some(number), None, None | Some('.')) | (None, Some(number), None | Some(',')) => {
                Ok(number.into())
            }
            (_, _, Some(mark)) => Err(TableError::new(
                format!(
                    "{} is not a number here, where the decimal mark is `{mark}`",
                    Quoted(text)
                ),
                "write all of the table's numbers in one way",
            )),
        }
    }
}

/// The decimal mark that a table must have for `text` to be a number, if only one will do.
pub(super) fn needed_decimal(text: &str) -> Option<char> {
    if !text.contains(MARKS) {
        return None;
    }
    match MARKS.map(|mark| with_decimal(text.trim(), mark)) {
        [Some(_), None] => Some('.'),
        [None, Some(_)] => Some(','),
        _ => None,
    }
}

/// Whether the text is a number in some notation.
pub(super) fn is_number(text: &str) -> bool {
    let text = text.trim();
    text.parse::<f64>().is_ok() || MARKS.iter().any(|mark| with_decimal(text, *mark).is_some())
}

/// The number without its separators, if it is one where the decimal mark is `decimal`.
fn with_decimal(text: &str, decimal: char) -> Option<String> {
    let (sign, unsigned) = match text.strip_prefix(['-', '−']) {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    let (mantissa, exponent) =
        unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));
    let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
    let groups: Vec<_> =
        whole.split(|one| MARKS.contains(&one) || SPACERS.contains(&one)).collect();
    let is_grouped_right = match &*groups {
        // India groups the digits before the last three in twos.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && middle.iter().all(|group| (2..=3).contains(&group.len()))
                && last.len() == 3
        }
        _ => true,
    };
    let point = if fraction.is_empty() { "" } else { "." };
    let number = format!("{sign}{}{point}{fraction}{exponent}", groups.concat());
    (is_grouped_right && number.parse::<f64>().is_ok()).then_some(number)
}

/// A value that the library can convert to `scalar`, which is a number or a duration.
pub(super) fn number(
    cell: &Cell<'_>,
    scalar: Scalar,
    notation: Notation,
) -> Result<Value, TableError> {
    let is_integer = !matches!(scalar, Scalar::F32 | Scalar::F64 | Scalar::Duration);
    let digits = match cell {
        Cell::Integer(number) => return Ok(Value::I128(*number)),
        Cell::Float(number) if is_integer => return whole_float(*number),
        Cell::Float(number) => return Ok(Value::F64(*number)),
        Cell::Digits(digits) => Cow::from(&**digits),
        Cell::Text(text) => notation.plain(text)?,
        Cell::String(text) => Notation::PLAIN.plain(text)?,
        _ => return Err(not_a_number(cell)),
    };
    let double: f64 = digits.parse().map_err(|_| not_a_number(cell))?;
    let value = match scalar {
        // By way of a double, a few numbers would be rounded twice.
        Scalar::F32 => digits.parse().map(Value::F32).map_err(|_| not_a_number(cell))?,
        Scalar::F64 => Value::F64(double),
        Scalar::Duration => exact_seconds(&digits).map_or(Value::F64(double), Value::Duration),
        _ => return integer(&digits, cell),
    };
    if value.as_f64().is_some_and(f64::is_infinite) && digits.contains(char::is_numeric) {
        let problem = format!("{cell} does not fit in `{}`", scalar.name());
        return Err(TableError::new(problem, "give a number that the type can hold"));
    }
    Ok(value)
}

fn whole_float(number: f64) -> Result<Value, TableError> {
    if number.fract() != 0.0 {
        return Err(not_whole(&Cell::Float(number)));
    }
    if number.abs() >= MOST_EXACT {
        let problem = format!("`{number:?}` is a float, which may have lost the last digits");
        return Err(TableError::new(problem, "keep the column as integers"));
    }
    Ok(Value::I128(number as i128))
}

/// `digits` is a float as Rust writes one.
fn integer(digits: &str, cell: &Cell<'_>) -> Result<Value, TableError> {
    let exact =
        |text: &str| text.parse().map(Value::I128).or_else(|_| text.parse().map(Value::U128));
    if let Ok(value) = exact(digits) {
        return Ok(value);
    }
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let shift: usize = exponent.parse().map_err(|_| not_whole(cell))?;
    let Some((moved, rest)) = fraction.split_at_checked(shift) else {
        return Err(TableError::new(
            format!("{cell} may have lost digits, as long numbers do in a spreadsheet"),
            "write every digit; in a spreadsheet, format the column as text",
        ));
    };
    let value = exact(&format!("{whole}{moved}")).ok();
    value.filter(|_| rest.bytes().all(|digit| digit == b'0')).ok_or_else(|| not_whole(cell))
}

fn exact_seconds(digits: &str) -> Option<Duration> {
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let nanos = format!("{fraction:0<9}").parse().ok().filter(|_| fraction.len() <= 9)?;
    Some(Duration::new(whole.parse().ok()?, nanos))
}

/// A spreadsheet saves `true` and `false` in its own language.
pub(super) fn truth(text: &str) -> Option<bool> {
    const WORDS: [[&str; 2]; 10] = [
        ["true", "false"],
        ["wahr", "falsch"],
        ["vrai", "faux"],
        ["verdadero", "falso"],
        ["verdadeiro", "falso"],
        ["vero", "falso"],
        ["waar", "onwaar"],
        ["prawda", "fałsz"],
        ["sant", "falskt"],
        ["истина", "ложь"],
    ];
    let word = text.trim().to_lowercase();
    WORDS.iter().find_map(|pair| pair.contains(&&*word).then(|| pair[0] == word))
}

pub(super) fn flag(cell: &Cell<'_>) -> Result<bool, TableError> {
    let read = match cell {
        Cell::Bool(flag) => Some(*flag),
        Cell::Integer(number @ (0 | 1)) => Some(*number == 1),
        Cell::Digits(text) | Cell::Text(text) | Cell::String(text) => {
            truth(text).or_else(|| match &*text.trim().to_lowercase() {
                "1" | "1.0" | "yes" | "y" => Some(true),
                "0" | "0.0" | "no" | "n" => Some(false),
                _ => None,
            })
        }
        _ => None,
    };
    read.ok_or_else(|| TableError::new(format!("{cell} is not a flag"), "write `true` or `false`"))
}

fn not_a_number(cell: &Cell<'_>) -> TableError {
    let help = match cell.text().map(str::trim) {
        Some(text) if text.starts_with(['#', '=']) => "mend the formula, and save its result",
        Some(text) if text.contains(char::is_numeric) => {
            "write the bare number, with no unit, currency, percent sign or date format"
        }
        _ => "write a number, or leave the cell blank for no value",
    };
    TableError::new(format!("{cell} is not a number"), help)
}

fn not_whole(cell: &Cell<'_>) -> TableError {
    TableError::new(format!("{cell} is not a whole number that the field can hold"), "round it")
}
