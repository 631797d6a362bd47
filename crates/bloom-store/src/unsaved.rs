//! The filters that have changed since the last checkpoint. The next checkpoint writes only these.

use foldhash::HashMap;

use crate::Name;

/// The names that differ from the last checkpoint.
#[derive(Default)]
pub(crate) struct Unsaved(HashMap<Name, Edit>);

#[derive(Default)]
pub(crate) struct Edit {
    /// Whether the name's file must be written or removed. If not, only the deadline changed.
    pub(crate) changes_file: bool,
    /// The filter's name in the last checkpoint, if it has been renamed since.
    pub(crate) renamed_from: Option<Name>,
}

impl Unsaved {
    pub(crate) fn edits(&self) -> impl Iterator<Item = (&Name, &Edit)> {
        self.0.iter()
    }

    pub(crate) fn note_deadline(&mut self, name: Name) {
        self.0.entry(name).or_default();
    }

    /// Notes that the filter was made, added to, replaced or deleted.
    pub(crate) fn note_contents(&mut self, name: Name) {
        self.0.entry(name).or_default().changes_file = true;
    }

    pub(crate) fn note_rename(&mut self, from: Name, to: Name) {
        let edit = Edit {
            changes_file: true,
            renamed_from: Some(self.saved_name(from.clone())),
        };
        self.0.insert(to, edit);
        self.note_contents(from);
    }

    /// Puts the `earlier` edits of a failed checkpoint back, so that the next checkpoint saves them.
    pub(crate) fn restore(&mut self, earlier: Self) {
        for edit in self.0.values_mut() {
            edit.renamed_from = (edit.renamed_from.take()).map(|from| earlier.saved_name(from));
        }
        for (name, old) in earlier.0 {
            let edit = self.0.entry(name).or_default();
            edit.changes_file |= old.changes_file;
            edit.renamed_from = edit.renamed_from.take().or(old.renamed_from);
        }
    }

    fn saved_name(&self, name: Name) -> Name {
        let earlier = self.0.get(&name).and_then(|edit| edit.renamed_from.clone());
        earlier.unwrap_or(name)
    }
}
