//! A scene's text while it is being edited, of which only what an edit touches is a document.
//!
//! A document takes some fifty times the memory of its text. So each entity whose tables stand
//! together is a *piece*, which is parsed when it is asked for and printed when the next one is. All
//! else is the *frame*, one document in which an empty table marks the place of each run of pieces.

use std::ops::Range;

use hashbrown::HashMap;
use toml_edit::{Document, DocumentMut, Item};
use xxhash_rust::xxh3::xxh3_64;

use super::document::{self, Headings, subtable};
use crate::base::error::Result;
use crate::files::scene::read::TomlNode;
use crate::files::scene::{Scene, schema_line};

pub(super) struct Draft<'s> {
    text: &'s str,
    /// The scene's own, and then the added ones.
    pieces: Vec<Piece>,
    by_name: HashMap<Box<str>, usize>,
    open: Option<(usize, Editing)>,
    frame: Editing,
    frame_text: String,
    /// The parts of `frame_text` that are not markers, each with where it starts in `text`.
    stretches: Vec<(Range<usize>, usize)>,
    /// The pieces of each marker. The last has those that were added.
    runs: Vec<Range<usize>>,
    /// The name of a marker's table, before its number.
    marker: String,
    /// How the text spells `entity`.
    section: String,
}

struct Piece {
    /// Empty for a piece that was added.
    original: Range<usize>,
    edited: Option<Box<str>>,
}

/// A document, and what is needed to print it.
struct Editing {
    document: DocumentMut,
    headings: Headings,
    /// A document need not print as the text that it was parsed from.
    unchanged: String,
}

fn parse(text: &str) -> Document<&str> {
    Document::parse(text).expect("the text was found to be TOML")
}

impl Editing {
    fn of(text: &str) -> Self {
        let mut document = parse(text).into_mut();
        Self { unchanged: document.to_string(), headings: Headings::of(&mut document), document }
    }

    /// The text, and whether that has changed.
    fn finish(mut self) -> (String, bool) {
        self.headings.restore(&mut self.document);
        let text = self.document.to_string();
        let has_changed = text != self.unchanged;
        (text, has_changed)
    }
}

impl<'s> Draft<'s> {
    pub(super) fn of(scene: &'s Scene) -> Self {
        let text = scene.text();
        let parsed = scene.source.parsed();
        let entities = parsed.self_contained_entities();
        let section =
            TomlNode::root(&parsed).section("entity").map_or("entity", |section| section.name);
        let section = section.to_owned();
        // No text can be expected to hold its own hash.
        let marker = format!("run-{:x}-", xxh3_64(text.as_bytes()));
        let mut frame_text = String::new();
        let mut stretches = Vec::new();
        let mut runs = Vec::<Range<usize>>::new();
        let mut copy = |frame_text: &mut String, stretch: Range<usize>| {
            stretches.push((frame_text.len()..frame_text.len() + stretch.len(), stretch.start));
            frame_text.push_str(&text[stretch]);
        };
        let mut reached = 0;
        for (position, (_, piece)) in entities.iter().enumerate() {
            match runs.last_mut().filter(|_| piece.start == reached) {
                Some(run) => run.end += 1,
                None => {
                    copy(&mut frame_text, reached..piece.start);
                    frame_text += &format!("[{section}.{marker}{}]\n", runs.len());
                    runs.push(position..position + 1);
                }
            }
            reached = piece.end;
        }
        copy(&mut frame_text, reached..text.len());
        runs.push(entities.len()..entities.len());
        let by_name = entities.iter().map(|(name, _)| (*name).into()).zip(0..).collect();
        let pieces = entities.into_iter().map(|(_, original)| Piece { original, edited: None });
        Self {
            text,
            pieces: pieces.collect(),
            by_name,
            open: None,
            frame: Editing::of(&frame_text),
            frame_text,
            stretches,
            runs,
            marker,
            section,
        }
    }

    /// The root of a document that has all but the entities.
    pub(super) fn root(&mut self) -> &mut Item {
        self.frame.document.as_item_mut()
    }

    /// A table of entities that has the one called `name`, or to which that is to be added.
    pub(super) fn entities_with(&mut self, name: &str) -> &mut Item {
        let piece = self.by_name.get(name).copied().or_else(|| self.add_piece(name));
        let document = match piece {
            Some(piece) => Self::open(&mut self.open, &mut self.pieces, self.text, piece),
            None => &mut self.frame.document,
        };
        subtable(document.as_item_mut(), &self.section, true)
    }

    /// Gives `None` if the entity belongs in the frame.
    fn add_piece(&mut self, name: &str) -> Option<usize> {
        let entities = subtable(self.frame.document.as_item_mut(), &self.section, true);
        if !entities.is_table() || entities.get(name).is_some() {
            return None;
        }
        let last = self.runs.len() - 1;
        if self.runs[last].is_empty() {
            let marker = subtable(entities, &format!("{}{last}", self.marker), false);
            marker.as_table_mut()?.decor_mut().set_prefix("");
        }
        self.runs[last].end += 1;
        self.by_name.insert(name.into(), self.pieces.len());
        self.pieces.push(Piece { original: 0..0, edited: None });
        Some(self.pieces.len() - 1)
    }

