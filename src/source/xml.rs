//! Reads a scheduler's XML leniently, as a flat list of elements. Strict parsers reject a whole
//! listing for one control byte in a job's environment.

use quick_xml::{Reader, events::Event, events::attributes::Attributes};
use std::{borrow::Cow, io::BufRead};

/// Elements deeper than this end the record.
const MAX_DEPTH: usize = 64;
/// Room for this many elements is made at the start.
const USUAL_ELEMENTS: usize = 64;

#[derive(Debug, Clone, Copy)]
pub struct Element<'a> {
    pub parent: &'a str,
    pub name: &'a str,
    /// Its start tag, without the angle brackets.
    tag: &'a str,
    /// Its text, with the escapes still in it.
    raw: &'a str,
}

impl<'a> Element<'a> {
    /// Empty unless it has no children.
    pub fn text(&self) -> Cow<'a, str> {
        quick_xml::escape::unescape(self.raw).unwrap_or(Cow::Borrowed(self.raw))
    }

    pub fn attribute(&self, name: &str) -> Cow<'a, str> {
        let mut attributes = Attributes::new(self.tag, self.name.len()).flatten();
        attributes
            .find(|attribute| attribute.key.0 == name)
            .map(|attribute| attribute.value)
            .unwrap_or_default()
    }
}

/// The elements of a piece of a document, in the order in which they open.
pub struct Elements<'a>(pub Vec<Element<'a>>);

/// An element whose end tag has not been read yet.
struct OpenElement {
    /// Its place among the elements.
    index: usize,
    /// Where its content starts in the text.
    content_start: usize,
}

/// What follows the start tag of an element that has no children.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    content: &'a str,
    /// The length of the content and the end tag together.
    length: usize,
}

impl<'a> Elements<'a> {
    pub fn parse(text: &'a str) -> Self {
        // The reader would skip a byte-order mark without counting it in its positions.
        let text = text.trim_start_matches('\u{feff}');
        let mut reader = lenient_reader(text);
        let mut elements: Vec<Element> = Vec::with_capacity(USUAL_ELEMENTS);
        let mut open: Vec<OpenElement> = Vec::new();

        while open.len() <= MAX_DEPTH {
            let before = reader.buffer_position() as usize;
            match reader.read_event() {
                Ok(Event::Start(_)) => {
                    let after = reader.buffer_position() as usize;
                    let tag = text
                        .get(before + 1..after.saturating_sub(1))
                        .unwrap_or_default();
                    let parent = open.last().map_or("", |parent| elements[parent.index].name);

                    // Nearly all elements are leaves. Taking one whole saves two events of three.
                    let leaf = text.get(after..).and_then(rest_of_leaf);
                    match leaf {
                        Some(leaf) => reader.stream().consume(leaf.length),
                        None => open.push(OpenElement {
                            index: elements.len(),
                            content_start: after,
                        }),
                    }

                    elements.push(Element {
                        parent,
                        name: name_in(tag),
                        tag,
                        raw: leaf.map_or("", |leaf| leaf.content),
                    });
                }
                Ok(Event::End(_)) => {
                    let Some(closed) = open.pop() else {
                        continue;
                    };

                    let is_childless = closed.index + 1 == elements.len();
                    if is_childless {
                        let content = text.get(closed.content_start..before);
                        elements[closed.index].raw = content.unwrap_or_default();
                    }
                }
                Ok(Event::Eof) | Err(_) => break,
                Ok(_) => {}
            }
        }
        Self(elements)
    }

    pub fn named(&self, name: &str) -> impl Iterator<Item = &Element<'a>> {
        self.0.iter().filter(move |element| element.name == name)
    }

    /// The text of the first element of that name, or nothing.
    pub fn text(&self, name: &str) -> Cow<'a, str> {
        self.named(name)
            .next()
            .map(Element::text)
            .unwrap_or_default()
    }

    /// The text of the first `leaf` after the first `section`.
    pub fn text_after(&self, section: &str, leaf: &str) -> Option<Cow<'a, str>> {
        self.0
            .iter()
            .skip_while(|element| element.name != section)
            .find(|element| element.name == leaf)
            .map(Element::text)
    }
}

fn lenient_reader(text: &str) -> Reader<&[u8]> {
    let mut reader = Reader::from_str(text);

    let config = reader.config_mut();
    config.check_end_names = false;
    config.allow_unmatched_ends = true;
    config.allow_dangling_amp = true;

    reader
}

/// The name in a start tag, which attributes may follow.
fn name_in(tag: &str) -> &str {
    let space = tag.bytes().position(|byte| byte == b' ');
    &tag[..space.unwrap_or(tag.len())]
}

/// `None` unless the first tag in `text` is an end tag.
fn rest_of_leaf(text: &str) -> Option<Leaf<'_>> {
    let tag_start = memchr::memchr(b'<', text.as_bytes())?;
    let (content, rest) = text.split_at(tag_start);
    let name_length = memchr::memchr(b'>', rest.strip_prefix("</")?.as_bytes())?;

    Some(Leaf {
        content,
        length: content.len() + name_length + "</>".len(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_bytes_and_stray_ampersands_cost_nothing() {
        let elements = Elements::parse("</old><a k='v'><b>\x1b[1m & </b><c>x&lt;y</c></a>");
        assert_eq!(
            [
                elements.text("b"),
                elements.text("c"),
                elements.0[0].attribute("k")
            ],
            ["\x1b[1m & ", "x<y", "v"]
        );
        assert_eq!(elements.0[2].parent, "a");
    }

    #[test]
    fn leaves_and_their_neighbours_keep_their_parents() {
        let elements =
            Elements::parse("<a><b>é</b><c></c><d><e>1</e></d><f/><g>2<!-- </x> --></g><h>cut</h");
        let seen: Vec<_> = elements
            .0
            .iter()
            .map(|element| (element.parent, element.name))
            .collect();
        assert_eq!(
            seen,
            [
                ("", "a"),
                ("a", "b"),
                ("a", "c"),
                ("a", "d"),
                ("d", "e"),
                ("a", "g"),
                ("a", "h")
            ]
        );
        assert_eq!(
            ["b", "c", "d", "e", "h"].map(|name| elements.text(name)),
            ["é", "", "", "1", ""]
        );
    }

    #[test]
    fn depth_is_bounded() {
        assert_eq!(
            Elements::parse(&"<a>".repeat(100_000)).0.len(),
            MAX_DEPTH + 1
        );
    }
}
