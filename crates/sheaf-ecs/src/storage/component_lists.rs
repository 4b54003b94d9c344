//! The components of each table, in a form that is cheap to copy.

use std::sync::Arc;

use crate::storage::component::ComponentIndex;

/// The components of a table, ascending. Unlike its id, this tells a table for good.
pub(crate) type ComponentList = Arc<[ComponentIndex]>;

const LISTS_PER_PAGE: usize = 256;

/// The list of each table, by id. Copies share the full pages, as snapshots take a copy after each
/// new table.
#[derive(Clone, Default)]
pub(crate) struct ComponentLists {
    full_pages: Vec<Arc<[ComponentList]>>,
    last_page: Vec<ComponentList>,
}

impl ComponentLists {
    pub(super) fn len(&self) -> usize {
        self.full_pages.len() * LISTS_PER_PAGE + self.last_page.len()
    }

    pub(super) fn push(&mut self, list: ComponentList) {
        if self.last_page.len() == LISTS_PER_PAGE {
            self.full_pages.push(self.last_page.drain(..).collect());
        }
        self.last_page.push(list);
    }
}

impl std::ops::Index<usize> for ComponentLists {
    type Output = ComponentList;

    #[inline]
    fn index(&self, table: usize) -> &ComponentList {
        match self.full_pages.get(table / LISTS_PER_PAGE) {
            Some(page) => &page[table % LISTS_PER_PAGE],
            None => &self.last_page[table - self.full_pages.len() * LISTS_PER_PAGE],
        }
    }
}
