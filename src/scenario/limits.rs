//! Limits on input. They lie well above real use, and are checked before anything is allocated for what they limit.

use crate::kernel::time::Duration;

/// An event's stamp has 21 bits for its node.
pub(crate) const NODES: u32 = 2_000_000;
pub(crate) const DURATION: Duration = Duration::from_secs(365 * 86_400);
pub(crate) const THREADS: usize = 1024;
pub(crate) const REGIONS: u32 = 1024;
pub(crate) const PACKETS_PER_S: f64 = 1e6;
/// The largest UDP payload.
pub(crate) const PACKET_BYTES: u32 = 65_507;
pub(crate) const SCENARIO_BYTES: u64 = 256 << 20;
pub(crate) const INPUT_BYTES: u64 = 4 << 30;
pub(crate) const FAULTS: usize = 100_000;
/// Drawing a link or the sides of a partition looks at every node.
pub(crate) const FAULTS_TIMES_NODES: u64 = 100_000_000;
/// Of a dotted key.
pub(crate) const KEY_DEPTH: usize = 16;