    fn open<'o>(
        open: &'o mut Option<(usize, Editing)>,
        pieces: &mut [Piece],
        text: &str,
        wanted: usize,
    ) -> &'o mut DocumentMut {
        Self::close(open.take_if(|(piece, _)| *piece != wanted), pieces);
        let parse = || (wanted, Editing::of(pieces[wanted].text(text)));
        &mut open.get_or_insert_with(parse).1.document
    }

    fn close(open: Option<(usize, Editing)>, pieces: &mut [Piece]) {
        if let Some((piece, editing)) = open
            && let (text, true) = editing.finish()
        {
            pieces[piece].edited = Some(text.into());
        }
    }

    /// Prints the piece that was last asked for, and gives its length. It is 0 if that has been done.
    pub(super) fn close_piece(&mut self) -> usize {
        let piece = self.open.as_ref().map(|(piece, _)| *piece);
        Self::close(self.open.take(), &mut self.pieces);
        piece.map_or(0, |piece| self.pieces[piece].text(self.text).len())
    }

    /// Removes the entities whose names `is_gone` picks.
    pub(super) fn remove_entities(&mut self, is_gone: impl Fn(&str) -> bool) {
        self.close_piece();
        if let Some(entities) = self.frame.document.get_mut(&self.section) {
            document::remove_all(entities, &is_gone);
        }
        for (_, position) in self.by_name.extract_if(|name, _| is_gone(name)) {
            let piece = &mut self.pieces[position];
            let mut headings = String::new();
            if piece.text(self.text).contains('#') {
                let mut editing = Editing::of(piece.text(self.text));
                editing.document.clear();
                headings = editing.finish().0;
            }
            piece.edited = Some(headings.into());
        }
    }

    /// Shows `edit` the frame and each piece whose bytes `is_wanted` passes, before any other change.
    /// It gets the document as it was parsed, where a span of that is in the scene, and the document
    /// to change.
    pub(super) fn edit_by_place(
        &mut self,
        is_wanted: impl Fn(&Range<usize>) -> bool,
        edit: impl Fn(&Item, &Placing<'_>, &mut Item) -> Result<()>,
    ) -> Result<()> {
        for position in 0..self.pieces.len() {
            let original = self.pieces[position].original.clone();
            if is_wanted(&original) {
                let old = parse(&self.text[original.clone()]);
                let new = Self::open(&mut self.open, &mut self.pieces, self.text, position);
                edit(old.as_item(), &|at| Some(original.start + at), new.as_item_mut())?;
            }
        }
        let place = |at: usize| {
            let later = self.stretches.partition_point(|(stretch, _)| stretch.end <= at);
            let (stretch, start) = self.stretches.get(later)?;
            Some(start + at.checked_sub(stretch.start)?)
        };
        edit(parse(&self.frame_text).as_item(), &place, self.frame.document.as_item_mut())
    }

    /// The new text, unless nothing has changed.
    pub(super) fn finish(mut self) -> Option<String> {
        self.close_piece();
        drop(self.by_name);
        let (frame, has_changed) = self.frame.finish();
        if !has_changed && self.pieces.iter().all(|piece| piece.edited.is_none()) {
            return None;
        }
        let sizes = self.pieces.iter().map(|piece| piece.text(self.text).len() + 1);
        let mut text = String::with_capacity(frame.len() + sizes.sum::<usize>());
        for line in frame.split_inclusive('\n') {
            let number = line.split_once(&self.marker).and_then(|(_, rest)| rest.split_once(']'));
            let Some(run) =
                number.and_then(|(number, _)| self.runs.get(number.parse::<usize>().ok()?))
            else {
                text.push_str(line);
                continue;
            };
            for piece in &self.pieces[run.clone()] {
                if piece.original.is_empty() && !text.is_empty() {
                    text.push('\n');
                }
                text.push_str(piece.text(self.text));
                if !text.is_empty() && !text.ends_with('\n') {
                    text.push('\n');
                }
            }
        }
        // The line is about the file, even where it stood as the comment of something that is gone.
        if let (Some(name), None) = (schema_line::find(self.text), schema_line::find(&text)) {
            text.insert_str(0, &schema_line::naming(&self.text[name]));
        }
        Some(text)
    }
}

/// Says where in the scene's text a position of a document's text is.
pub(super) type Placing<'a> = dyn Fn(usize) -> Option<usize> + 'a;

impl Piece {
    fn text<'a>(&'a self, scene: &'a str) -> &'a str {
        self.edited.as_deref().unwrap_or(&scene[self.original.clone()])
    }
}
