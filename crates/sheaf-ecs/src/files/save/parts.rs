//! Reading and checking the frames of each part of the state.

use super::conversion::TypeEntry;
use super::rows::RowReader;
use super::types::{Found, Types};
use crate::base::entity::Entity;
use crate::base::error::{Error, Result};
use crate::base::schema::codec::{Codec, Decoder};
use crate::base::sort::ColdSort;
use crate::model::scene_records::Adoptions;
use crate::model::worlds::GuestLists;
use crate::storage::Storage;
use crate::storage::canonical::{Frame, is_marker};
use crate::storage::part::Saved;
use crate::storage::resource::{LoadedResources, ResourceType, Resources};
use crate::world::followed::Followed;
use crate::world::keys::KeyStore;
use crate::world::staging::Activity;
use crate::world::state::{StackEntry, States};

/// The half of [`Saved`] that needs the program's types, and so lives with the files.
pub(crate) trait ReadFrames: Saved {
    /// The kinds of frame that the part writes.
    const KINDS: &[Frame] = &[];

    /// Adds one frame of those kinds to `loaded`. Fails unless it is consistent with the others.
    fn read(_loaded: &mut Self::Loaded, _frame: &mut FrameInput) -> Result<()> {
        Ok(())
    }
}

/// A frame of a part, with what was read before it.
pub(crate) struct FrameInput<'a, 'w> {
    pub(crate) kind: Frame,
    pub(super) input: Decoder<'a>,
    /// The name that the frame starts with, if it does.
    pub(super) name: &'a str,
    pub(super) storage: &'a mut Storage,
    pub(super) types: &'a mut Types<'w>,
    pub(super) rows: &'a RowReader,
}

impl ReadFrames for Adoptions {}

impl ReadFrames for Followed {}

impl ReadFrames for Activity {}

impl ReadFrames for GuestLists {
    const KINDS: &[Frame] = &[Frame::Ids];

    fn read(guests: &mut Self::Loaded, frame: &mut FrameInput) -> Result<()> {
        *guests = Codec::decode(&mut frame.input)?;
        if guests.iter().any(|(alive, all)| *alive as usize > all.len()) {
            return Err(Error::damaged("more guests are alive than ever came"));
        }
        Ok(())
    }
}

impl ReadFrames for KeyStore {
    const KINDS: &[Frame] = &[Frame::Keys];

    fn read(keys: &mut Self::Loaded, frame: &mut FrameInput) -> Result<()> {
        *keys = Codec::decode(&mut frame.input)?;
        keys.cold_sort();
        let mut holders = hashbrown::HashSet::new();
        let mut previous = None;
        for (key, holder) in keys.iter() {
            let can_hold = frame.storage.entities.find(*holder).is_some() && holders.insert(holder);
            if !can_hold || previous.replace(key) == Some(key) {
                let problem = format!("the key {key:?} is held twice, or {holder} cannot hold it");
                return Err(Error::damaged(problem));
            }
        }
        Ok(())
    }
}

impl ReadFrames for States {
    const KINDS: &[Frame] = &[Frame::States];

    fn read(
        stack: &mut Self::Loaded,
        FrameInput { input, rows, .. }: &mut FrameInput,
    ) -> Result<()> {
        let mut on_stack = vec![false; rows.columns.len()];
        for _ in 0..input.length()? {
            let number = input.count()?;
            let covered = Vec::<Entity>::decode(input)?;
            if on_stack.get_mut(number).is_none_or(|seen| std::mem::replace(seen, true)) {
                return Err(Error::damaged("a state is unknown, or on the stack twice"));
            }
            let Some(info) = &rows.columns[number].info else { continue };
            if info.size() != 0 || !info.schema().is_some_and(is_marker) {
                let problem = format!("the state `{}` is not a tag", info.name());
                return Err(Error::UnfitSave { problem: problem.into() });
            }
            stack.push((StackEntry { tag: info.index(), covered }, info.default_factory()?));
        }
        Ok(())
    }
}

impl ReadFrames for Resources {
    const KINDS: &[Frame] = &[Frame::Resource];

    fn read(
        loaded: &mut LoadedResources,
        FrameInput { input, types, .. }: &mut FrameInput,
    ) -> Result<()> {
        let (found, mut conversion) = types.resource(TypeEntry::read(input, 0)?)?;
        let TypeEntry { name, schema, .. } = &conversion.entry;
        let kind = match found {
            Found::Known(kind) => Some(kind),
            Found::Kept => Some(ResourceType::defined(name, schema.clone())),
            Found::Dropped => None,
        };
        match kind {
            Some(kind) => conversion.read(1, input, &mut |input| {
                kind.decode(input).map(|value| loaded.push((kind.clone(), value)))
            })?,
            None => conversion.skip(1, input)?,
        }
        types.dropped.extend(conversion.dropped());
        Ok(())
    }
}
