//! Random movement and traffic, written in each format and saved in any way, read back as what they were.

use serde_json::{Value, json};
use terrane::{Execution, Random, Scenario};

use crate::positions;
use crate::saving::{pick, save, shuffle};
use crate::support::Desk;

const CASES: u32 = 25;
const STEPS: usize = 8;

/// Each node's point at 0 s, 2 s, 4 s and so on.
type Walks = Vec<Vec<[f64; 2]>>;

fn walks(random: &mut Random) -> Walks {
    let nodes = 1 + random.below(5);
    let mut walk = || {
        let mut points: Vec<[f64; 2]> = Vec::new();
        for _ in 0..STEPS {
            let elsewhere = [(); 2].map(|()| (random.uniform(-900.0, 3000.0) * 100.0).round() / 100.0);
            points.push(points.last().copied().filter(|_| random.chance(0.4)).unwrap_or(elsewhere));
        }
        points
    };
    (0..nodes).map(|_| walk()).collect()
}

/// `write` saves the walks and names the file to read.
fn assert_read_back(purpose: u32, write: impl Fn(&Desk, &mut Random, &Walks) -> &'static str) {
    for case in 0..CASES {
        let (desk, random) = (Desk::new(), &mut Random::new(1, case, purpose));
        let walks = walks(random);
        let file = write(&desk, random, &walks);
        desk.write("again.ns2", desk.terrane(&format!("positions {file} --ns2")).out);
        let times = [random.below(50), 50 + random.below(90)].map(|tenths| tenths as f64 / 10.0);
        for file in [file, "again.ns2"] {
            let rows = positions(&desk, &format!("{file} --at {},{}", times[0], times[1]));
            assert_eq!(rows.len(), 2 * walks.len(), "case {case}");
            for [node, time, x, y] in rows {
                let (leg, share) = (&walks[node as usize][time as usize / 2..], time / 2.0 % 1.0);
                let wanted = [0, 1].map(|axis| leg[0][axis] + (leg[1][axis] - leg[0][axis]) * share);
                let error = (x - wanted[0]).abs() + (y - wanted[1]).abs();
                assert!(error < 1e-4, "case {case}, {file}: node {node} is {error} m off at {time} s");
            }
        }
    }
}

#[test]
fn ns2_movement_is_read_in_any_order() {
    assert_read_back(0, |desk, random, walks| {
        let mut lines = vec!["$god_ set-dist 0 1 16777215".to_owned()];
        for (node, walk) in walks.iter().enumerate() {
            lines.extend([
                format!("$node_({node}) set X_ {:e}", walk[0][0]),
                format!("\t$node({node})  set Y_ {} ;# y", walk[0][1]),
            ]);
            for (step, leg) in walk.windows(2).enumerate() {
                let ([x, y], [dx, dy]) = (leg[1], [0, 1].map(|axis| leg[1][axis] - leg[0][axis]));
                let speed = (dx * dx + dy * dy).sqrt() / 2.0;
                lines.push(format!("$ns_ at {} \"$node_({node}) setdest {x} {y} {speed}\"", 2 * step));
            }
        }
        shuffle(random, &mut lines);
        desk.write("t", save(random, &lines));
        "t"
    });
}

#[test]
fn bonnmotion_is_read_in_two_and_three_dimensions() {
    assert_read_back(1, |desk, random, walks| {
        let z = pick(random, &["", " 1.5E0"]);
        let group = |(step, [x, y]): (usize, &[f64; 2])| format!("{}.0 {x} {y:E}{z} ", 2 * step);
        let lines: Vec<String> = walks.iter().map(|walk| walk.iter().enumerate().map(group).collect()).collect();
        desk.write("t.movements.gz", save(random, &lines));
        if random.chance(0.5) {
            desk.write("t.params", save(random, &["dim=3".into(), format!("J={}D", if z.is_empty() { 2 } else { 3 })]));
        }
        "t.movements.gz"
    });
}

#[test]
fn fcd_is_read_with_attributes_in_any_order() {
    assert_read_back(2, |desk, random, walks| {
        let mut lines = vec!["<!-- <input><a/></input> -->".to_owned(), "<fcd-export>".into()];
        for step in 0..STEPS {
            lines.push(format!("<timestep time=\"{}.00\">", 2 * step));
            for (node, walk) in walks.iter().enumerate() {
                let [x, y] = walk[step];
                let mut attributes =
                    [format!("id=\"{}\"", 9 - node), format!("x='{x}'"), format!("y=\"{y}\""), "lane=\"a#0\"".into()];
                shuffle(random, &mut attributes);
                lines.push(format!("<vehicle {}{}", attributes.join(" "), pick(random, &["/>", "></vehicle>"])));
            }
            lines.push("</timestep>".into());
        }
        lines.push("</fcd-export>".into());
        desk.write("t", save(random, &lines));
        "t"
    });
}

