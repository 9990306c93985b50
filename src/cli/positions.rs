//! `terrane positions`.

use super::{Error, Source, Status, output, warn};
use crate::kernel::time::{Duration, Time};
use crate::mobility::Track;
use crate::registry::Registry;
use crate::scenario::{Document, InputError, files, import, limits};
use crate::units::Quantity;

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.value_name("FILE").help("A scenario or a mobility trace")))]
pub(super) struct Arguments {
    #[command(flatten)]
    source: Source,
    /// The times, in seconds unless they have a unit
    #[arg(long, required = true, value_name = "T[,T...]", value_delimiter = ',', value_parser = time, allow_hyphen_values = true)]
    at: Vec<Time>,
}

fn time(text: &str) -> Result<Time, String> {
    let span = Duration::parse(text)?;
    (span <= limits::DURATION).then_some(Time::ZERO + span).ok_or("the limit is 365 days".into())
}

pub(super) fn run(Arguments { source, at }: &Arguments, registry: &Registry) -> Result<Status, Error> {
    let path = &source.file;
    let bytes = files::read_bytes(path, limits::INPUT_BYTES)
        .map_err(|problem| InputError::in_file(path.display(), None, problem))?;
    let mut tracks: Vec<Track> = if import::is_movement(&bytes) {
        if source.seed.is_some() || !source.set.is_empty() {
            return Err(InputError::in_file(
                path.display(),
                None,
                "--seed and --set are for scenarios, and this is a trace",
            )
            .into());
        }
        let mut warnings = Vec::new();
        let trace = import::movement(path, &bytes, &mut warnings)?;
        warn(&warnings);
        trace.paths.into_iter().map(|path| Track::new(Box::new(path.into_iter()))).collect()
    } else {
        source.build(Document::of_file(path, &files::decode(&bytes))?, registry)?.movement.tracks()
    };
    let mut times = at.clone();
    times.sort_unstable();
    times.dedup();
    output(|out| {
        writeln!(out, "node,time_s,x,y")?;
        for (node, track) in tracks.iter_mut().enumerate() {
            for &time in &times {
                let point = track.position(time);
                writeln!(out, "{node},{},{:.6},{:.6}", time.as_secs_f64(), point.x, point.y)?;
            }
        }
        Ok(())
    })?;
    Ok(Status::Done)
}
