//! A world's state as frames of bytes that depend on nothing else. Checksums hash these frames and
//! saves store them; `docs/formats.md` specifies them.

#[cfg_attr(not(feature = "save"), allow(dead_code, reason = "only files leave types out"))]
mod choice;
mod eras;
mod outline;
mod values;
mod writer;

pub(crate) use choice::Choice;
#[cfg(feature = "save")]
pub(crate) use choice::{TypeLabel, TypePick};
pub(crate) use eras::Eras;
pub(crate) use outline::{Legend, Outline, Rows, Selection, check_distinct_names};
#[cfg(feature = "save")]
pub(crate) use values::is_marker;
pub(crate) use values::{Item, is_tag};
pub(crate) use writer::{Sink, Writer};

pub(crate) use crate::storage::{DataColumn as Column, Held, Scratch};

/// The most rows or links in one frame. So few keep a frame in the processor's nearest caches.
pub(crate) const FRAME_ROWS: usize = 256;

/// What a frame holds. The position of a kind is its number in files, so a new one goes last.
/// Apart from `Rows` and `End`, frames come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Frame {
    /// The next rows of a table or a set, or the next links of a relation.
    Rows,
    Ids,
    Types,
    Table,
    Set,
    Relation,
    Keys,
    States,
    Resource,
    System,
    Events,
    Removals,
    End,
    Scenes,
    /// The resources that one system has seen.
    Seen,
}

impl Frame {
    /// The kind that has this number in files.
    #[cfg(feature = "save")]
    pub(crate) fn numbered(number: u8) -> Option<Self> {
        use Frame::*;
        let all = [
            Rows, Ids, Types, Table, Set, Relation, Keys, States, Resource, System, Events,
            Removals, End, Scenes, Seen,
        ];
        all.get(usize::from(number)).copied()
    }
}

/// The bits of the byte that follows a type's name.
pub(crate) mod flags {
    pub(crate) const SPARSE: u8 = 1;
    pub(crate) const TRACKED: u8 = 2;
    /// A list of what the component requires follows its schema.
    pub(crate) const REQUIREMENTS: u8 = 128;

    pub(crate) const EXCLUSIVE: u8 = 1;
    pub(crate) const ACYCLIC: u8 = 2;
    pub(crate) const CASCADE: u8 = 4;
    pub(crate) const ONE_TO_ONE: u8 = 8;
    pub(crate) const SYMMETRIC: u8 = 16;
    #[cfg(feature = "save")]
    pub(crate) const RULES: u8 = EXCLUSIVE | ACYCLIC | CASCADE | ONE_TO_ONE | SYMMETRIC;

    /// The rules of a relation that has these flags, unless they contradict each other.
    #[cfg(feature = "save")]
    pub(crate) fn rules(flags: u8) -> Option<crate::storage::relation::Rules> {
        let all = [EXCLUSIVE, ACYCLIC, CASCADE, ONE_TO_ONE, SYMMETRIC];
        crate::storage::relation::Rules::stated(all.map(|flag| flags & flag != 0))
    }

    pub(crate) fn of_component(info: &crate::storage::component::ComponentInfo) -> u8 {
        u8::from(info.is_sparse()) * SPARSE + u8::from(info.tracked) * TRACKED
    }

    pub(crate) fn of_relation(info: &crate::storage::relation::RelationInfo) -> u8 {
        u8::from(info.is_exclusive()) * EXCLUSIVE
            + u8::from(info.is_acyclic()) * ACYCLIC
            + u8::from(info.cascades()) * CASCADE
            + u8::from(info.is_one_to_one()) * ONE_TO_ONE
            + u8::from(info.is_symmetric()) * SYMMETRIC
    }
}
