//! `terrane check`.

use super::{Error, Source, Status, output};
use crate::registry::Registry;

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    source: Source,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Status, Error> {
    let scenario = arguments.source.load(registry)?;
    let ranges = scenario.config.channel.ranges;
    output(|out| {
        writeln!(
            out,
            "# Effective ranges: decoding {:.1}, sensing {:.1}, interference {:.1}.",
            ranges.decode, ranges.sense, ranges.cutoff
        )?;
        write!(out, "{}", scenario.to_toml())
    })?;
    Ok(Status::Done)
}
