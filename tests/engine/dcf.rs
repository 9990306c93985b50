//! Scripted exchanges on 802.11b, to the microsecond. Data goes at 2 Mbit/s and all else at 1 Mbit/s, so that a
//! 1000-byte payload is on air for 4448 µs, an RTS for 352 µs, and a CTS or an ACK for 304 µs.

use serde_json::Value;
use terrane::Summary;

use crate::support::{Desk, metric};

struct Air {
    summary: Summary,
    trace: Vec<Value>,
}

/// Nodes on a line at `xs`, and single packets as (µs, source, destination, bytes).
fn air(xs: &[f64], packets: &[(u64, u32, &str, u32)], keys: &str) -> Air {
    let positions: Vec<_> = xs.iter().map(|x| [*x, 0.0]).collect();
    let flow = |(at, source, to, bytes): &(u64, u32, &str, u32)| {
        format!("{{ source = {source}, destination = '{to}', start = '{at} us', packets = 1, bytes = {bytes} }}")
    };
    let flows = packets.iter().map(flow).collect::<Vec<_>>().join(", ");
    let scenario = format!("duration = 2\nnodes.positions = {positions:?}\ntrace.layers = ['mac', 'traffic']\n");
    let (summary, trace) = Desk::with(&format!("{scenario}traffic.flows = [{flows}]\n{keys}")).traced();
    Air { summary, trace }
}

impl Air {
    fn times(&self, event: &str, node: u32, frame: &str) -> Vec<u64> {
        let chosen = self.trace.iter().filter(|e| e["event"] == event && e["node"] == node && e["frame"] == frame);
        chosen.map(|event| event["t_ns"].as_u64().unwrap() / 1000).collect()
    }

    /// When frames of this kind ended at a node that decoded them.
    fn decoded(&self, node: u32, frame: &str) -> Vec<u64> {
        self.times("frame_receive", node, frame)
    }

    /// When frames that won the medium went on air: a turnaround after the decision that the trace shows.
    fn began(&self, node: u32, frame: &str) -> Vec<u64> {
        self.times("frame_send", node, frame).into_iter().map(|decided| decided + 5).collect()
    }
}

/// Whether `time` is a whole backoff of the first window after `from`.
fn is_backoff_after(time: u64, from: u64) -> bool {
    (from..=from + 31 * 20).contains(&time) && (time - from).is_multiple_of(20)
}

#[test]
fn an_idle_medium_is_taken_after_difs_and_the_ack_follows_after_sifs() {
    let air = air(&[0.0, 100.0], &[(0, 0, "1", 1000)], "");
    assert_eq!((air.decoded(1, "data"), air.decoded(0, "ack")), (vec![50 + 4448], vec![4498 + 10 + 304]));
}

#[test]
fn rts_cts_data_and_ack_are_a_sifs_apart() {
    let air = air(&[0.0, 100.0], &[(0, 0, "1", 1000)], "mac.rts_cts = true");
    let ends = [(1, "rts"), (0, "cts"), (1, "data"), (0, "ack")].map(|(node, frame)| air.decoded(node, frame)[0]);
    assert_eq!(ends, [402, 716, 5174, 5488]);
}

#[test]
fn a_broadcast_and_a_frame_under_the_threshold_go_without_rts() {
    let packets = [(0, 0, "broadcast", 1000), (100_000, 0, "1", 36), (200_000, 0, "1", 37)];
    let air = air(&[0.0, 100.0], &packets, "mac = { rts_cts = true, rts_threshold = 100 }");
    assert_eq!(air.began(0, "rts"), [200_050]);
    assert_eq!(air.decoded(1, "data")[0], 50 + 192 + 8 * 1064);
    assert_eq!(air.decoded(0, "ack").len(), 2);
}

#[test]
fn the_ranges_are_exact() {
    for (distance, received) in [(249.9, 1.0), (250.1, 0.0)] {
        let air = air(&[0.0, distance], &[(0, 0, "broadcast", 100)], "");
        assert_eq!(metric(&air.summary, "traffic.received"), received);
    }
    let begins =
        |distance| air(&[0.0, distance], &[(0, 0, "broadcast", 100), (200, 1, "broadcast", 100)], "").began(1, "data");
    assert!(is_backoff_after(begins(549.0)[0], 50 + 1504 + 50));
    assert_eq!(begins(551.0), [250]);
}

#[test]
fn stations_that_start_within_a_slot_collide_and_no_others_do() {
    for (lag, received) in [(0, 0), (19, 0), (20, 2)] {
        let air = air(&[0.0, 100.0, 200.0], &[(0, 0, "broadcast", 100), (lag, 2, "broadcast", 100)], "");
        assert_eq!(air.decoded(1, "data").len(), received, "{lag} µs apart");
    }
}

#[test]
fn a_frozen_backoff_resumes_with_the_slots_that_were_left() {
    let (xs, first) = ([0.0, 100.0, 400.0], [(0, 0, "broadcast", 100), (100, 1, "broadcast", 100)]);
    let idle = 50 + 1504 + 50;
    let undisturbed = |keys: String| ((air(&xs, &first, &keys).began(1, "data")[0] - idle) / 20, keys);
    let mut backoffs = (1..20).map(|seed| undisturbed(format!("radio.sense_range = 350\nseed = {seed}")));
    let (slots, keys) = &backoffs.find(|(slots, _)| *slots > 3).unwrap();
    // Node 2 cannot hear node 0, and goes on air in node 1's fourth slot.
    let interrupted = air(&xs, &[first[0], first[1], (idle + 3 * 20 - 50, 2, "broadcast", 100)], keys);
    assert_eq!(interrupted.began(1, "data"), [idle + 3 * 20 + 1504 + 50 + (slots - 3) * 20]);
}

