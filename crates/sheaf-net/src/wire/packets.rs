//! The packets of each tick, and what goes over the reliable channel.

use std::time::Duration;

use sheaf_ecs::{Data, Entity};

use super::bits::{BitReader, BitWriter, number_bits};
use super::{MAX_INPUT, MAX_INPUTS, Parsed};
use crate::Reason;
use crate::protocol::Manifest;

/// What a client sends reliably. `Hello` keeps its bytes in every wire format.
#[derive(Data)]
pub(crate) enum FromClient {
    Hello(Manifest),
    Message { kind: u16, value: Vec<u8> },
}

/// What the server sends reliably. `Goodbye` keeps its bytes in every wire format.
#[derive(Data)]
pub(crate) enum FromServer {
    Goodbye(Reason),
    Welcome {
        tick: u64,
        step: Duration,
    },
    Message {
        kind: u16,
        tick: u64,
        value: Vec<u8>,
    },
    /// Part of an update that is too large for a packet. A first piece abandons any unfinished one.
    Piece {
        is_first: bool,
        is_last: bool,
        bytes: Vec<u8>,
    },
}

/// The start of a server's packet, which its updates follow.
#[derive(Clone, Copy, Default)]
pub(crate) struct Header {
    pub(crate) sequence: u16,
    pub(crate) tick: u16,
    /// With this packet, the client has everything as of its tick.
    pub(crate) has_all: bool,
    /// With this packet, the client has the resources and what it predicts as of its tick.
    pub(crate) has_predicted: bool,
    pub(crate) usual: Ages,
    /// The newest packet from the client, and how many ticks ago it arrived.
    pub(crate) echo: Option<(u16, u64)>,
}

impl Header {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.bits(self.sequence.into(), 16);
        out.bits(self.tick.into(), 16);
        out.flag(self.has_all);
        out.flag(self.has_predicted);
        self.usual.write(out);
        out.flag(self.echo.is_some());
        if let Some((sequence, age)) = self.echo {
            out.bits(sequence.into(), 16);
            out.number(age);
        }
    }

    pub(crate) fn read(input: &mut BitReader<'_>) -> Parsed<Self> {
        Ok(Self {
            sequence: input.bits(16)? as u16,
            tick: input.bits(16)? as u16,
            has_all: input.flag()?,
            has_predicted: input.flag()?,
            usual: Ages::read(input)?,
            echo: if input.flag()? {
                Some((input.bits(16)? as u16, input.number()?))
            } else {
                None
            },
        })
    }
}

/// Names the baselines of an update by how far back they are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Ages {
    /// The ticks from the newer baseline to the update.
    pub(crate) newer: u64,
    /// The ticks from the older baseline to the newer, or 0 if there is only one.
    pub(crate) between: u64,
}

impl Ages {
    pub(crate) fn new(tick: u64, newer: u64, older: Option<u64>) -> Self {
        Self { newer: tick - newer, between: older.map_or(0, |older| newer - older) }
    }

    fn write(self, out: &mut BitWriter) {
        out.number(self.newer);
        out.number(self.between);
    }

    fn read(input: &mut BitReader<'_>) -> Parsed<Self> {
        Ok(Self { newer: input.number()?, between: input.number()? })
    }
}

/// What an update does to its slot. A row follows all but `Removal`.
#[derive(Clone, Copy)]
pub(crate) enum Lead {
    /// The row is written against the baselines that the header names.
    Usual,
    Against(Ages),
    /// The row is written against nothing, and is that of this entity.
    Fresh(Entity),
    Removal,
}

impl Lead {
    #[inline]
    pub(crate) fn bits(self) -> usize {
        match self {
            Self::Usual => 1,
            Self::Against(ages) => 2 + number_bits(ages.newer) + number_bits(ages.between),
            Self::Fresh(entity) => {
                3 + number_bits(entity.index().into()) + number_bits(entity.generation().into())
            }
            Self::Removal => 3,
        }
    }

    #[inline]
    pub(crate) fn write(self, out: &mut BitWriter) {
        match self {
            Self::Usual => out.bits(0b0, 1),
            Self::Against(ages) => {
                out.bits(0b01, 2);
                ages.write(out);
            }
            Self::Fresh(entity) => {
                out.bits(0b011, 3);
                out.number(entity.index().into());
                out.number(entity.generation().into());
            }
            Self::Removal => out.bits(0b111, 3),
        }
    }

