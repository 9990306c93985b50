//! The timing of each standard, in whole runs.

use crate::assert_near;
use crate::support::{Desk, metric, simulate};

fn pair(standard: &str, [data, basic]: [f64; 2], keys: &str) -> String {
    format!(
        "nodes.positions = [[0, 0], [50, 0]]
         radio = {{ standard = '802.11{standard}', data_rate = {data}e6, basic_rate = {basic}e6 }}
         {keys}"
    )
}

#[test]
fn an_exchange_has_each_standards_spaces_and_airtimes() {
    // DIFS, SIFS, and the airtimes of an RTS, of a CTS or an ACK, and of 1536 bytes.
    let cases = [
        ("b", [11.0, 1.0], [50, 10, 352, 304, 1310]),
        ("a", [54.0, 6.0], [34, 16, 52, 44, 248]),
        ("g", [54.0, 6.0], [28, 10, 58, 50, 254]),
        ("p", [27.0, 3.0], [58, 32, 104, 88, 496]),
    ];
    for (standard, rates, [difs, sifs, rts, answer, data]) in cases {
        let keys = "duration = 1\nmac.rts_cts = true\ntrace.layers = ['mac']
                    traffic.flows = [{ source = 0, destination = 1, packets = 1, bytes = 1472 }]";
        let (_, trace) = Desk::with(&pair(standard, rates, keys)).traced();
        let received = trace.iter().filter(|event| event["event"] == "frame_receive");
        let ends: Vec<u64> = [0].into_iter().chain(received.map(|event| event["t_ns"].as_u64().unwrap())).collect();
        let gaps: Vec<u64> = ends.windows(2).map(|pair| pair[1] - pair[0]).collect();
        assert_eq!(gaps, [difs + rts, sifs + answer, sifs + data, sifs + answer].map(|us| us * 1000), "{standard}");
    }
}

#[test]
fn a_saturated_sender_takes_difs_half_a_window_data_sifs_and_an_ack_for_each_frame() {
    let cases = [
        ("b", [2.0, 1.0], 512, false, 3170.0),
        ("b", [2.0, 1.0], 512, true, 3846.0),
        ("a", [54.0, 24.0], 1472, false, 393.5),
        ("g", [54.0, 24.0], 1472, false, 28.0 + 67.5 + 254.0 + 10.0 + 34.0),
        ("p", [6.0, 3.0], 1472, false, 58.0 + 97.5 + 2096.0 + 32.0 + 88.0),
    ];
    for (standard, rates, bytes, rts_cts, micros) in cases {
        let keys = format!(
            "duration = 20\nmac.rts_cts = {rts_cts}
             traffic.flows = [{{ source = 0, destination = 1, packets_per_s = 3000, bytes = {bytes} }}]"
        );
        let goodput = metric(&simulate(&pair(standard, rates, &keys)), "traffic.goodput_bps");
        println!("802.11{standard}: {goodput}");
        assert_near(goodput / (f64::from(bytes) * 8e6 / micros), 1.0, 0.003);
    }
}
