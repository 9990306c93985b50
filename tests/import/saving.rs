//! The ways in which one text reaches a disk.

use std::io::Write;

use flate2::write::GzEncoder;
use terrane::Random;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn pick<T: Copy>(random: &mut Random, items: &[T]) -> T {
    items[random.below(items.len() as u64) as usize]
}

pub fn shuffle<T>(random: &mut Random, items: &mut [T]) {
    (1..items.len()).for_each(|place| items.swap(place, random.below(place as u64 + 1) as usize));
}

/// With any line ends, blank lines, encoding and packing.
pub fn save(random: &mut Random, lines: &[String]) -> Vec<u8> {
    let end = pick(random, &["\n", "\r\n", "\r"]);
    let spaced = lines.iter().map(|line| format!("{}{line}", if random.chance(0.1) { end } else { "" }));
    let text = spaced.collect::<Vec<_>>().join(end) + pick(random, &["", end]);
    let marked = format!("\u{feff}{text}");
    let bytes = match random.below(5) {
        0 => marked.into_bytes(),
        1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    };
    if random.chance(0.3) { gzip(&bytes) } else { bytes }
}
