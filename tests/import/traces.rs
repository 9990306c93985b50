//! What is particular to SUMO's and BonnMotion's files, and windows of time.

use crate::support::Desk;
use crate::{assert_refused, positions};

/// Each step lists the id, x and y of its vehicles, a second after the last.
fn fcd(steps: &[&[(&str, f64, f64)]], more: &str) -> String {
    let vehicle = |(id, x, y): &(&str, f64, f64)| format!("<vehicle id=\"{id}\" x=\"{x}\" y=\"{y}\" {more}/>\n");
    let step = |(time, step): (usize, &&[_])| {
        format!("<timestep time=\"{time}\">\n{}</timestep>\n", step.iter().map(vehicle).collect::<String>())
    };
    format!("<fcd-export>\n{}</fcd-export>\n", steps.iter().enumerate().map(step).collect::<String>())
}

/// The bus stays for 5 s. The car comes at 1 s, vanishes after 2 s and is back, further on, from 4 s to 5 s.
fn street(keys: &str) -> Desk {
    let (bus, car) = (("=bus", 200.0, 0.0), |x| ("7", x, 0.0));
    let desk = Desk::with(&format!("duration = 5\nmobility.file = 't'\n{keys}"));
    desk.write(
        "t",
        fcd(&[&[bus], &[car(10.0), bus], &[car(30.0), bus], &[bus], &[car(90.0), bus], &[car(100.0), bus]], ""),
    );
    desk
}

#[test]
fn a_vehicle_exists_only_while_it_is_sampled_and_keeps_its_id() {
    let desk = street("[[traffic.flows]]\nsource = 'all'\ndestination = 'broadcast'\npackets_per_s = 10");
    let car: Vec<_> = positions(&desk, "t --at 0,1.5,2,3,4.5,6").into_iter().filter(|row| row[0] == 1.0).collect();
    assert_eq!(car, [[1.0, 1.5, 20.0, 0.0], [1.0, 2.0, 30.0, 0.0], [1.0, 4.5, 95.0, 0.0]]);

    let (summary, trace) = desk.traced();
    assert_eq!([summary.metric("traffic.sent"), summary.metric("traffic.received")], [Some(70.0), Some(40.0)]);
    assert_eq!(summary.metric("radio.frames_missed"), Some(0.0));
    let events = trace.iter().filter(|event| event["node_name"] == "7");
    let events: Vec<_> =
        events.map(|e| (e["event"].as_str().unwrap(), e["t_ns"].as_u64().unwrap() / 1_000_000_000)).collect();
    assert!(events.ends_with(&[("appear", 1), ("leave", 2), ("appear", 4)]), "{events:?}");
    let names: Vec<_> =
        desk.read("traced/nodes.csv").lines().map(|row| row.rsplit(',').next().unwrap().to_owned()).collect();
    assert_eq!(names, ["name", "'=bus", "7"]);
    assert!(desk.terrane("positions t --at 2 --names").out.ends_with("1,2,30.000000,0.000000,\"7\"\n"));
}

#[test]
fn an_absent_vehicle_counts_in_no_measure_of_the_network() {
    for epoch in ["1", "0.37", "9"] {
        let reply = street("metrics.mobility_factor = true").terrane(&format!("run s.toml --json --epoch {epoch}"));
        let metrics = &reply.summary().0["metrics"];
        // The link comes, goes and comes; the two close in at 20 m/s for 1 s and at 10 m/s for 1 s.
        for (name, value) in
            [("mobility.link_changes_per_s", 0.6), ("mobility.factor", 15.0), ("network.mean_components", 1.0)]
        {
            assert!((metrics[name].as_f64().unwrap() - value).abs() < 1e-6, "{name} is {}", metrics[name]);
        }
    }
}

#[test]
fn vehicles_leave_at_the_end_of_the_trace_unless_movement_stops() {
    let desk = street("");
    assert!(desk.terrane("run s.toml --set duration=9").err.contains("every node has left by 5 s"));
    assert!(positions(&desk, "s.toml --at 8").is_empty());
    assert_eq!(positions(&desk, "s.toml --at 8 --set mobility.stop_at=3"), [[0.0, 8.0, 200.0, 0.0]]);
}