    pub(crate) fn read(input: &mut BitReader<'_>) -> Parsed<Self> {
        if !input.flag()? {
            return Ok(Self::Usual);
        } else if !input.flag()? {
            return Ages::read(input).map(Self::Against);
        } else if input.flag()? {
            return Ok(Self::Removal);
        }
        const NO_ENTITY: &str = "it has an id that no entity can have";
        let index = u32::try_from(input.number()?).or(Err(NO_ENTITY))?;
        let generation = u32::try_from(input.number()?).or(Err(NO_ENTITY))?;
        let entity = Entity::from_bits(u64::from(generation) << 32 | u64::from(index));
        entity.map(Self::Fresh).or(Err(NO_ENTITY))
    }
}

/// The id under which the one value of a global kind travels. No entity has its index.
pub(crate) fn global_id(kind: u16) -> Entity {
    let bits = (u64::from(kind) + 1) << 32 | u64::from(u32::MAX);
    Entity::from_bits(bits).expect("the generation is not 0")
}

pub(crate) fn is_global(id: Entity) -> bool {
    id.index() == u32::MAX
}

/// Which of the server's packets a client has taken in.
#[derive(Clone, Copy, Default)]
pub(crate) struct Acks {
    pub(crate) newest: u16,
    /// Bit `n` stands for the packet that was `n` before the newest.
    pub(crate) mask: u64,
}

/// What a client said for one step.
#[derive(Clone, PartialEq)]
pub(crate) struct Said {
    pub(crate) input: Vec<u8>,
    /// How far behind that step the client was showing the others, in 256ths of a tick.
    pub(crate) lag: u16,
}

impl Said {
    /// The tick, with its fraction, that the client was showing when it said this for `tick`.
    pub(crate) fn moment(&self, tick: u64) -> f64 {
        tick as f64 - f64::from(self.lag) / 256.0
    }
}

/// The packet that a client sends each tick.
pub(crate) struct Report {
    pub(crate) sequence: u16,
    pub(crate) acks: Acks,
    /// How many large updates the client has taken in.
    pub(crate) large_updates: u64,
    /// The tick of the first of `steps`.
    pub(crate) tick: u64,
    /// The inputs of consecutive ticks, from the newest back.
    pub(crate) steps: Vec<Said>,
}

impl Report {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut out = BitWriter::default();
        out.bits(self.sequence.into(), 16);
        out.bits(self.acks.newest.into(), 16);
        out.number(!self.acks.mask);
        out.number(self.large_updates);
        out.number(self.tick);
        out.count(self.steps.len());
        let mut later: Option<&Said> = None;
        for step in &self.steps {
            out.signed(i64::from(step.lag) - later.map_or(0, |later| later.lag.into()));
            let is_same = later.is_some_and(|later| later.input == step.input);
            out.flag(is_same);
            if !is_same {
                out.count(step.input.len());
                out.bytes(&step.input);
            }
            later = Some(step);
        }
        out.to_bytes()
    }

    pub(crate) fn read(bytes: &[u8]) -> Parsed<Self> {
        let input = &mut BitReader::new(bytes);
        let mut report = Self {
            sequence: input.bits(16)? as u16,
            acks: Acks { newest: input.bits(16)? as u16, mask: !input.number()? },
            large_updates: input.number()?,
            tick: input.number()?,
            steps: Vec::new(),
        };
        let count = input.count()?;
        if count > MAX_INPUTS || count as u64 > report.tick {
            return Err("it has too many inputs");
        }
        for _ in 0..count {
            let later = report.steps.last();
            let lag = input.signed()?.checked_add(later.map_or(0, |later| later.lag.into()));
            let lag = lag.and_then(|lag| u16::try_from(lag).ok()).ok_or("a lag is out of range")?;
            let mut said = Said { input: Vec::new(), lag };
            if input.flag()? {
                said.input.clone_from(&later.ok_or("its first input repeats none")?.input);
            } else {
                let len = Some(input.count()?).filter(|len| *len <= MAX_INPUT);
                input.bytes(len.ok_or("an input is too large")?, &mut said.input)?;
            }
            report.steps.push(said);
        }
        input.finish().map(|()| report)
    }
}
