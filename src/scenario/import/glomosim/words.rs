//! Times and points, as all of GloMoSim's files write them.

use crate::kernel::time::Duration;
use crate::scenario::import::number;
use crate::space::{FURTHEST, Point};
use crate::units::Quantity;

/// The time, and a warning if GloMoSim reads it as another. GloMoSim takes any unit but its own for seconds.
pub(super) fn time(text: &str) -> Result<(Duration, Option<String>), String> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let (digits, unit, apart) = (digits.trim_end(), &text[digits.len()..], digits.ends_with(char::is_whitespace));
    let amount =
        number(digits, f64::MAX).map_err(|_| format!("expected a time such as 10S or 2.5M, found `{text:.40}`"))?;
    let span = match unit {
        "m" => {
            return Err(format!(
                "`{text:.40}` is ambiguous: GloMoSim reads it as {digits:.40} seconds; \
                 write {digits:.40}M for minutes, {digits:.40}MS for milliseconds or {digits:.40}S"
            ));
        }
        "M" => Duration::of(amount, "min")?,
        _ => Duration::of(amount, unit)?,
    };
    let agrees = ["NS", "MS", "M", "H", "D"].contains(&unit) && !apart || Duration::of(amount, "") == Ok(span);
    Ok((span, (!agrees).then(|| format!("`{text:.40}` is read as {span}, where GloMoSim reads {digits:.40} seconds"))))
}

/// `(x, y)` or `(x, y, z)`, with commas, blanks or both between the numbers.
pub(super) fn point(text: &str) -> Result<Point, String> {
    let wanted = || format!("expected (x, y) or (x, y, z) in metres, with decimal points, found `{text:.60}`");
    let (inside, _) = text.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or_else(wanted)?;
    let parts: Vec<_> =
        inside.split(|c: char| c == ',' || c.is_whitespace()).filter(|part| !part.is_empty()).take(4).collect();
    // In `(10,5, 20)` the first comma is probably a decimal one.
    let tight = inside.split(',').skip(1).any(|after| after.starts_with(|c: char| c.is_ascii_digit()));
    let mixed = tight && inside.trim().contains(char::is_whitespace) && !inside.contains('.');
    if mixed && parts.get(2).is_some_and(|z| *z != "0") {
        return Err(format!(
            "the commas in `{text:.60}` are ambiguous; put a blank after each, and write decimals with a point"
        ));
    }
    match parts.iter().map(|part| number(part, FURTHEST)).collect::<Result<Vec<_>, _>>()?[..] {
        [x, y] => Ok(Point::new(x, y)),
        [x, y, z] => Ok(Point { x, y, z }),
        _ => Err(wanted()),
    }
}

/// The first word of a value. GloMoSim ignores what follows, unless that looks like more of the number.
pub(super) fn lone_number(value: &str) -> Result<&str, String> {
    let mut words = value.split_whitespace();
    let first = words.next().unwrap_or_default();
    match words.next() {
        Some(next) if next.starts_with(|c: char| c.is_ascii_digit()) && first.parse::<f64>().is_ok() => {
            Err(format!("expected one number, found `{value:.40}`; do not group digits"))
        }
        _ => Ok(first),
    }
}

/// The first word, and the second if the two make a `quantity`.
pub(super) fn with_unit(value: &str, quantity: impl Fn(&str) -> bool) -> Result<String, String> {
    let first = lone_number(value)?;
    let both = value.split_whitespace().nth(1).filter(|_| first.parse::<f64>().is_ok());
    match both.map(|unit| (unit, format!("{first} {unit}"))) {
        Some((_, both)) if quantity(&both) => Ok(both),
        Some((unit, _)) if unit.starts_with(char::is_alphabetic) && value.split_whitespace().count() == 2 => {
            Err(format!("`{unit:.40}` is not a unit that Terrane knows here; put a # before a remark"))
        }
        _ => Ok(first.into()),
    }
}