const CONFIG: &str = "SIMULATION-TIME 15S\nTERRAIN-DIMENSIONS (3000, 3000)\nPROPAGATION-PATHLOSS TWO-RAY\n";

#[test]
fn glomosim_nodes_and_mobility_are_read() {
    assert_read_back(3, |desk, random, walks| {
        let mut point =
            |[x, y]: [f64; 2]| format!("({x}{}{y}{})", pick(random, &[", ", " "]), pick(random, &["", ", 0.0"]));
        let mut nodes: Vec<_> =
            walks.iter().enumerate().map(|(node, walk)| format!("{node} 0 {}", point(walk[0]))).collect();
        let steps = (1..STEPS).flat_map(|step| (0..walks.len()).map(move |node| (step, node)));
        let moves: Vec<_> =
            steps.map(|(step, node)| format!("{node} {}MS {}", 2000 * step, point(walks[node][step]))).collect();
        let config = format!(
            "{CONFIG}NUMBER-OF-NODES {}\nNODE-PLACEMENT FILE\nNODE-PLACEMENT-FILE .\\NODES.INPUT\nMOBILITY TRACE\n\
             MOBILITY-TRACE-FILE ./mobility.in\nROUTING-PROTOCOL AODV",
            walks.len()
        );
        let mut config: Vec<_> = config.lines().map(String::from).collect();
        shuffle(random, &mut nodes);
        shuffle(random, &mut config);
        for (name, lines) in [("nodes.input", nodes), ("mobility.in", moves), ("config.in", config)] {
            desk.write(name, save(random, &lines));
        }
        "config.in"
    });
}

struct Flow {
    ends: [u64; 2],
    start: f64,
    stop: f64,
    interval: f64,
    bytes: u64,
}

/// `write` saves the flows as `f`, and they must run as they do when they are listed in `base`.
fn assert_same_traffic(purpose: u32, glomosim: bool, write: impl Fn(&mut Random, &[Flow]) -> Vec<String>) {
    for case in 0..CASES {
        let (desk, random) = (Desk::new(), &mut Random::new(2, case, purpose));
        let count = 1 + random.below(4);
        let flow = |_| {
            let (source, start) = (random.below(4), random.below(16) as f64 / 4.0);
            let (ends, stop) =
                ([source, (source + 1 + random.below(3)) % 4], start + 0.5 * (1 + random.below(4)) as f64);
            Flow { ends, start, stop, interval: pick(random, &[0.125, 0.25, 0.4, 2.0]), bytes: 20 + random.below(900) }
        };
        let flows: Vec<_> = (0..count).map(flow).collect();
        let lines = write(random, &flows);
        desk.write("f", save(random, &lines));
        let config =
            format!("{}NUMBER-OF-NODES 4\nROUTING-PROTOCOL AODV\nAPP-CONFIG-FILE f", CONFIG.replace("3000", "200"));
        desk.write("s", if glomosim { &config } else { "duration = 6\nnodes.count = 4\ntraffic.flows = 'f'" });
        let run = |scenario: Scenario| terrane::run(&scenario, &Execution::sequential()).unwrap();
        let read = run(Scenario::load(desk.path("s")).unwrap_or_else(|error| panic!("case {case}: {error}")));

        let mut keys = read.scenario.clone();
        let listed = flows.iter().map(|&Flow { ends: [source, destination], start, stop, interval, bytes }| {
            json!({ "source": source, "destination": destination, "start": start, "stop": stop, "packets_per_s": 1.0 / interval, "bytes": bytes })
        });
        keys["traffic"]["flows"] = listed.collect::<Value>();
        assert_eq!(read.fingerprint, run(Scenario::from_toml(&keys.to_string()).unwrap()).fingerprint, "case {case}");
        let packets: f64 = flows.iter().map(|flow| ((flow.stop - flow.start) / flow.interval - 1e-9).ceil()).sum();
        assert_eq!(read.metric("traffic.sent"), Some(packets), "case {case}");
    }
}

