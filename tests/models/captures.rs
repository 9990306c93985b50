//! `--pcap`. That the bytes are those of the standards is checked with tshark, in `.ci/checks/tshark`.

use std::fs;

use terrane::Registry;

use crate::support::Desk;

const MOVING: &str = "duration = 20
    nodes.count = 12
    terrain = { width = 700, height = 700 }
    mobility = { model = 'random-waypoint', min_speed = 20, max_speed = 60 }
    trace.layers = ['mac']
    traffic.flows = [{ source = 0, destination = 1, packets_per_s = 5, bytes = 3001 }]
    traffic.transfers = [{ source = 2, destination = 3, bytes = 50000 }]";
const RADIOTAP_BYTES: usize = 15;

/// Each record's time in nanoseconds, and its bytes.
fn records(desk: &Desk, node: u32) -> Vec<(u64, Vec<u8>)> {
    let file = fs::read(desk.path(&format!("o/node-{node}.pcap"))).unwrap();
    let word = |at: usize| u64::from(u32::from_le_bytes(file[at..at + 4].try_into().unwrap()));
    let (mut records, mut at) = (Vec::new(), 24);
    while at < file.len() {
        let end = at + 16 + word(at + 8) as usize;
        assert_eq!(word(at + 8), word(at + 12));
        records.push((word(at) * 1_000_000_000 + word(at + 4), file[at + 16..end].to_vec()));
        at = end;
    }
    assert!(records.is_sorted_by_key(|record| record.0));
    records
}

/// Whether radiotap gives a transmit power.
fn is_sent(record: &[u8]) -> bool {
    record[5] & 4 != 0
}

#[test]
fn a_capture_changes_no_result_and_is_the_same_on_any_threads() {
    let desk = Desk::with(MOVING);
    for mac in Registry::standard().macs() {
        let run = |flags: &str| {
            let keys = format!("--set routing.protocol=dsr --set mac.protocol={mac}");
            let summary =
                desk.terrane(&format!("run s.toml --json --trace --out o --force {keys} {flags}")).summary().0;
            (summary, desk.read("o/trace.jsonl"))
        };
        let plain = run("");
        assert!(!desk.path("o/node-0.pcap").exists(), "another run's capture was left");
        assert!(run("--pcap 3,0,3") == plain);
        let first = [0, 3].map(|node| records(&desk, node));
        assert!(first.iter().all(|records| records.len() > 20) && !desk.path("o/node-1.pcap").exists());
        assert!(run("--pcap 0,3 --threads 3 --regions 3x2 --epoch 37ms") == plain);
        assert!([0, 3].map(|node| records(&desk, node)) == first, "{mac}");
    }
}

#[test]
fn the_frames_sent_have_the_simulated_count_and_sizes_and_are_heard_as_they_were_sent() {
    let desk = Desk::with(MOVING);
    for router in Registry::standard().routers() {
        let keys = format!("--set routing.protocol={router} --set mac.rts_cts=true");
        let reply =
            desk.terrane(&format!("run s.toml --json --trace --out o --force {keys} --pcap 0,1,2,3,4,5,6,7,8,9,10,11"));
        let metrics = &reply.summary().0["metrics"];
        let (sent, heard): (Vec<_>, Vec<_>) =
            (0..12).flat_map(|node| records(&desk, node)).partition(|(_, bytes)| is_sent(bytes));
        let mut sent: Vec<_> = sent.iter().map(|(time, bytes)| (time, &bytes[RADIOTAP_BYTES..])).collect();
        assert_eq!(metrics["mac.frames_sent"], sent.len());
        assert_eq!(metrics["mac.bytes_sent"], sent.iter().map(|(_, frame)| frame.len()).sum::<usize>());
        sent.sort_unstable();
        let is_for = |node: u32, bytes: &[u8]| [0xff, node as u8 + 1].contains(&bytes[RADIOTAP_BYTES + 9]);
        let received = |node| records(&desk, node).iter().filter(|(_, b)| !is_sent(b) && is_for(node, b)).count();
        let traced = desk.read("o/trace.jsonl").matches("frame_receive").count();
        assert_eq!((0..12).map(received).sum::<usize>(), traced, "{router}");
        assert!(heard.iter().all(|(time, bytes)| sent.binary_search(&(time, &bytes[RADIOTAP_BYTES..])).is_ok()));
    }
}

#[test]
fn a_bystander_hears_the_exchange_at_its_power_and_nothing_that_is_garbled() {
    let desk = Desk::with(
        "duration = 1
         nodes.positions = [[0, 0], [100, 0], [200, 0]]
         radio.node_powers = [{ nodes = [0, 2], tx_power = '20 dBm' }]
         traffic.flows = [
             { source = 0, destination = 2, packets = 1, bytes = 1000 },
             { source = 0, destination = 'broadcast', packets = 1, start = 0.5 },
             { source = 2, destination = 'broadcast', packets = 1, start = 0.5 },
         ]",
    );
    assert_eq!(desk.terrane("run s.toml --out o --pcap 0,1").status, 0);
    let outline = |(time, bytes): (u64, Vec<u8>)| (time / 1000, bytes.len() - RADIOTAP_BYTES, bytes[14] as i8);
    let outlines = |node| records(&desk, node).into_iter().map(outline).collect::<Vec<_>>();
    // Free space takes 80 dB over 100 m at 2.4 GHz.
    assert_eq!(outlines(1), [(50, 1064, -60), (4508, 14, -60)]);
    assert_eq!(outlines(0), [(50, 1064, 20), (4508, 14, -66), (500_050, 576, 20)]);
}

#[test]
fn a_node_that_does_not_exist_is_refused_before_anything_is_written() {
    let desk = Desk::with("duration = 1\nnodes.count = 3");
    for (flags, expected) in
        [("--out o --pcap 1,3", "no node 3"), ("--pcap 1", "--out"), ("--out o --pcap x", "--pcap")]
    {
        let reply = desk.terrane(&format!("run s.toml {flags}"));
        assert!(reply.status == 2 && reply.err.contains(expected), "{reply:?}");
    }
    assert_eq!(desk.files(""), ["s.toml"]);
}
