//! One key a line.

use std::mem;
use std::ops::Range;

use crate::blocks::Block;
use crate::comment::Comment;
use crate::rows::{Lack, Rows};

/// Adds each line of `block` to `rows`.
pub(crate) fn read<'a>(block: &Block<'a>, comment: Option<&Comment>, rows: &mut Rows<'a>) {
    let (text, endings, options) = (block.text, block.endings, rows.options);
    find(block, &mut rows.index.places);
    let key_at = |place: &Range<usize>| match &text[place.clone()] {
        line @ [b'!'..=b'~', .., b'!'..=b'~', _] => &line[..line.len() - 1],
        line => options.trimmed(endings.content(line)),
    };
    rows.fields.extend(rows.index.places.iter().map(key_at));

    let is_skipped = |key: &[u8]| key.is_empty() && !options.keeps_blank_lines;
    if comment.is_none() && !rows.fields.iter().any(|key| is_skipped(key)) {
        return;
    }
    let places = mem::replace(
        &mut rows.index.places,
        Vec::with_capacity(rows.fields.len()),
    );
    let keys = mem::replace(&mut rows.fields, Vec::with_capacity(places.len()));
    for (place, key) in places.into_iter().zip(keys) {
        let before_comment = comment.and_then(|comment| comment.cut(key));
        match before_comment.map(|key| options.trimmed(key)) {
            Some([]) => rows.push_keyless(place, Lack::Comment),
            None if is_skipped(key) => {}
            cut => {
                rows.fields.push(cut.unwrap_or(key));
                rows.index.places.push(place);
            }
        }
    }
}

/// Adds the place of each line of `block`.
pub(crate) fn find(block: &Block<'_>, places: &mut Vec<Range<usize>>) {
    let mut start = 0;
    block.endings.find(
        block.text,
        #[inline(always)]
        |offset, mut ends| {
            while ends != 0 {
                let end = offset + ends.trailing_zeros() as usize + 1;
                places.push(start..end);
                start = end;
                ends &= ends - 1;
            }
        },
    );
}
