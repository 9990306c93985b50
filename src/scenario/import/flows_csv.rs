//! A table of flows, as a script or a spreadsheet saves it.

use serde_json::{Map, Value};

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

/// The flows, each with its line.
pub(crate) fn flows(text: &str) -> Result<Vec<(usize, FlowOptions)>, LineError> {
    let header = text.lines().find(|line| line.to_lowercase().contains("destination")).unwrap_or_default();
    let delimiter = [b';', b'\t'].into_iter().find(|byte| header.as_bytes().contains(byte)).unwrap_or(b',');
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All).comment(Some(b'#'));

    let (mut keys, mut flows) = (None, Vec::new());
    for record in builder.from_reader(text.as_bytes()).into_records() {
        let record = record.map_err(|error| LineError::whole(error.to_string()))?;
        let start = record.position().map_or((0, 1), |position| (position.byte() as usize, position.line() as usize));
        // The position is where the last record ended, before any blank lines and comments.
        let skipped = text[start.0..].lines().take_while(|line| line.is_empty() || line.starts_with('#')).count();
        let line = start.1 + skipped;
        let row = match &keys {
            _ if record.iter().all(str::is_empty) => Ok(()),
            None => columns(&record).map(|found| keys = Some(found)),
            Some(keys) => flow(keys, &record, delimiter).map(|flow| flows.push((line, flow))),
        };
        row.map_err(|problem| LineError::at(line, problem))?;
    }
    keys.map(|_| flows).ok_or_else(|| LineError::whole(format!("it is empty; {}", wanted())))
}

fn wanted() -> String {
    format!("the first row must name the columns {}", COLUMNS.map(|column| column.0).join(","))
}

/// The key of each column; none for one without a name.
fn columns(header: &csv::StringRecord) -> Result<Vec<Option<&'static str>>, String> {
    let key = |name: &str| match name.to_lowercase().replace([' ', '-'], "_") {
        name if name.is_empty() => Ok(None),
        name => {
            COLUMNS.iter().find(|column| column.0 == name).map(|column| Some(column.1)).ok_or_else(|| {
                match nearest(&name, COLUMNS.map(|column| column.0)) {
                    Some(known) => format!("unknown column `{name}`; did you mean `{known}`?"),
                    None => format!("unknown column `{name}`; {}", wanted()),
                }
            })
        }
    };
    let keys: Vec<_> = header.iter().map(key).collect::<Result<_, _>>()?;
    match COLUMNS.iter().find(|column| keys.iter().filter(|key| **key == Some(column.1)).count() != 1) {
        Some((name, _)) => Err(format!("the column `{name}` is missing or given twice; {}", wanted())),
        None => Ok(keys),
    }
}

fn flow(keys: &[Option<&'static str>], record: &csv::StringRecord, delimiter: u8) -> Result<FlowOptions, String> {
    let mut cells = Map::new();
    for (place, cell) in record.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let key = keys.get(place).copied().flatten();
        let key = key
            .ok_or(format!("`{cell}` is in no named column; with commas between cells, write decimals with a point"))?;
        cells.insert(key.into(), if delimiter == b';' { cell.replace(',', ".") } else { cell.into() }.into());
    }
    if let Some((name, _)) = COLUMNS.iter().find(|(_, key)| *key != "stop" && !cells.contains_key(*key)) {
        return Err(format!("`{name}` is empty"));
    }
    Table::new("", Value::Object(cells)).and_then(|mut table| table.read()).map_err(|invalid| invalid.to_string())
}
