//! IPv4, UDP and TCP.

use crate::id::NodeId;
use crate::stack::config::Config;
use crate::stack::message::Payload;
use crate::stack::packet::{Body, IP_BYTES, Packet, UDP_BYTES};
use crate::stack::transport::tcp::Segment;

const TCP: u8 = 6;
const UDP: u8 = 17;
const EXPERIMENTAL: u8 = 253;
const DONT_FRAGMENT: u16 = 0x4000;
/// Flows and transfers go to the discard service, each from a port of its own in this range.
const DISCARD_PORT: u16 = 9;
const CLIENT_PORTS: std::ops::Range<u32> = 61_000..65_000;
/// For all that has no standard format.
const PRIVATE_PORT: u16 = 60_999;

/// A packet as it is written to a capture. [`Message::encode`](crate::routing::Message::encode) adds to it.
#[non_exhaustive]
pub struct Wire {
    /// What follows the IP header or, for a message in UDP, the UDP header.
    pub bytes: Vec<u8>,
    /// The UDP port at both ends.
    pub port: u16,
    /// The IP header's protocol. A router's header finds here that of what follows it.
    pub protocol: u8,
    /// The IP header's time to live.
    pub ttl: u8,
    /// The IP header's source.
    pub source: NodeId,
}

impl Wire {
    /// Adds bytes.
    pub fn put(&mut self, bytes: impl AsRef<[u8]>) {
        self.bytes.extend_from_slice(bytes.as_ref());
    }

    /// Adds the IP addresses of nodes.
    pub fn put_addresses(&mut self, nodes: &[NodeId]) {
        nodes.iter().for_each(|node| self.put(address(*node)));
    }

    /// The message, at exactly the size that it states, as far as an IP packet has room.
    fn put_message(&mut self, message: &Payload) {
        let end = self.bytes.len() + usize::from(length(message.bytes()));
        message.encode(self);
        self.bytes.resize(end, 0);
    }
}

/// Node 0 is 10.0.0.1.
pub(super) fn address(node: NodeId) -> [u8; 4] {
    if node == NodeId::BROADCAST { [0xff; 4] } else { (0x0a00_0001 + node.0).to_be_bytes() }
}

fn length(bytes: u32) -> u16 {
    bytes.try_into().unwrap_or(u16::MAX)
}

fn words(words: &[u16]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// RFC 1071.
fn checksum(bytes: &[u8]) -> u16 {
    let word = |pair: &[u8]| u64::from(u16::from_be_bytes([pair[0], pair.get(1).copied().unwrap_or(0)]));
    let sum: u64 = bytes.chunks(2).map(word).sum();
    // Folding the carries back in is taking the remainder by 0xffff, except that a multiple gives 0xffff.
    !(((sum + 0xfffe) % 0xffff + 1) as u16)
}

fn client_port(number: u32) -> u16 {
    (CLIENT_PORTS.start + number % CLIENT_PORTS.len() as u32) as u16
}

fn udp([from, to]: [u16; 2], payload: &[u8]) -> Vec<u8> {
    [&words(&[from, to, length(UDP_BYTES + payload.len() as u32), 0]), payload].concat()
}

fn tcp(ports: [u16; 2], segment: &Segment) -> Vec<u8> {
    let Segment { sequence, acknowledgement, flags, window, mss, length } = *segment;
    let bits = [flags.fin, flags.syn, flags.rst, false, acknowledgement.is_some()];
    let control = bits.into_iter().rev().fold(0, |control, bit| control << 1 | u16::from(bit));
    let options = mss.map_or(Vec::new(), |mss| words(&[0x0204, mss]));
    let offset = 5 + options.len() as u16 / 4;
    let numbers = [sequence, acknowledgement.unwrap_or(0)].map(u32::to_be_bytes).concat();
    [words(&ports), numbers, words(&[offset << 12 | control, window, 0, 0]), options, vec![0; length.into()]].concat()
}

/// The UDP datagram or TCP segment, without its checksum. A message that is in neither stays in `wire`.
fn transport(config: &Config, packet: &Packet, wire: &mut Wire) -> Vec<u8> {
    match &packet.body {
        Body::Udp { flow, bytes, .. } => udp([client_port(*flow), DISCARD_PORT], &vec![0; *bytes as usize]),
        Body::Tcp { transfer, segment, .. } => {
            let transfer = &config.transfers.list[*transfer as usize];
            let client = client_port(transfer.number as u32);
            wire.protocol = TCP;
            tcp(if packet.source == transfer.source { [client, DISCARD_PORT] } else { [DISCARD_PORT, client] }, segment)
        }
        Body::Routing(message) if !message.in_udp() => {
            wire.protocol = EXPERIMENTAL;
            wire.put_message(message);
            Vec::new()
        }
        body => {
            // The header of the link service, a flood or reliable delivery is left as zeros.
            let own = body.bytes() - UDP_BYTES - body.payload().map_or(0, |message| message.bytes());
            wire.bytes.resize(length(own).into(), 0);
            body.payload().into_iter().for_each(|message| wire.put_message(message));
            udp([if own == 0 { wire.port } else { PRIVATE_PORT }; 2], &std::mem::take(&mut wire.bytes))
        }
    }
}

/// As many bytes as the packet has, up to the 65,535 that IP allows.
pub(super) fn encode(config: &Config, packet: &Packet) -> Vec<u8> {
    let one_hop = packet.destination == NodeId::BROADCAST && !matches!(packet.body, Body::Flood { .. });
    let ttl = if one_hop { 1 } else { config.hop_limit.min(255).saturating_sub(packet.hops).max(1) as u8 };
    let mut wire = Wire { bytes: Vec::new(), port: PRIVATE_PORT, protocol: UDP, ttl, source: packet.source };
    let (mut segment, carried) = (transport(config, packet, &mut wire), wire.protocol);
    if let Some(header) = packet.any_header().filter(|header| header.bytes() > 0) {
        wire.put_message(header);
        // A header without a format must not pass for the start of the segment.
        if wire.protocol == carried && !segment.is_empty() {
            wire.protocol = EXPERIMENTAL;
        }
    }

    let addresses = [wire.source, packet.destination].map(address).concat();
    if !segment.is_empty() {
        let pseudo_header = [&addresses[..], &words(&[carried.into(), length(segment.len() as u32)])].concat();
        let sum = checksum(&[&pseudo_header[..], &segment].concat());
        // In UDP, zero would mean that there is none.
        let (place, sum) = if carried == TCP { (16, sum) } else { (6, if sum == 0 { 0xffff } else { sum }) };
        segment[place..place + 2].copy_from_slice(&sum.to_be_bytes());
    }
    let total = length(IP_BYTES + (wire.bytes.len() + segment.len()) as u32);
    let fields = [0x4500, total, 0, DONT_FRAGMENT, u16::from_be_bytes([wire.ttl, wire.protocol])];
    let sum = checksum(&[&words(&fields)[..], &addresses].concat());
    let mut bytes = [words(&fields), words(&[sum]), addresses, wire.bytes, segment].concat();
    bytes.truncate(total.into());
    bytes
}
