//! Lists of names with ranges, such as `c[001-004,007],gpu-01`.

use super::Text;
use compact_str::format_compact;

/// The most names that a scheduler's node list may stand for.
pub const MAX_NODES: usize = 200_000;
const MAX_NAME: usize = 255;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("it stands for more than {0} names")]
    TooMany(usize),
    #[error("a name is longer than {MAX_NAME} bytes")]
    TooLong,
    #[error("a range must look like gpu[2-8] or c[01-04,07]")]
    Malformed,
}

/// Every name in `list`, in order. Refuses before it builds more than `limit`.
pub fn expand(list: &str, limit: usize) -> Result<Vec<Text>, Error> {
    // Most jobs run on one node.
    if limit > 0
        && (1..=MAX_NAME).contains(&list.len())
        && !list.bytes().any(|byte| b"[],".contains(&byte))
    {
        return Ok(vec![list.into()]);
    }
    let mut names = Vec::new();
    for item in split_outside(list, ',', ['[', ']']).filter(|item| !item.is_empty()) {
        let room = limit - names.len();
        names.extend(expand_item(item, room).map_err(|error| match error {
            Error::TooMany(_) => Error::TooMany(limit),
            other => other,
        })?);
    }
    Ok(names)
}

fn expand_item(mut rest: &str, limit: usize) -> Result<Vec<Text>, Error> {
    let mut names = vec![Text::default()];
    loop {
        let (plain, bracket) = rest
            .split_once('[')
            .map_or((rest, None), |(a, b)| (a, Some(b)));
        if plain.contains(']') {
            return Err(Error::Malformed);
        }
        if names.len() > limit {
            return Err(Error::TooMany(limit));
        }
        if names.iter().any(|name| name.len() + plain.len() > MAX_NAME) {
            return Err(Error::TooLong);
        }
        names.iter_mut().for_each(|name| name.push_str(plain));
        let Some(bracket) = bracket else {
            return Ok(names);
        };
        let (ranges, tail) = bracket.split_once(']').ok_or(Error::Malformed)?;
        let numbers = numbers(ranges, limit / names.len())?;
        names = names
            .iter()
            .flat_map(|name| {
                numbers
                    .iter()
                    .map(move |number| format_compact!("{name}{number}"))
            })
            .collect();
        rest = tail;
    }
}

fn numbers(ranges: &str, limit: usize) -> Result<Vec<Text>, Error> {
    let mut numbers = Vec::new();
    for range in ranges.split(',') {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let width = first.len();
        let (Ok(first), Ok(last)) = (first.parse::<u64>(), last.parse::<u64>()) else {
            return Err(Error::Malformed);
        };
        if first > last || width > 20 {
            return Err(Error::Malformed);
        }
        if last - first >= (limit - numbers.len()) as u64 {
            return Err(Error::TooMany(limit));
        }
        numbers.extend((first..=last).map(|number| format_compact!("{number:0width$}")));
    }
    Ok(numbers)
}

/// Splits at each `separator` that is not between the `brackets`.
pub fn split_outside(
    text: &str,
    separator: char,
    brackets: [char; 2],
) -> impl Iterator<Item = &str> {
    let mut inside = false;
    text.split(move |c| {
        if brackets.contains(&c) {
            inside = c == brackets[0];
        }
        c == separator && !inside
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_padding_and_order() {
        assert_eq!(
            expand("c[008-010,7],gpu-01", 9).unwrap(),
            ["c008", "c009", "c010", "c7", "gpu-01"]
        );
        assert_eq!(
            expand("r[1-2]n[1-2].x", 4).unwrap(),
            ["r1n1.x", "r1n2.x", "r2n1.x", "r2n2.x"]
        );
    }

    #[test]
    fn huge_and_broken_ranges_are_refused() {
        assert_eq!(expand("n[1-9999999999]", 100), Err(Error::TooMany(100)));
        assert_eq!(expand("n[1-20][1-20]", 100), Err(Error::TooMany(100)));
        assert_eq!(expand("a,b,c", 2), Err(Error::TooMany(2)));
        assert_eq!(expand(&"[1]".repeat(999), 2), Err(Error::TooLong));
        for list in ["n[3-1]", "n[1", "n1]", "n[]", "n[a-b]"] {
            assert_eq!(expand(list, 100), Err(Error::Malformed), "{list}");
        }
    }
}