#[test]
fn a_flows_table_is_read_as_spreadsheets_save_it() {
    assert_same_traffic(0, false, |random, flows| {
        let (mut order, delimiter) = ([0, 1, 2, 3, 4, 5, 6], pick(random, &[",", ";", "\t"]));
        shuffle(random, &mut order);
        let row = |cells: [String; 7]| order.map(|column| cells[column].clone()).join(delimiter);
        let number = |value: f64| value.to_string().replace('.', if delimiter == ";" { "," } else { "." });
        let header = ["Source", "DESTINATION", "start_s", "Stop (s)", "packets per s", "bytes", "remark"];
        let mut lines = vec![pick(random, &["", "My flows", "sep=;"]).to_owned(), row(header.map(String::from))];
        for &Flow { ends: [from, to], start, stop, interval, bytes } in flows {
            let cells = [from as f64, to as f64, start, stop, 1.0 / interval, bytes as f64].map(number);
            lines.push(row(std::array::from_fn(|column| cells.get(column).cloned().unwrap_or("\"a, b\"".into()))));
        }
        lines
    });
}

#[test]
fn cbrgen_traffic_is_read_by_interval_or_rate() {
    assert_same_traffic(1, false, |random, flows| {
        let write = |(k, &Flow { ends: [from, to], start, stop, interval, bytes }): (usize, &Flow)| {
            let paces = [format!("interval_ {interval}"), format!("rate_ {}B", bytes as f64 / interval)];
            format!(
                "# 7 connecting to 8\nset udp_({k}) [new Agent/UDP]\n$ns_ attach-agent $node_({from}) $udp_({k})\n\
                 set null_({k}) [new Agent/Null]\n$ns_ attach-agent $node_({to}) $null_({k})\n\
                 set cbr_({k}) [new Application/Traffic/CBR]\n$cbr_({k}) set packetSize_ {bytes}\n$cbr_({k}) set {}\n\
                 $cbr_({k}) attach-agent $udp_({k})\n$ns_ connect $udp_({k}) $null_({k})\n\
                 $ns_ at {stop} \"$cbr_({k}) stop\"\n$ns_ at {start} \"$cbr_({k}) start\"\n",
                paces[random.below(2) as usize]
            )
        };
        flows.iter().enumerate().map(write).collect::<String>().lines().map(String::from).collect()
    });
}

#[test]
fn app_conf_is_read_with_times_in_any_unit() {
    assert_same_traffic(2, true, |random, flows| {
        let mut time = |seconds: f64| {
            let (unit, scale) =
                pick(random, &[("", 1.0), ("S", 1.0), ("s", 1.0), ("MS", 1e3), ("NS", 1e9), ("M", 1.0 / 60.0)]);
            format!("{}{unit}", seconds * scale)
        };
        let line = |&Flow { ends: [from, to], start, stop, interval, bytes }| {
            format!("CBR {from}\t{to} 0 {bytes} {} {} {} # note", time(interval), time(start), time(stop))
        };
        flows.iter().map(line).collect()
    });
}

#[test]
fn qualifiers_and_static_routes_decide_who_is_reached() {
    for case in 0..CASES {
        let (desk, random) = (Desk::new(), &mut Random::new(3, case, 0));
        let (first, mut order) = (random.below(5), [0, 1, 2, 3, 4, 5]);
        let apart = first..=first + random.below(6 - first);
        shuffle(random, &mut order);
        let path = &order[..2 + random.below(3) as usize];
        let last = path[path.len() - 1];
        let routes: Vec<_> =
            path.windows(2).map(|hop| format!("{} {last}\t{}{}", hop[0], hop[1], pick(random, &["", " 0"]))).collect();
        let config = format!(
            "{}NUMBER-OF-NODES 6\nROUTING-PROTOCOL STATIC\nSTATIC-ROUTE-FILE r\nAPP-CONFIG-FILE a\nRADIO-FREQUENCY 1e9\n\
             RADIO-FREQUENCY[0] 2.4e9\nNODE-ADDRESS[{first}:{}] RADIO-FREQUENCY 2.41e9",
            CONFIG.replace("3000", "100"),
            apart.end()
        );
        let mut config: Vec<_> = config.lines().map(String::from).collect();
        shuffle(random, &mut config);
        desk.write("config.in", save(random, &config));
        desk.write("r", save(random, &routes));
        desk.write("a", format!("CBR {} {last} 1 512 1S 1S 0S", path[0]));
        let summary = terrane::run(&Scenario::load(desk.path("config.in")).unwrap(), &Execution::sequential()).unwrap();
        let together = path.iter().all(|node| apart.contains(node) == apart.contains(&last));
        let hops = if together { routes.len() as f64 } else { 0.0 };
        assert_eq!(summary.metric("traffic.hops"), Some(hops), "case {case}");
    }
}