#[test]
fn an_overheard_cts_keeps_a_hidden_station_quiet_until_the_ack() {
    let (xs, packets) = ([0.0, 200.0, 400.0], [(0, 0, "1", 1000), (1000, 2, "broadcast", 100)]);
    let guarded = air(&xs, &packets, "radio.sense_range = 250\nmac.rts_cts = true");
    assert!(is_backoff_after(guarded.began(2, "data")[0], 5488 + 50));
    assert_eq!(metric(&guarded.summary, "mac.retries"), 0.0);
    let bare = air(&xs, &packets, "radio.sense_range = 250");
    assert_eq!((bare.began(2, "data"), metric(&bare.summary, "mac.retries")), (vec![1050], 1.0));
}

#[test]
fn a_garbled_frame_is_followed_by_eifs() {
    let packets = [(0, 0, "broadcast", 100), (0, 2, "broadcast", 100), (500, 1, "broadcast", 100)];
    // EIFS is 364 µs, which no number of slots after DIFS can equal.
    assert!(is_backoff_after(air(&[0.0, 100.0, 200.0], &packets, "").began(1, "data")[0], 1554 + 364));
}

#[test]
fn a_lost_ack_brings_a_retry_that_is_acknowledged_but_not_delivered_again() {
    let fault = "faults = [{ kind = 'loss', link = [0, 1], one_way = true, acks_only = true, duration = '5 ms' }]";
    let air = air(&[0.0, 100.0], &[(0, 0, "1", 1000)], fault);
    let counts = ["mac.retries", "mac.duplicates", "traffic.received"].map(|name| metric(&air.summary, name));
    assert_eq!((counts, air.decoded(0, "ack").len()), ([1.0; 3], 1));
}

#[test]
fn a_sender_gives_up_at_exactly_the_retry_limit_even_while_it_answers_another() {
    let mut packets = vec![(0, 0, "2", 1000)];
    packets.extend((0..40).map(|number| (number * 3000, 1, "0", 100)));
    for (keys, frame, attempts) in [("", "data", 7), ("mac = { rts_cts = true, short_retry_limit = 5 }", "rts", 5)] {
        let air = air(&[0.0, 100.0, 5000.0], &packets, keys);
        assert_eq!(air.began(0, frame).len(), attempts);
        assert_eq!(["drops.retry_limit", "traffic.received"].map(|name| metric(&air.summary, name)), [1.0, 40.0]);
    }
}

#[test]
fn data_after_a_cts_has_the_long_retry_limit() {
    let keys = "mac = { rts_cts = true, long_retry_limit = 3 }
                faults = [{ kind = 'loss', link = [0, 1], one_way = true, acks_only = true }]";
    assert_eq!(air(&[0.0, 100.0], &[(0, 0, "1", 1000)], keys).decoded(1, "data").len(), 3);
}

#[test]
fn a_burst_is_sent_in_order_and_the_excess_is_counted_as_queue_drops() {
    let air = air(&[0.0, 100.0], &[(0, 0, "1", 100); 200], "");
    let flows = air.trace.iter().filter(|event| event["event"] == "udp_receive").map(|event| event["flow"].as_u64());
    assert!(flows.eq((0..50).map(Some)));
    assert_eq!(metric(&air.summary, "drops.queue"), 150.0);
}

#[test]
fn a_frame_missed_while_sending_keeps_the_medium_busy_and_drowns_a_later_weak_one() {
    // Node 1 starts a long, strong frame with node 0's short one. Node 2, which hears only node 0, then sends.
    let packets =
        [(0, 0, "broadcast", 10), (0, 1, "broadcast", 2000), (3000, 2, "broadcast", 10), (6000, 0, "broadcast", 10)];
    let air = air(&[240.0, 200.0, 480.0], &packets, "radio.sense_range = 250");
    assert_eq!((air.decoded(0, "data"), air.began(2, "data")), (vec![], vec![3050]));
    assert!(air.began(0, "data")[1] >= 50 + 192 + 8 * 2064 + 50);
}

#[test]
fn a_crash_cuts_the_frame_and_frees_the_medium_and_no_old_timer_fires() {
    let crash = "faults = [{ kind = 'crash', node = 0, at = '2 ms', restart_after = '1 ms' }]";
    let air = air(&[0.0, 100.0], &[(0, 0, "1", 1000), (1000, 1, "broadcast", 1000)], crash);
    assert_eq!((air.began(0, "data"), air.decoded(1, "data")), (vec![50], vec![]));
    assert!(is_backoff_after(air.began(1, "data")[0], 2000 + 364));
    assert_eq!(metric(&air.summary, "drops.node_down"), 1.0);
}

#[test]
fn a_large_packet_goes_in_fragments_and_arrives_once() {
    let air = air(&[0.0, 100.0], &[(0, 0, "1", 6000)], "");
    assert_eq!((air.decoded(1, "data").len(), metric(&air.summary, "traffic.received")), (3, 1.0));
}
