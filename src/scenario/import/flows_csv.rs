//! A table of flows, as a script or a spreadsheet saves it.

use serde_json::{Map, Value};

use super::Traffic;
use crate::options::{Table, nearest};
use crate::scenario::LineError;
use crate::scenario::traffic::FlowOptions;

/// Each column's name, and its key in a listed flow.
const COLUMNS: [(&str, &str); 6] = [
    ("source", "source"),
    ("destination", "destination"),
    ("start_s", "start"),
    ("stop_s", "stop"),
    ("packets_per_s", "packets_per_s"),
    ("bytes", "bytes"),
];

pub(super) fn read(text: &str) -> Result<Traffic, LineError> {
    let is_header = |line: &&str| !line.starts_with('#') && line.to_lowercase().contains("destination");
    let header = text.lines().find(is_header).unwrap_or_default();
    let delimiter = [b';', b'\t'].into_iter().find(|byte| header.as_bytes().contains(byte)).unwrap_or(b',');
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All).comment(Some(b'#'));
    // Beside semicolons a point may group thousands, unless some number shows that it marks decimals.
    let points_may_group = delimiter == b';'
        && !text
            .split([';', '\n'])
            .any(|cell| cell.contains('.') && cell.trim().parse::<f64>().is_ok() && !is_grouped(cell.trim(), '.'));

    let (mut keys, mut title, mut traffic) = (None, None, Traffic::default());
    for record in builder.from_reader(text.as_bytes()).into_records() {
        let record = record.map_err(|error| LineError::whole(error.to_string()))?;
        let start = record.position().map_or((0, 1), |position| (position.byte() as usize, position.line() as usize));
        // The position is where the last record ended, before any blank lines and comments.
        let rest = text.get(start.0..).unwrap_or_default().lines();
        let line = start.1 + rest.take_while(|line| line.is_empty() || line.starts_with('#')).count();
        let row = match &keys {
            _ if record.iter().all(str::is_empty) => Ok(()),
            None if record.iter().all(|cell| key(cell).is_none() && cell.parse::<f64>().is_err()) => {
                title = title.or(Some(line));
                Ok(())
            }
            None => columns(&record, line, &mut traffic).map(|found| keys = Some(found)),
            Some(keys) => flow(keys, &record, delimiter, points_may_group).map(|flow| traffic.flows.push((line, flow))),
        };
        row.map_err(|problem| LineError::at(line, problem))?;
    }
    if keys.is_none() {
        return Err(LineError { line: title, problem: format!("it has no header; {}", wanted()) });
    } else if traffic.flows.is_empty() {
        traffic.warnings.push(LineError::whole("it lists no flow"));
    }
    Ok(traffic)
}

fn wanted() -> String {
    format!("a row above the flows must name the columns {}", COLUMNS.map(|column| column.0).join(","))
}

/// Whether it looks like `1.200`, with this mark.
fn is_grouped(cell: &str, mark: char) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    cell.split_once(mark).is_some_and(|(high, low)| {
        (1..=3).contains(&high.len()) && !high.starts_with('0') && low.len() == 3 && digits(high) && digits(low)
    })
}

fn key(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase().replace([' ', '-'], "_").replace(['(', ')'], "");
    COLUMNS.iter().find(|column| column.0 == name).map(|column| column.1)
}

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Key(&'static str),
    Unknown,
    Nameless,
}

fn columns(header: &csv::StringRecord, line: usize, traffic: &mut Traffic) -> Result<Vec<Column>, String> {
    let column =
        |name: &str| key(name).map_or(if name.is_empty() { Column::Nameless } else { Column::Unknown }, Column::Key);
    let columns: Vec<_> = header.iter().map(column).collect();
    let unknown: Vec<_> = header.iter().filter(|name| column(name) == Column::Unknown).collect();
    for (name, key) in COLUMNS {
        let misspelt = || unknown.iter().find(|given| nearest(given, COLUMNS.map(|column| column.0)) == Some(name));
        match columns.iter().filter(|column| **column == Column::Key(key)).count() {
            0 => {
                let hint = |given| format!("unknown column `{given:.40}`; did you mean `{name}`?");
                return Err(misspelt().map_or(format!("the column `{name}` is missing; {}", wanted()), hint));
            }
            1 => {}
            _ => return Err(format!("the column `{name}` is given twice")),
        }
    }
    if !unknown.is_empty() {
        traffic.doubt(line, &format!("these columns have no effect: {}", unknown.join(", ")));
    }
    Ok(columns)
}

fn flow(
    columns: &[Column],
    record: &csv::StringRecord,
    delimiter: u8,
    points_may_group: bool,
) -> Result<FlowOptions, String> {
    const DECIMALS: &str = "with commas between cells, write decimals with a point";
    if record.len() > columns.len() && columns.contains(&Column::Unknown) {
        return Err(format!("it has more cells than the header; {DECIMALS}"));
    }
    let mut cells = Map::new();
    for (place, cell) in record.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let key = match columns.get(place) {
            Some(&Column::Key(key)) => key,
            Some(Column::Unknown) => continue,
            _ => return Err(format!("`{cell:.40}` is in no named column; {DECIMALS}")),
        };
        let is_whole = ["source", "destination", "bytes"].contains(&key);
        if is_grouped(cell, '.') && (points_may_group || key == "bytes") || is_grouped(cell, ',') && is_whole {
            return Err(format!(
                "`{cell}` is ambiguous; do not group digits, and beside semicolons write decimals with a comma"
            ));
        }
        cells.insert(key.into(), if delimiter == b';' { cell.replace(',', ".") } else { cell.into() }.into());
    }
    if let Some((name, _)) = COLUMNS.iter().find(|(_, key)| *key != "stop" && !cells.contains_key(*key)) {
        return Err(format!("`{name}` is empty"));
    }
    Table::new("", Value::Object(cells)).and_then(|mut table| table.read()).map_err(|invalid| invalid.to_string())
}
