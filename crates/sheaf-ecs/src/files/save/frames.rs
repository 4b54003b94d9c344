//! The outer layer of a save: its signature, and frames that each end with a checksum.

use std::io::{self, BufWriter, ErrorKind, Read, Write};

use crc32fast::Hasher;

use crate::base::error::{Error, Format, Result};
use crate::base::schema::Schema;
use crate::base::schema::codec::{Decoder, Encoder, Outcome, encode_schema};
use crate::storage::canonical::{Frame, Sink};

/// How a save begins. The first and last bytes show a transfer that dropped the high bit or changed
/// line endings.
const SIGNATURE: [u8; 8] = *b"\x89SHEAF\r\n";
const FORMAT: u32 = 2;

pub(crate) struct FrameWriter<'a> {
    output: BufWriter<&'a mut dyn Write>,
    /// The checksum of all bytes so far except the checksums, so that frames cannot be dropped or
    /// swapped unnoticed.
    crc: Hasher,
}

impl<'a> FrameWriter<'a> {
    pub(crate) fn begin(output: &'a mut dyn Write) -> Result<Self> {
        let mut writer = Self { output: BufWriter::new(output), crc: Hasher::new() };
        writer.write(&SIGNATURE)?;
        writer.write(&FORMAT.to_le_bytes())?;
        Ok(writer)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.crc.update(bytes);
        self.output.write_all(bytes).map_err(cannot_write)
    }
}

impl Sink for FrameWriter<'_> {
    fn frame(&mut self, kind: Frame, payload: &[u8]) -> Result<()> {
        let Ok(length) = u32::try_from(payload.len()) else {
            return Err(Error::UnfitSave { problem: "a frame would take 4 GiB or more".into() });
        };
        let [a, b, c, d] = length.to_le_bytes();
        self.write(&[kind as u8, a, b, c, d])?;
        self.write(payload)?;
        self.output.write_all(&self.crc.clone().finalize().to_le_bytes()).map_err(cannot_write)?;
        if kind == Frame::End { self.output.flush().map_err(cannot_write) } else { Ok(()) }
    }

    fn describe(&mut self, schema: &Schema, out: &mut Encoder) -> Outcome {
        encode_schema(schema, out)
    }
}

fn cannot_write(source: io::Error) -> Error {
    Error::Io { action: "write the save".into(), source }
}

/// Lends a frame only once its checksum has held, so damage never reaches a decoder or a migration.
pub(super) struct FrameReader<'a> {
    input: &'a mut dyn Read,
    crc: Hasher,
    /// The latest frame and its checksum, and room after them.
    buffer: Vec<u8>,
    /// How many bytes were read.
    offset: u64,
}

impl<'a> FrameReader<'a> {
    pub(super) fn begin(input: &'a mut dyn Read) -> Result<Self> {
        let mut reader = Self { input, crc: Hasher::new(), buffer: Vec::new(), offset: 0 };
        match reader.fill(SIGNATURE.len()) {
            Ok(()) if reader.buffer.starts_with(&SIGNATURE) => reader.crc.update(&SIGNATURE),
            Err(error @ Error::Io { .. }) => return Err(error),
            _ => return Err(Format::Save.expected()),
        }
        match u32::from_le_bytes(reader.checked()?) {
            1..=FORMAT => Ok(reader),
            0 => Err(Format::Save.expected()),
            found => Err(Format::Save.newer(found, FORMAT)),
        }
    }

    /// The next frame.
    pub(super) fn next(&mut self) -> Result<(Frame, Decoder<'_>)> {
        let start = self.offset;
        let [kind, length @ ..] = self.checked::<5>()?;
        let length = u32::from_le_bytes(length) as usize;
        self.fill(length.saturating_add(4))?;
        let (payload, crc) = self.buffer[..length + 4].split_at(length);
        self.crc.update(payload);
        if self.crc.clone().finalize().to_le_bytes() != crc {
            return Err(Error::damaged(format_args!(
                "the frame at byte {start} fails its checksum"
            )));
        }
        let unknown =
            || Error::damaged(format_args!("the frame at byte {start} is of no known kind"));
        Ok((Frame::numbered(kind).ok_or_else(unknown)?, Decoder::new(payload)))
    }

    /// The next frame, which must be of this kind.
    pub(super) fn expect(&mut self, expected: Frame) -> Result<Decoder<'_>> {
        match self.next()? {
            (kind, payload) if kind == expected => Ok(payload),
            (kind, _) => Err(misplaced(kind)),
        }
    }

    /// The next bytes, which count towards the checksum.
    fn checked<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.fill(N)?;
        self.crc.update(&self.buffer[..N]);
        Ok(std::array::from_fn(|at| self.buffer[at]))
    }

    /// Reads `length` bytes. The buffer grows as they arrive, since the length may be a lie.
    fn fill(&mut self, length: usize) -> Result<()> {
        let mut filled = 0;
        while filled < length {
            if filled == self.buffer.len() {
                self.buffer.resize(length.min(filled.saturating_mul(2).max(32 << 10)), 0);
            }
            let end = length.min(self.buffer.len());
            self.input.read_exact(&mut self.buffer[filled..end]).map_err(|source| match source
                .kind()
            {
                ErrorKind::UnexpectedEof => Error::damaged("it is cut short"),
                _ => Error::Io { action: "read the save".into(), source },
            })?;
            filled = end;
        }
        self.offset += length as u64;
        Ok(())
    }
}

pub(super) fn misplaced(kind: Frame) -> Error {
    Error::damaged(format_args!("a frame of the kind `{kind:?}` is out of place"))
}
