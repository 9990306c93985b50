//! Transfers over whole networks.

use crate::cases::{Case, Trace, adaptive, count, field, milliseconds, total};
use crate::support::metric;

/// The bytes that `node` was given. Each must follow the last, and must have come in a segment before.
fn bytes_read(trace: &Trace, node: u32) -> u64 {
    let (mut arrived, mut first, mut read) = (Vec::new(), None, 0);
    for line in trace.0.iter().filter(|line| line["node"] == node) {
        if line["event"] == "tcp_receive" {
            let sequence = field(line, "sequence") as u32;
            let start = sequence.wrapping_sub(*first.get_or_insert(sequence + 1)) as usize;
            let length = field(line, "bytes") as usize;
            if length > 0 {
                arrived.resize(arrived.len().max(start + length), false);
                arrived[start..start + length].fill(true);
            }
        } else if line["event"] == "tcp_deliver" {
            assert_eq!(field(line, "offset"), read, "{line}");
            let end = read + field(line, "bytes");
            assert!(arrived[read as usize..end as usize].iter().all(|byte| *byte), "{line}");
            read = end;
        }
    }
    read
}

#[test]
fn a_transfer_arrives_whole_and_in_order_through_loss_and_route_changes() {
    for protocol in adaptive() {
        // 0 1 2
        // 3 4 5: the short way fails, then every way, and then the long way.
        let (summary, trace) = (Case::new(protocol, 600).grid(3, 2).transfer(0, 2, "start = 20; bytes = 1000000"))
            .fault("kind = 'loss'; rate = 0.15; at = 20")
            .fault("kind = 'crash'; node = 1; at = 22; restart_after = 20")
            .fault("kind = 'crash'; node = 4; at = 30")
            .traced("traffic");
        assert_eq!((bytes_read(&trace, 2), count(&summary, "tcp.transfers_completed")), (1_000_000, 1), "{protocol}");
        assert!(trace.events("tcp_complete").all(|line| milliseconds(line) > 42_000), "{protocol}");
        assert!(count(&summary, "tcp.retransmissions") > 0, "{protocol}");
    }
}

#[test]
fn both_directions_survive_loss_reordering_and_copies() {
    let mut repairs = [0, 0];
    for seed in 0..20 {
        let writes = "writes = [{ bytes = 70000, reply = 50000 }, { after = 3, bytes = 1, reply = 1 }]";
        let (summary, trace) = (Case::new("static", 3000).set(format!("seed = {seed}")).line(3).transfer(0, 2, writes))
            .fault("kind = 'loss'; rate = 0.12")
            .fault("kind = 'delay'; rate = 0.2; max_delay = 0.2")
            .fault("kind = 'duplicate'; rate = 0.1")
            .traced("traffic");
        assert_eq!((bytes_read(&trace, 2), bytes_read(&trace, 0)), (70_001, 50_001), "seed {seed}");
        let ended = count(&summary, "tcp.segments_received") + total(&summary, "tcp_drops.");
        assert_eq!((ended, count(&summary, "tcp.resets")), (count(&summary, "tcp.segments_sent"), 0), "seed {seed}");
        assert!(trace.0.iter().all(|line| milliseconds(line) < 2_000_000), "seed {seed}: it never closes");
        repairs = [repairs[0] + count(&summary, "tcp.fast_retransmits"), repairs[1] + count(&summary, "tcp.timeouts")];
    }
    assert!(repairs[0] > 0 && repairs[1] > 0);
}

#[test]
fn a_short_transfer_opens_sends_and_closes() {
    let (summary, trace) = Case::new("none", 5).line(2).transfer(0, 1, "start = 1; bytes = 2000").traced("traffic");
    let sent: Vec<_> =
        trace.events("tcp_send").map(|l| (milliseconds(l), l["flags"].as_str().unwrap(), field(l, "bytes"))).collect();
    let expected =
        [(1000, "S", 0), (1010, "S.", 0), (1020, ".", 1460), (1020, "F.", 540), (1030, "F.", 0), (1040, ".", 0)];
    assert_eq!(sent, expected);
    assert_eq!(summary.histograms["tcp.transfer_time"].max, Some(0.03));
    // The MAC adds 36 bytes, IP 20, TCP 20, and a SYN 4.
    assert_eq!(count(&summary, "mac.bytes_sent"), 6 * 76 + 2 * 4 + 2000);
}

