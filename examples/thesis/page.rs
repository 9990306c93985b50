//! `README.md` and `claims.csv`. Every figure in them comes from the tables.

use std::path::Path;

use crate::chapter6::{ALGORITHMS, HIGH, LOW, MOBS};
use crate::findings;
use crate::table::{EXPERIMENTS, Study};
use crate::verdict::{Claim, FLAT, TOLERANCE, Verdict};

const VERDICTS: [Verdict; 3] = [Verdict::Holds, Verdict::Fails, Verdict::Undecided];

pub fn write_cells(path: &Path, claims: &[Claim]) -> csv::Result<()> {
    let mut table = csv::Writer::from_path(path)?;
    table.write_record(["claim", "statement", "cell", "verdict", "numbers"])?;
    for (claim, (cell, test)) in claims.iter().flat_map(|claim| claim.cells.iter().map(move |cell| (claim, cell))) {
        table.write_record([&claim.number.to_string(), claim.text, cell, test.verdict.name(), &test.numbers])?;
    }
    Ok(table.flush()?)
}

pub fn tally(claims: &[Claim]) -> String {
    let [hold, fail, undecided] = VERDICTS.map(|verdict| claims.iter().filter(|c| c.verdict() == verdict).count());
    format!("of {} claims, {hold} hold, {fail} fail and {undecided} are undecided", claims.len())
}

fn table(header: &str, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let rule = vec!["---"; header.split('|').count()].join(" | ");
    let rows = [header.into(), rule].into_iter().chain(rows.into_iter().map(|row| row.join(" | ")));
    rows.map(|row| format!("| {row} |")).collect::<Vec<_>>().join("\n")
}

pub fn text(study: &Study, claims: &[Claim]) -> String {
    let figures = (1..=6).map(|n| format!("![Figure 6.{n}](figure-6.{n}.svg)")).collect::<Vec<_>>().join("\n");
    let cells = || claims.iter().flat_map(|claim| &claim.cells);
    let [hold, fail, undecided] = VERDICTS.map(|verdict| cells().filter(|cell| cell.1.verdict == verdict).count());
    format!(
        include_str!("page.md"),
        tally = tally(claims),
        cells = format!("{hold} hold, {fail} fail and {undecided} are undecided"),
        findings = findings::text(study, claims),
        figures = figures,
        tolerance = TOLERANCE * 100.0,
        flat = FLAT,
        verdicts = verdicts(claims),
        experiments = experiments(study),
        movement = movement(study),
        apart = apart(study),
        ranges = ranges(study),
    )
}

fn verdicts(claims: &[Claim]) -> String {
    let row = |claim: &Claim| {
        let counts =
            VERDICTS.map(|verdict| claim.cells.iter().filter(|cell| cell.1.verdict == verdict).count().to_string());
        let example = claim.cells.iter().rfind(|cell| cell.1.verdict == claim.verdict());
        let example = example.map(|(cell, test)| format!("{cell}: {}", test.numbers)).unwrap_or_default();
        vec![
            claim.number.to_string(),
            claim.text.into(),
            format!("**{}**", claim.verdict().name()),
            counts.join(" / "),
            example,
        ]
    };
    table("No. | Claim | Verdict | Cells: hold / fail / undecided | One cell with that verdict", claims.iter().map(row))
}

fn experiments(study: &Study) -> String {
    let rows = EXPERIMENTS.iter().zip(study.tables()).map(|(name, table)| {
        let runs = table.at([]);
        let violated = |check| runs.texts(check).filter(|verdict| *verdict == "violated").count().to_string();
        let links = format!("[runs](tables/{name}-runs.csv), [points](tables/{name}-points.csv)");
        let start = [format!("[{name}](../configs/thesis/{name}.toml)"), links, runs.texts("seed").count().to_string()];
        start.into_iter().chain(["mutex.safety", "token.conservation", "mutex.service"].map(violated)).collect()
    });
    table("Experiment | Tables | Runs | Unsafe | Token lost or doubled | Starved", rows)
}

fn movement(study: &Study) -> String {
    let columns = ["mobility.factor", "mobility.link_changes", "network.partitions", "network.partitioned_share"];
    let rows = MOBS.map(|mob| {
        let runs = study.chapter6.at(["RL", mob, LOW]);
        [mob.to_owned()].into_iter().chain(columns.map(|column| runs.mean(column).to_string())).collect()
    });
    table("Mob | Factor reached (m/s) | Link changes per 0.1 s | Partitions per run | Share of time split", rows)
}

fn apart(study: &Study) -> String {
    let rows = ALGORITHMS.iter().flat_map(|algorithm| {
        MOBS.map(|mob| {
            let runs = study.chapter6.at([algorithm, mob, HIGH]);
            let columns = ["control.packets_sent", "mutex.unserved", "mutex.longest_unserved_s", "mutex.fairness"];
            let first = [runs.per_entry("algorithm.messages"), runs.mean("routing.bytes_sent") / 1000.0];
            let values = first.into_iter().chain(columns.map(|column| runs.mean(column)));
            [algorithm.to_string(), mob.into()].into_iter().chain(values.map(|value| value.to_string())).collect()
        })
    });
    let header =
        "Algorithm | Mob | M without retransmissions | R (kB) | Control packets | Unserved | Oldest (s) | Fairness";
    table(header, rows)
}

fn ranges(study: &Study) -> String {
    let rows = ["200 m", "250 m", "375 m"].into_iter().flat_map(|range| {
        ALGORITHMS.map(|algorithm| {
            let runs = study.range.at([algorithm, "5", range]);
            let split = runs.mean("network.partitioned_share");
            let values = [split, runs.entries(), runs.messages(), runs.hops(), runs.routing(), runs.wait()];
            [range.to_owned(), algorithm.into()].into_iter().chain(values.map(|value| value.to_string())).collect()
        })
    });
    table("Range | Algorithm | Share of time split | A | M | H | R | W (s)", rows)
}
