//! Input past a limit is refused, and the message names the key and the limit.

use crate::assert_refused;
use crate::saving::gzip;
use crate::support::Desk;

#[test]
fn keys_past_their_limits() {
    let flow = "[[traffic.flows]]\nsource = 'all'\ndestination = 'broadcast'\n";
    for (keys, flags, wanted) in [
        (String::new(), "--set nodes.count=2000001", ["nodes.count", "2000000"]),
        (String::new(), "--set duration=366d", ["duration", "at most"]),
        (String::new(), "--set terrain.width=1e9", ["terrain.width", "at most"]),
        (String::new(), "--regions 33x32", ["--regions", "1024"]),
        (String::new(), "--threads 1025", ["--threads", "1024"]),
        (format!("{flow}packets_per_s = 1000001"), "", ["packets_per_s", "1000000"]),
        (format!("{flow}bytes = 65508"), "", ["bytes", "65507"]),
        (flow.repeat(900), "--set nodes.count=20000", ["traffic.flows", "16777216"]),
        ("[[faults]]\nkind = 'crash'\nevery = '1 ms'".into(), "--set duration=1d", ["faults.0.every", "100000"]),
    ] {
        assert_refused(
            &Desk::with(&format!("duration = 1\nnodes.count = 2\n{keys}")),
            &format!("run s.toml {flags}"),
            &wanted,
        );
    }
}

#[test]
fn deep_nesting() {
    let deep = 200_000;
    for text in [
        format!("a = {}", "[".repeat(deep)),
        format!("a = {}", "{a=".repeat(deep)),
        format!("{}a = 1", "a.".repeat(deep)),
        format!("[{}a]", "a.".repeat(deep)),
        "{\"a\":".repeat(deep),
    ] {
        assert_refused(&Desk::with(&text), "check s.toml", &["s.toml", "recurs"]);
    }
    let desk = Desk::with(&format!("<fcd-export>{}", "<a>".repeat(deep)));
    assert_refused(&desk, "positions s.toml --at 0", &["s.toml:1", "limit of 16"]);
}

#[test]
fn large_files() {
    let desk = Desk::with("duration = 1\nnodes.count = 2");
    std::fs::File::create(desk.path("huge")).unwrap().set_len(257 << 20).unwrap();
    assert_refused(&desk, "run huge", &["huge", "256 MiB"]);
    assert_refused(&desk, "run s.toml --set traffic.flows=huge", &["traffic.flows", "256 MiB"]);

    // A gigabyte of blanks, as members of one gzip file.
    let blanks = gzip(&[b' '; 1 << 20]).repeat(1024);
    for (key, start) in [("mobility.file", "0 1 1"), ("mobility.file", "<fcd-export>"), ("traffic.flows", "source")] {
        desk.write("packed", [gzip(start.as_bytes()), blanks.clone()].concat());
        assert_refused(&desk, &format!("run s.toml --set {key}=packed"), &[key, "packed", "200 times"]);
    }
    for start in ["0 1 1", "<fcd-export>"] {
        desk.write("long", start.to_owned() + &" ".repeat(33 << 20));
        assert_refused(&desk, "positions long --at 0", &["long:1", "32 MiB"]);
    }
}

#[test]
fn other_tools_files_past_the_limits() {
    let desk = Desk::new();
    for (text, wanted) in [("$node_(2000000) set X_ 1", "2000000 nodes"), ("0 1e9 0", "100000000 m")] {
        desk.write("t", text);
        assert_refused(&desk, "positions t --at 0", &["t:1", wanted]);
    }
    let config = "SIMULATION-TIME 1M\nNUMBER-OF-NODES 4\nTERRAIN-DIMENSIONS (9, 9)\nPOWER-RANGE 5\nAPP-CONFIG-FILE a\n";
    for (text, application, wanted) in [
        (config.replace("S 4", "S 4000000000"), "", ["c:2", "NUMBER-OF-NODES", "2000000"]),
        (config.replace("1M", "400D"), "", ["c:1", "SIMULATION-TIME", "at most"]),
        (format!("{config}PARTITION-NUM-X 5000"), "", ["c:6", "PARTITION-NUM-X", "1024"]),
        (config.into(), "CBR 0 1 0 512 1NS 0S 0S", ["a:1", "packets_per_s", "1000000"]),
        (config.into(), "TELNET 0 1 300D 0S", ["a:1", "TELNET", "100000"]),
    ] {
        desk.write("c", text);
        desk.write("a", application);
        assert_refused(&desk, "run c", &wanted);
    }
}
