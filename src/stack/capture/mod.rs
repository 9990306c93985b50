//! Frames and packets as the records of a pcap file. They are encoded only at the nodes that are captured.

mod dot11;
mod ip;

pub use ip::Wire;

use super::config::Config;
use super::env::Env;
use super::mac::{Format, Frame, MacModel};
use super::packet::Packet;
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::observe::{Event, Observation};
use crate::units::Dbm;

/// The magic number of a file with nanosecond times.
const MAGIC: u32 = 0xa1b2_3c4d;
const SNAP_LENGTH: u32 = 262_144;
const LINK_ETHERNET: u32 = 1;
const LINK_RADIOTAP: u32 = 127;
const ETHER_TYPE_IP: [u8; 2] = [0x08, 0x00];
const ETHERNET_BYTES: u32 = 14;

/// Which way a frame went, and how strong it was at the captured node.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Sent,
    Heard(Dbm),
}

/// Only the DCF has a real frame format. The packets of the other MACs are wrapped in Ethernet, to show each hop.
pub(crate) fn file_header(config: &Config) -> Vec<u8> {
    let link = if matches!(config.mac, MacModel::Dcf(_)) { LINK_RADIOTAP } else { LINK_ETHERNET };
    let version = 4 << 16 | 2;
    [MAGIC, version, 0, 0, SNAP_LENGTH, link].map(u32::to_le_bytes).concat()
}

fn record(time: Time, bytes: &[u8], whole: u32) -> Event {
    let (seconds, nanos) = (time.as_nanos() / 1_000_000_000, time.as_nanos() % 1_000_000_000);
    let header = [seconds as u32, nanos as u32, bytes.len() as u32, whole].map(u32::to_le_bytes);
    Event::Captured([header.as_flattened(), bytes].concat().into())
}

/// Locally administered, and ending as the node's IP address does.
fn mac_address(node: NodeId) -> [u8; 6] {
    let [_, a, b, c] = ip::address(node);
    if node == NodeId::BROADCAST { [0xff; 6] } else { [2, 0, 0, a, b, c] }
}

fn ethernet(config: &Config, time: Time, [from, to]: [NodeId; 2], packet: &Packet) -> Event {
    let bytes = [&mac_address(to)[..], &mac_address(from), &ETHER_TYPE_IP, &ip::encode(config, packet)].concat();
    record(time, &bytes, packet.bytes().saturating_add(ETHERNET_BYTES))
}

/// The record of a frame that went on air at `time`. MACA's control frames have none.
#[cold]
pub(crate) fn frame(config: &Config, time: Time, frame: &Frame, direction: Direction) -> Option<Event> {
    if frame.format != Format::Dot11 {
        return frame.packet().map(|packet| ethernet(config, time, [frame.from, frame.to], packet));
    }
    let bytes = [dot11::radiotap(config, frame, direction), dot11::encode(config, frame)].concat();
    Some(record(time, &bytes, bytes.len() as u32))
}

/// On the ideal network, which has packets but no frames.
#[inline]
pub(super) fn note_packet(env: &mut Env, hop: [NodeId; 2], packet: &Packet) {
    if env.recorder.captures(env.me) {
        let event = ethernet(env.config, env.now, hop, packet);
        env.recorder.observations.push(Observation { time: env.now, node: env.me, event });
    }
}
