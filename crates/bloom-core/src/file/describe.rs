//! From each kind of filter to a header's parameters and a file's sections.

use std::vec::Vec;

use super::parse::{CHOICES, LAYOUTS, Use, parse};
use super::view::View;
use crate::error::Error;
use crate::filter::{Counting, Filter, Lookup, Plain, Scalable, Static, Window};
use crate::format::{Contents, Envelope, Kind, Save, Section};
use crate::hash::{HashStrategy, Identity};
use crate::sizing::Shape;
use crate::storage::{Memory, Table};

/// A backend that has a file. Its filter has `save` and `load`.
pub trait Stored: Lookup + Sized {
    /// The kind that the file names.
    const KIND: Kind;

    /// The backend in `view`, if it is of this kind.
    fn from_view(view: View<Memory>) -> Option<Self>;

    /// Adds the backend's parameters and sections, and returns its item count.
    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64;
}

/// The part of a file that differs from kind to kind.
#[derive(Default)]
pub struct Body<'a> {
    parameters: Vec<u64>,
    sections: Vec<Section<'a>>,
}

impl<'a> Body<'a> {
    fn table(&mut self, table: &'a Table) {
        self.parameters
            .extend(table_parameters(table.shape, table.item_count));
        self.sections.push(Section::Still((*table.cells).into()));
    }
}

pub(super) fn table_parameters(shape: Shape, item_count: u64) -> [u64; 3] {
    let first = code_of(shape.layout(), &LAYOUTS) | u64::from(shape.hash_count()) << 32;
    [first, shape.bit_count(), item_count]
}

fn code_of<T: PartialEq>(value: T, all: &[T]) -> u64 {
    let place = all.iter().position(|known| *known == value);
    place.expect("every variant is listed") as u64
}

impl Stored for Plain {
    const KIND: Kind = Kind::Plain;

    fn from_view(view: View<Memory>) -> Option<Self> {
        let View::Plain(plain) = view else {
            return None;
        };
        Some(plain)
    }

    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64 {
        body.table(&self.table);
        self.item_count()
    }
}

/// Stored as a plain filter, so each loads the other's files.
#[cfg(target_has_atomic = "64")]
impl Stored for crate::filter::Atomic {
    const KIND: Kind = Kind::Plain;

    fn from_view(view: View<Memory>) -> Option<Self> {
        Plain::from_view(view).map(|plain| Self::new(plain.table))
    }

    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64 {
        let item_count = self.item_count();
        body.parameters
            .extend(table_parameters(self.table.shape, item_count));
        body.sections.push(Section::Shared(&self.table.cells));
        item_count
    }
}

impl Stored for Scalable {
    const KIND: Kind = Kind::Scalable;

    fn from_view(view: View<Memory>) -> Option<Self> {
        let View::Scalable(chain) = view else {
            return None;
        };
        Some(chain)
    }

    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64 {
        self.stages.iter().for_each(|stage| body.table(stage));
        body.parameters
            .push(code_of(self.schedule.choice, &CHOICES));
        body.parameters
            .push(self.schedule.growth.map_or(0, u64::from));
        body.parameters.push(self.schedule.first_share.to_bits());
        self.item_count()
    }
}

impl Stored for Counting {
    const KIND: Kind = Kind::Counting;

    fn from_view(view: View<Memory>) -> Option<Self> {
        let View::Counting(counting) = view else {
            return None;
        };
        Some(counting)
    }

    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64 {
        body.table(&self.table);
        let words = (self.overflow.0.iter()).flat_map(|(&counter, &excess)| [counter, excess]);
        body.sections
            .push(Section::Still(words.flat_map(u64::to_le_bytes).collect()));
        self.item_count()
    }
}

impl Stored for Window {
    const KIND: Kind = Kind::Window;

    fn from_view(view: View<Memory>) -> Option<Self> {
        let View::Window(window) = view else {
            return None;
        };
        Some(window)
    }

    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64 {
        self.tables.iter().for_each(|table| body.table(table));
        body.parameters.extend(self.clock.to_words());
        body.parameters.push(code_of(self.choice, &CHOICES));
        self.inserts()
    }
}

impl Stored for Static {
    const KIND: Kind = Kind::Static;

    fn from_view(view: View<Memory>) -> Option<Self> {
        let View::Static(ribbon) = view else {
            return None;
        };
        Some(ribbon)
    }

    fn describe<'a>(&'a self, body: &mut Body<'a>) -> u64 {
        let sections = [&*self.directory, &*self.blocks];
        (body.sections).extend(sections.map(|bytes| Section::Still(bytes.into())));
        self.item_count()
    }
}

impl<S: HashStrategy, B: Stored> Save for Filter<S, B> {
    fn contents(&self) -> Contents<'_> {
        let mut body = Body::default();
        let item_count = self.backend.describe(&mut body);
        let envelope = Envelope {
            version: Envelope::VERSION,
            log_id: None,
            kind: B::KIND,
            identity: Identity::of(self.digester.strategy()),
            rules: self.digester.rules(),
            source: self.digester.source(),
            key_types: self.key_types(),
            goal: self.backend.config().goal(),
            item_count,
            sections: body.sections.iter().map(Section::byte_count).collect(),
            parameters: body.parameters,
        };
        let sections = body.sections;
        Contents { envelope, sections }
    }
}

impl<S: HashStrategy + Clone, B: Stored> Filter<S, B> {
    /// A copy, as saving and loading would give.
    ///
    /// # Errors
    ///
    /// If the memory is refused, where `clone` would panic.
    pub fn try_clone(&self) -> Result<Self, Error> {
        let Contents { envelope, sections } = self.contents();
        let copies = sections.iter().map(Section::try_copy);
        let view = parse(&envelope, copies.collect::<Result<_, _>>()?, Use::Changes);
        Ok(Self {
            digester: self.digester.clone(),
            key_types: self.key_types(),
            backend: (view.ok().and_then(B::from_view)).expect("every filter loads its own file"),
        })
    }
}
