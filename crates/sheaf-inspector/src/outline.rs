//! The entity tree as numbered rows, of which a page fetches those on screen.
//!
//! Listing a large world is spread over many polls. Until it is done, the last list is served.

use std::collections::HashSet;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde::Serialize;
use sheaf_ecs::{ComponentId, Entity};

use crate::names::{NamedWorld, short_name};
use crate::protocol::{Id, Result, Window};

const MAX_ROWS: usize = 1000;
/// How many components a row names.
const SUMMARY_NAMES: usize = 6;
/// How many entities are tested between two looks at the clock.
const BATCH: usize = 2048;
/// A list is made again after this long, and a microsecond more for each entity of the world.
const FRESH_FOR: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(crate) struct Outline {
    /// The search and the query that were last asked for.
    filter: (String, String),
    /// The roots, or with a filter the matches, by [`place_in_tree`].
    top: Vec<Entity>,
    /// Whether `top` holds matches, which are shown without their children.
    flat: bool,
    /// Whether `top` is known to be out of date.
    stale: bool,
    due: Option<Instant>,
    listing: Option<Listing>,
    open: Vec<Id>,
    /// For each open root, its position in `top` and the entities shown below it with their depths.
    branches: Vec<(usize, Vec<(Entity, u32)>)>,
}

enum Listing {
    Testing { test: Test, left: Vec<Entity>, found: Vec<Entity> },
    Sorting(JoinHandle<Vec<Entity>>),
}

enum Test {
    IsRoot,
    IsAlive,
    /// Lower-case text, the id or the bare index that it spells, and the components that it names.
    Mentions {
        text: String,
        id: Option<Entity>,
        index: Option<u32>,
        components: Vec<ComponentId>,
    },
}

#[derive(Serialize)]
pub(crate) struct Rows {
    total: usize,
    first: usize,
    rows: Vec<Row>,
    /// Whether these rows will soon be replaced.
    stale: bool,
    found: Option<usize>,
}

#[derive(Serialize)]
struct Row {
    id: Id,
    name: Option<String>,
    summary: String,
    depth: u32,
    children: usize,
    alive: bool,
    stand_in: bool,
    transient: bool,
}

impl Outline {
    pub(crate) fn invalidate(&mut self) {
        (self.stale, self.due, self.listing) = (true, None, None);
    }

    pub(crate) fn rows(&mut self, world: &NamedWorld, window: &Window) -> Result<Rows> {
        let filter = (window.search.trim().to_lowercase(), window.query.trim().to_owned());
        if filter != self.filter || self.due.is_none() && self.listing.is_none() {
            self.filter = filter;
            self.invalidate();
        }
        if self.listing.is_none() && self.due.is_none_or(|due| Instant::now() >= due) {
            self.listing = Some(self.begin(world)?);
            self.work(world, Instant::now());
        }
        if window.open != self.open {
            self.open.clone_from(&window.open);
            self.unfold(world);
        }

        let total = self.top.len() + self.branches.iter().map(|(_, b)| b.len()).sum::<usize>();
        let count = window.count.min(MAX_ROWS);
        let first = window.first.min(total.saturating_sub(count));
        let mut skip = first;
        let mut shown = Vec::new();
        for segment in self.segments() {
            let rows = skip..segment.len().min(skip + count - shown.len());
            shown.extend(rows.map(|row| segment.get(row)));
            skip = skip.saturating_sub(segment.len());
        }
        let rows = shown.into_iter().map(|(entity, depth)| self.row(world, entity, depth));
        let found = window.find.and_then(|id| self.position(id.0));
        Ok(Rows { total, first, rows: rows.collect(), stale: self.stale, found })
    }

    /// Goes on with the listing: one batch, and more until `deadline`.
    pub(crate) fn work(&mut self, world: &NamedWorld, deadline: Instant) {
        let sorted = |mut entities: Vec<Entity>| {
            entities.sort_unstable_by_key(place_in_tree);
            entities
        };
        match self.listing.take() {
            Some(Listing::Testing { test, mut left, mut found }) => {
                loop {
                    let batch = left.drain(left.len().saturating_sub(BATCH)..).rev();
                    found.extend(batch.filter(|entity| test.passes(world, *entity)));
                    if left.is_empty() || Instant::now() >= deadline {
                        break;
                    }
                }
                if !left.is_empty() {
                    self.listing = Some(Listing::Testing { test, left, found });
                } else if found.len() > 8 * BATCH {
                    self.listing =
                        Some(Listing::Sorting(std::thread::spawn(move || sorted(found))));
                } else {
                    self.finish(world, sorted(found));
                }
            }
            Some(Listing::Sorting(thread)) if thread.is_finished() => {
                self.finish(world, thread.join().unwrap_or_default());
            }
            waiting => self.listing = waiting,
        }
    }

