//! Which types go into a save or a feed, chosen by Rust type or by name.

use std::any::type_name;

use crate::base::error::{Result, TypeKind};
use crate::storage::component::{Component, ComponentInfo, Descriptor};
use crate::storage::relation::{Relation, RelationInfo, relation_name};
use crate::storage::resource::{Resource, ResourceInfo, resource_name};

/// The default has every type, and the keys.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    /// The only types to include, if the caller has limited them.
    only: Option<Vec<TypePick>>,
    without: Vec<TypePick>,
    without_resources: bool,
    /// Whether it leaves out the types that have the option `no_checksum`.
    is_for_checksum: bool,
    /// `None` has the keys unless `only` is given.
    keys: Option<bool>,
}

impl Choice {
    /// Has no type until [`only`](Self::only) adds one.
    pub(crate) fn nothing() -> Self {
        Self { only: Some(Vec::new()), ..Self::default() }
    }

    /// Has what checksums and comparisons cover.
    pub(crate) fn checksummed() -> Self {
        Self { is_for_checksum: true, ..Self::default() }
    }

    pub(crate) fn only(mut self, pick: TypePick) -> Self {
        self.only.get_or_insert_default().push(pick);
        self
    }

    pub(crate) fn without(mut self, pick: TypePick) -> Self {
        self.without.push(pick);
        self
    }

    pub(crate) fn without_resources(self) -> Self {
        Self { without_resources: true, ..self }
    }

    pub(crate) fn keys(self, has_keys: bool) -> Self {
        Self { keys: Some(has_keys), ..self }
    }

    /// The same choice, in which each name also picks the types that `look_up` finds for it.
    /// `look_up` is told whether the name leaves types out.
    pub(crate) fn widened(
        &self,
        look_up: impl Fn(&str, bool) -> Result<Vec<TypePick>>,
    ) -> Result<Self> {
        let widen = |picks: &[TypePick], leaves_out| -> Result<Vec<TypePick>> {
            let mut all = picks.to_vec();
            for named in picks.iter().filter(|pick| pick.kind.is_none()) {
                all.append(&mut look_up(&named.name, leaves_out)?);
            }
            Ok(all)
        };
        let only = self.only.as_ref().map(|only| widen(only, false)).transpose()?;
        Ok(Self { only, without: widen(&self.without, true)?, ..*self })
    }

    pub(crate) fn has<'a>(&self, info: impl Into<TypeLabel<'a>>) -> bool {
        let label = info.into();
        let lists = |picks: &Vec<TypePick>| picks.iter().any(|pick| pick.matches(label));
        let is_left_out = lists(&self.without)
            || (self.without_resources && label.kind == TypeKind::Resource)
            || (self.is_for_checksum && label.no_checksum);
        self.only.as_ref().is_none_or(lists) && !is_left_out
    }

    /// As [`has`](Self::has), for a type of which only the stable name is known.
    pub(crate) fn has_named(&self, kind: TypeKind, name: &str) -> bool {
        self.has(TypeLabel { kind, name, path: None, no_checksum: false })
    }

    /// Whether it has only the types that it lists, and nothing else that a world holds.
    pub(crate) fn is_narrow(&self) -> bool {
        self.only.is_some()
    }

    /// Whether it lists any type to leave out.
    pub(crate) fn leaves_types_out(&self) -> bool {
        !self.without.is_empty()
    }

    pub(crate) fn has_keys(&self) -> bool {
        self.keys.unwrap_or(self.only.is_none())
    }
}

/// One Rust type, or every type that has some name.
#[derive(Clone, Debug)]
pub(crate) struct TypePick {
    /// `None` for a name that the user gave.
    kind: Option<TypeKind>,
    name: String,
    path: Option<&'static str>,
}

impl TypePick {
    pub(crate) fn component<C: Component>() -> Self {
        let descriptor = Descriptor::of::<C>();
        let name = descriptor.name().to_string();
        Self { kind: Some(TypeKind::Component), name, path: Some((descriptor.naming.path)()) }
    }

    pub(crate) fn relation<R: Relation>() -> Self {
        let name = relation_name::<R>().to_string();
        Self { kind: Some(TypeKind::Relation), name, path: Some(type_name::<R>()) }
    }

    pub(crate) fn resource<R: Resource>() -> Self {
        let name = resource_name::<R>().to_string();
        Self { kind: Some(TypeKind::Resource), name, path: Some(type_name::<R>()) }
    }

    /// A stable name or an alias, to be [`widened`](Choice::widened).
    pub(crate) fn named(name: &str) -> Self {
        Self { kind: None, name: name.to_owned(), path: None }
    }

    fn matches(&self, label: TypeLabel<'_>) -> bool {
        self.name == label.name
            && self.kind.is_none_or(|kind| kind == label.kind)
            && self.path.zip(label.path).is_none_or(|(own, other)| own == other)
    }
}

impl From<TypeLabel<'_>> for TypePick {
    fn from(TypeLabel { kind, name, path, .. }: TypeLabel<'_>) -> Self {
        Self { kind: Some(kind), name: name.to_owned(), path }
    }
}

/// What a choice knows a type by.
#[derive(Clone, Copy)]
pub(crate) struct TypeLabel<'a> {
    pub(crate) kind: TypeKind,
    pub(crate) name: &'a str,
    /// Tells namesakes apart. Run-time data has none, and stands for any Rust type of its name.
    pub(crate) path: Option<&'static str>,
    pub(crate) no_checksum: bool,
}

impl<'a> From<&'a ComponentInfo> for TypeLabel<'a> {
    fn from(info: &'a ComponentInfo) -> Self {
        let path = (!info.is_runtime()).then_some(info.path);
        Self {
            kind: TypeKind::Component,
            name: info.name(),
            path,
            no_checksum: !info.is_checksummed(),
        }
    }
}

impl<'a> From<&'a RelationInfo> for TypeLabel<'a> {
    fn from(info: &'a RelationInfo) -> Self {
        Self {
            kind: TypeKind::Relation,
            name: info.name(),
            path: (!info.is_runtime()).then_some(info.path),
            no_checksum: info.no_checksum,
        }
    }
}

impl<'a> From<&'a ResourceInfo> for TypeLabel<'a> {
    fn from(info: &'a ResourceInfo) -> Self {
        let path = (!info.is_runtime()).then(|| info.kind.path());
        Self {
            kind: TypeKind::Resource,
            name: info.name(),
            path,
            no_checksum: info.kind.descriptor.no_checksum,
        }
    }
}