#[test]
fn a_bulk_transfer_sends_one_window_per_round_trip() {
    let case = Case::new("static", 61).line(6).set("traffic.tcp.receive_window = 14600\nwarm_up = 1");
    let goodput = metric(&case.transfer(0, 5, "").run(), "tcp.goodput_bps");
    assert!((goodput / (14_600.0 * 8.0 / 0.1) - 1.0).abs() < 0.005, "{goodput}");
}

#[test]
fn a_bulk_transfer_fills_one_radio_hop() {
    let case = Case::new("none", 30).grid(2, 1).set("radio.data_rate = '2 Mbit/s'\nradio.basic_rate = '1 Mbit/s'");
    let goodput = metric(&case.transfer(0, 1, "").run(), "tcp.goodput_bps");
    // Two segments and an acknowledgement, each with DIFS, SIFS and the MAC's ACK. Backoff and collisions come on top.
    let airtime = |bytes: f64| 50.0 + 192.0 + 4.0 * bytes + 10.0 + 304.0;
    let bound = 2.0 * 1460.0 * 8.0 / (2.0 * airtime(1536.0) + airtime(76.0)) * 1e6;
    assert!((0.9 * bound..bound).contains(&goodput), "{goodput} of {bound}");
}

#[test]
fn timed_writes_are_answered_and_stop_ends_a_transfer() {
    let writes = "writes = [{ after = 3, bytes = 5, reply = 7 }, { after = 1, reply = 1 }, { after = 9, bytes = 100 }]";
    let (_, trace) =
        Case::new("none", 20).line(2).transfer(0, 1, &format!("start = 1; stop = 8; {writes}")).traced("traffic");
    let read: Vec<_> = trace.events("tcp_deliver").map(|line| (milliseconds(line), field(line, "bytes"))).collect();
    assert_eq!(read, [(2010, 1), (2020, 1), (4010, 5), (4020, 7)]);
    let (_, bulk) = Case::new("none", 20).line(2).transfer(0, 1, "stop = 1").traced("traffic");
    assert_eq!(
        trace.events("tcp_complete").chain(bulk.events("tcp_complete")).map(milliseconds).collect::<Vec<_>>(),
        [8010, 1010]
    );
}

#[test]
fn a_crash_of_either_end_resets_the_other() {
    // A window's acknowledgements are on their way back at the time.
    for node in [0, 2] {
        let case = Case::new("static", 100).line(3).transfer(0, 2, "writes = [{ bytes = 90000000, reply = 1 }]");
        let case = case.fault(format!("kind = 'crash'; node = {node}; at = 1.025; restart_after = 0.001"));
        let (summary, trace) = case.traced("traffic");
        assert_eq!((count(&summary, "tcp.resets"), count(&summary, "tcp.transfers_completed")), (1, 0), "node {node}");
        assert!(trace.events("tcp_send").all(|line| milliseconds(line) < 5000), "node {node}");
    }
}

#[test]
fn bad_transfers_are_refused_by_key() {
    let case = || Case::new("none", 1).line(2);
    let bad = [
        (case().transfer(0, 0, ""), "traffic.transfers.0.destination: it is the source"),
        (case().transfer(2, 0, ""), "traffic.transfers.0.source: there is no node 2"),
        (case().transfer(0, 1, "bytes = 1; writes = []"), "only one of"),
        (case().transfer(0, 1, "writes = [{ byte = 1 }]"), "item 1: byte: unknown key; did you mean `bytes`?"),
        (case().transfer(0, 1, "writes = [{ bytes = 0 }]"), "at least 1"),
        (case().transfer(0, 1, "").set("traffic.tcp.receive_window = 1000"), "traffic.tcp.receive_window"),
    ];
    for (case, expected) in bad {
        assert!(case.refusal().contains(expected), "{}", case.refusal());
    }
}
