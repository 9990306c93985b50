//! A file as a stream of text: unpacked if it is gzip, and decoded as UTF-8 or as its byte-order mark says.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::rc::Rc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{LineError, limits};

const GZIP: [u8; 2] = [0x1f, 0x8b];
const CHUNK: usize = 64 << 10;

pub(crate) struct Text<'a> {
    /// Its beginning, to tell the format by.
    pub head: String,
    /// All of it, the head included.
    pub all: Box<dyn BufRead + 'a>,
    /// Why unpacking was given up, which a parser would take for a fault of its current line.
    pub(super) trouble: Rc<Cell<Option<String>>>,
}

/// Shows `watch` each run of bytes that is read, and fails when it does.
pub(super) struct Watched<R, F>(pub R, pub F);

impl<R: Read, F: FnMut(&[u8]) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(&buffer[..count]).map(|()| count)
    }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::other(format!("it is larger than the limit of {} MiB", limit >> 20))
}

pub(super) fn open(path: &Path, limit: u64) -> io::Result<File> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limit { Err(too_large(limit)) } else { Ok(file) }
}

pub(super) fn unreadable(error: io::Error) -> LineError {
    LineError::whole(format!("cannot read it: {error}"))
}

/// The first `count` bytes, and a reader of everything.
fn peek<'a>(mut source: impl Read + 'a, count: usize) -> io::Result<(Vec<u8>, impl Read + 'a)> {
    let mut head = Vec::new();
    source.by_ref().take(count as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(source)))
}

impl<'a> Text<'a> {
    /// `limit` applies to the unpacked bytes.
    pub fn new(bytes: impl Read + 'a, limit: u64) -> io::Result<Text<'a>> {
        let packed = Rc::new(Cell::new(0));
        let counter = Rc::clone(&packed);
        let (magic, bytes) = peek(bytes, GZIP.len())?;
        let bytes = Watched(bytes, move |run: &[u8]| {
            counter.set(counter.get() + run.len() as u64);
            Ok(())
        });
        let bytes: Box<dyn Read> = if magic == GZIP { Box::new(MultiGzDecoder::new(bytes)) } else { Box::new(bytes) };
        let (mut unpacked, trouble) = (0, Rc::new(Cell::new(None)));
        let note = Rc::clone(&trouble);
        let bytes = Watched(bytes, move |run: &[u8]| {
            unpacked += run.len() as u64;
            if unpacked > limits::FREELY_UNPACKED.max(packed.get() * limits::EXPANSION) {
                let problem = format!(
                    "it unpacks to more than the limit of {} times its size; unpack it first",
                    limits::EXPANSION
                );
                note.set(Some(problem.clone()));
                return Err(io::Error::other(problem));
            }
            if unpacked > limit { Err(too_large(limit)) } else { Ok(()) }
        });
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding_rs::UTF_8)).bom_override(true).strip_bom(true);
        let (head, all) = peek(decoder.build(bytes), CHUNK)?;
        if head.contains(&0) {
            return Err(io::Error::other("it is not text; save it as plain text in UTF-8, and a workbook as CSV"));
        }
        Ok(Text {
            head: String::from_utf8_lossy(&head).into(),
            all: Box::new(BufReader::with_capacity(CHUNK, all)),
            trouble,
        })
    }

    pub fn of_file(path: &Path, limit: u64) -> Result<Text<'a>, LineError> {
        open(path, limit).and_then(|file| Text::new(file, limit)).map_err(unreadable)
    }

    pub fn of_string(text: &'a str) -> Text<'a> {
        Text {
            head: text[..text.floor_char_boundary(CHUNK)].into(),
            all: Box::new(text.as_bytes()),
            trouble: Rc::default(),
        }
    }

    /// With every kind of line end as `\n`.
    pub fn whole(mut self) -> Result<String, LineError> {
        let mut text = String::new();
        self.all.read_to_string(&mut text).map_err(unreadable)?;
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
    }

    /// Shows `visit` each line's number, and its content without a `#` comment, unless that is blank.
    pub fn lines(mut self, mut visit: impl FnMut(usize, &str) -> Result<(), String>) -> Result<(), LineError> {
        let (mut buffer, mut number) = (Vec::new(), 0);
        while self.all.by_ref().take(limits::LINE_BYTES).read_until(b'\n', &mut buffer).map_err(unreadable)? > 0 {
            if buffer.len() as u64 == limits::LINE_BYTES {
                let problem = format!("the line is longer than the limit of {} MiB", limits::LINE_BYTES >> 20);
                return Err(LineError::at(number + 1, problem));
            }
            for line in String::from_utf8_lossy(&buffer).trim_end_matches(['\n', '\r']).split('\r') {
                number += 1;
                if let Some(content) = content(line) {
                    visit(number, content).map_err(|problem| LineError::at(number, problem))?;
                }
            }
            buffer.clear();
        }
        Ok(())
    }
}

/// Files that were joined have a byte-order mark inside, and DOS ended a file with Ctrl-Z.
fn content(line: &str) -> Option<&str> {
    let blank = |character: char| character.is_whitespace() || ['\u{feff}', '\u{1a}'].contains(&character);
    line.split('#').next().map(|content| content.trim_matches(blank)).filter(|content| !content.is_empty())
}

/// As [`Text::lines`], for text in memory.
pub(crate) fn contents(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    (1..).zip(lines).filter_map(|(number, line)| Some((number, content(line)?)))
}
