//! Cuts rectangles, and scrolls lists within them.

use ratatui::layout::Rect;

/// The `index`th line of `area`, which is empty past its end.
pub fn line(area: Rect, index: usize) -> Rect {
    let offset = index.min(usize::from(area.height)) as u16;
    let line = Rect {
        y: area.y.saturating_add(offset),
        height: 1,
        ..area
    };
    line.intersection(area)
}

/// The first `lines` of `area`.
pub fn top(area: Rect, lines: usize) -> Rect {
    Rect {
        height: lines.min(usize::from(area.height)) as u16,
        ..area
    }
}

/// What is left of `area` below its first `lines`.
pub fn below(area: Rect, lines: usize) -> Rect {
    let lines = lines.min(usize::from(area.height)) as u16;
    Rect {
        y: area.y + lines,
        height: area.height - lines,
        ..area
    }
}

/// The first `cells` of each line of `area`.
pub fn left(area: Rect, cells: usize) -> Rect {
    Rect {
        width: cells.min(usize::from(area.width)) as u16,
        ..area
    }
}

/// What is left of `area` after its first `cells`.
pub fn right_of(area: Rect, cells: usize) -> Rect {
    let cells = cells.min(usize::from(area.width)) as u16;
    Rect {
        x: area.x + cells,
        width: area.width - cells,
        ..area
    }
}

/// The padding to the left of a box's content, where marks cost no column.
pub fn margin(content: Rect) -> Rect {
    Rect {
        x: content.x.saturating_sub(1),
        width: 1,
        ..content
    }
}

/// The border under a box's content.
pub fn lower_border(content: Rect) -> Rect {
    Rect {
        y: content.bottom(),
        height: 1,
        ..content
    }
}

/// The first of `count` lines to show in `height`. It moves from `previous` no further than is
/// needed to keep `cursor` in sight.
pub fn scroll(previous: usize, cursor: usize, height: usize, count: usize) -> usize {
    let with_cursor_last = (cursor + 1).saturating_sub(height.max(1));
    let with_end_last = count.saturating_sub(height);
    previous
        .min(cursor)
        .max(with_cursor_last)
        .min(with_end_last)
}
