//! What a worker thread does: step its own processes, help with the others when stuck, and rest when that fails too.
//!
//! Nobody ever waits to be woken, so there is no wake-up to lose and a failure cannot leave a thread hanging.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::ThreadPool;

use super::contract::{Protocol, Step};

pub fn cores() -> usize {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// A neighbour that has a core answers sooner than this.
const SPIN: Duration = Duration::from_micros(300);
const REST: Duration = Duration::from_micros(100);
/// With more threads than cores, those that rest should leave the cores to those that got on.
const CROWDED_REST: Duration = Duration::from_millis(2);

pub fn run<P: Protocol>(protocol: P, pool: Option<&ThreadPool>, interrupt: &AtomicBool) -> Result<(), P::Failure> {
    let failed = AtomicBool::new(false);
    let stop = || protocol.is_over() || failed.load(Ordering::Relaxed) || interrupt.load(Ordering::Relaxed);
    let worker = |index: usize, workers: usize| {
        let share = |worker: usize| worker * protocol.processes() / workers;
        work(&protocol, share(index)..share(index + 1), workers > cores(), stop)
            .inspect_err(|_| failed.store(true, Ordering::Relaxed))
    };
    match pool {
        Some(pool) => pool.broadcast(|thread| worker(thread.index(), thread.num_threads())).into_iter().collect(),
        None => worker(0, 1),
    }?;
    protocol.close()
}

fn work<P: Protocol>(
    protocol: &P,
    own: Range<usize>,
    crowded: bool,
    stop: impl Fn() -> bool,
) -> Result<(), P::Failure> {
    let (spin, rest) = if crowded || own.is_empty() { (Duration::ZERO, CROWDED_REST) } else { (SPIN, REST) };
    let mut stuck_since = None;
    let mut helping = false;
    while !stop() {
        let (mut advanced, mut met_another) = (false, false);
        for process in if helping { 0..protocol.processes() } else { own.clone() } {
            let step = protocol.step(process)?;
            advanced |= step == Step::Advanced;
            met_another |= step == Step::Taken;
        }
        if advanced {
            stuck_since = None;
            // The owners are back: leave their processes in their caches.
            helping &= !met_another;
        } else if helping {
            helping = false;
            std::thread::sleep(rest);
        } else if stuck_since.get_or_insert_with(Instant::now).elapsed() >= spin {
            helping = true;
        } else {
            std::hint::spin_loop();
        }
    }
    Ok(())
}