#[test]
fn a_window_starts_at_time_0_and_holds_only_its_own_vehicles() {
    let (desk, window) = (Desk::new(), "--at 0,0.5,9 --set mobility.from=2.5 --set mobility.until=3.25");
    let (early, late, car) = (("early", 500.0, 0.0), ("late", 600.0, 0.0), |x| ("car", x, 0.0));
    desk.write(
        "t",
        fcd(&[&[early], &[early, car(10.0)], &[early, car(20.0)], &[car(30.0)], &[car(70.0), late], &[late]], ""),
    );
    desk.write("b", "1 10 0 3 30 0 4 70 0");
    for file in ["t", "b"] {
        let rows = positions(&desk, &format!("{file} {window}"));
        assert_eq!(rows, [[0.0, 0.0, 25.0, 0.0], [0.0, 0.5, 30.0, 0.0], [0.0, 9.0, 40.0, 0.0]], "{file}");
    }
    assert_refused(&desk, "positions t --at 0 --set mobility.from=7", &["no vehicle from mobility.from"]);
    assert_refused(&desk, "positions t --at 0 --set mobility.until=0", &["mobility.until"]);
}

#[test]
fn degrees_are_projected_and_never_guessed() {
    let desk = Desk::new();
    let drive = |west: f64, east: f64, more| fcd(&[&[("a", west, 59.9995)], &[("a", east, 60.0005)]], more);
    let assert_projected = |flags: &str| {
        // A thousandth of a degree of latitude is 111.195 m, and one of longitude at 60 degrees half of that.
        let [_, _, x, y] = positions(&desk, &format!("t --at 1 {flags}"))[0];
        assert!((x - 111.195).abs() < 0.01 && (y - 111.195).abs() < 0.01, "{x}, {y}");
    };
    for text in [
        drive(10.0, 10.002, "speed=\"157\""),
        drive(179.999, -179.999, "speed=\"157\""),
        format!("<!-- <fcd-output.geo value=\"true\"/> -->{}", drive(10.0, 10.002, "")),
    ] {
        desk.write("t", text);
        assert_projected("");
    }
    desk.write("t", drive(10.0, 10.002, ""));
    assert_refused(&desk, "positions t --at 1", &["mobility.coordinates"]);
    assert_projected("--set mobility.coordinates=degrees");
    desk.write("t", drive(10.0, 20.0, "speed=\"10\""));
    assert_eq!(positions(&desk, "t --at 1")[0][2], 20.0);
}

#[test]
fn a_broken_trace_is_refused_by_line() {
    let (desk, whole) = (Desk::new(), fcd(&[&[("a", 500.0, 0.0)], &[("a", 510.0, 0.0)]], ""));
    for (text, wanted) in [
        (whole.replace("</fcd-export>", ""), ["t:9", "ends before"]),
        (whole.replace("510", "5,1"), ["t:6", "decimal point"]),
        (whole.replace("time=\"1\"", "time=\"0\""), ["t:5", "does not come after"]),
        (whole.replace("fcd-export", "routes"), ["t:1", "--fcd-output"]),
        (fcd(&[&[]], ""), ["t", "no vehicle"]),
        ("0 1 1 5 2 2\n0 1 1 5 2".into(), ["t:2", "whole groups"]),
        ("0 1 1 5 2 2 4 3 3".into(), ["t:1", "earlier"]),
    ] {
        desk.write("t", text);
        assert_refused(&desk, "positions t --at 0", &wanted);
    }
}

#[test]
fn bonnmotions_disaster_area_switches_radios() {
    let desk = Desk::with("duration = 9\nmobility.file = 'd.movements'");
    desk.write("d.movements", "0 0 0 0 2 10 0 2 5 20 0 1");
    desk.write("d.params", "model=DisasterArea\nnn=1");
    let events: Vec<_> = desk.traced().1.iter().map(|event| format!("{} {}", event["event"], event["t_ns"])).collect();
    assert_eq!(events, ["\"radio_off\" 2000000000", "\"radio_on\" 5000000000"]);
}

#[test]
fn movement_written_for_ns2_keeps_jumps_and_can_be_shifted_off_the_edge() {
    let desk = Desk::with(
        "duration = 9\n[mobility]\nmodel = 'waypoints'\npaths = [[[0, 9, 9], [2, -3, 9], [2, 500, 9], [4, 600, 9]]]",
    );
    assert!(desk.terrane("positions s.toml --ns2").err.contains("--shift 4"));
    let reply = desk.terrane("positions s.toml --ns2 --shift 4");
    assert_eq!(reply.err, "");
    desk.write("t", reply.out);
    let xs: Vec<_> = positions(&desk, "t --at 1,3,8").iter().map(|row| (row[2] * 1e3).round() / 1e3).collect();
    assert_eq!(xs, [7.0, 554.0, 604.0]);
}