    fn begin(&self, world: &NamedWorld) -> Result<Listing> {
        let (text, query) = &self.filter;
        let mut left = Vec::with_capacity(world.len());
        if query.is_empty() {
            world.tables().for_each(|table| left.extend_from_slice(table.entities()));
        } else {
            let chunks = world.select(&world.parse_query(query)?)?.into_chunks();
            chunks.for_each(|chunk| left.extend_from_slice(chunk.entities()));
        }
        let test = match (text.is_empty(), query.is_empty()) {
            (true, true) => Test::IsRoot,
            (true, false) => Test::IsAlive,
            (false, _) => {
                let all = world.component_types();
                let named = all.filter(|info| short_name(info.name()).to_lowercase() == *text);
                let components = named.map(|info| info.id()).collect();
                let id = text.parse().ok();
                Test::Mentions { text: text.clone(), id, index: text.parse().ok(), components }
            }
        };
        Ok(Listing::Testing { test, found: Vec::with_capacity(left.len()), left })
    }

    fn finish(&mut self, world: &NamedWorld, top: Vec<Entity>) {
        (self.top, self.stale) = (top, false);
        self.flat = !(self.filter.0.is_empty() && self.filter.1.is_empty());
        self.due = Some(Instant::now() + FRESH_FOR + Duration::from_micros(world.len() as u64));
        self.unfold(world);
    }

    fn unfold(&mut self, world: &NamedWorld) {
        self.branches.clear();
        let open: HashSet<Entity> = self.open.iter().map(|id| id.0).collect();
        for &root in open.iter().filter(|_| !self.flat) {
            let Some(position) = self.top_position(root) else { continue };
            let mut below = Vec::new();
            let mut levels = vec![world.children(root)];
            while let Some(level) = levels.last_mut() {
                let Some(child) = level.next() else {
                    levels.pop();
                    continue;
                };
                below.push((child, levels.len() as u32));
                let grandchildren = world.children(child);
                if grandchildren.len() > 0 && open.contains(&child) {
                    levels.push(grandchildren);
                }
            }
            self.branches.push((position, below));
        }
        self.branches.sort_unstable_by_key(|(position, _)| *position);
    }

    fn top_position(&self, entity: Entity) -> Option<usize> {
        let position =
            self.top.binary_search_by_key(&place_in_tree(&entity), place_in_tree).ok()?;
        (self.top[position] == entity).then_some(position)
    }

    /// All rows in order: runs of `top`, with the branches between them.
    fn segments(&self) -> Vec<Segment<'_>> {
        let (mut segments, mut start) = (Vec::new(), 0);
        for (position, below) in &self.branches {
            segments.extend([Segment::Top(&self.top[start..=*position]), Segment::Below(below)]);
            start = position + 1;
        }
        segments.push(Segment::Top(&self.top[start..]));
        segments
    }

    fn position(&self, entity: Entity) -> Option<usize> {
        let (in_top, mut before) = (self.top_position(entity), 0);
        for (root, below) in &self.branches {
            if let Some(position) = in_top {
                if position <= *root {
                    break;
                }
            } else if let Some(row) = below.iter().position(|(child, _)| *child == entity) {
                return Some(before + root + 1 + row);
            }
            before += below.len();
        }
        Some(before + in_top?)
    }

    fn row(&self, world: &NamedWorld, entity: Entity, depth: u32) -> Row {
        let components = world.shown_components(entity);
        let shown = components.iter().take(SUMMARY_NAMES).map(|info| short_name(info.name()));
        let names: Vec<_> =
            shown.chain((components.len() > SUMMARY_NAMES).then_some("…")).collect();
        Row {
            id: Id(entity),
            name: world.name_of(entity),
            summary: names.join(", "),
            depth,
            children: if self.flat { 0 } else { world.children(entity).len() },
            alive: world.contains(entity),
            stand_in: world.is_stand_in(entity),
            transient: entity.is_transient(),
        }
    }
}

/// Transient entities come last, since their indexes are those of simulated ones too.
fn place_in_tree(entity: &Entity) -> (bool, u32) {
    (entity.is_transient(), entity.index())
}

enum Segment<'a> {
    Top(&'a [Entity]),
    Below(&'a [(Entity, u32)]),
}

impl Segment<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Top(entities) => entities.len(),
            Self::Below(rows) => rows.len(),
        }
    }

    fn get(&self, row: usize) -> (Entity, u32) {
        match self {
            Self::Top(entities) => (entities[row], 0),
            Self::Below(rows) => rows[row],
        }
    }
}

impl Test {
    fn passes(&self, world: &NamedWorld, entity: Entity) -> bool {
        world.contains(entity)
            && match self {
                Self::IsRoot => world.parent(entity).is_none(),
                Self::IsAlive => true,
                Self::Mentions { text, id, index, components } => {
                    *id == Some(entity)
                        || *index == Some(entity.index())
                        || components.iter().any(|id| world.has_id(entity, *id).unwrap_or(false))
                        || world
                            .name_of(entity)
                            .is_some_and(|name| name.to_lowercase().contains(text))
                }
            }
    }
}
