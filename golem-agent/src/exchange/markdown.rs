//! Notes in Markdown. Under a heading, a list by itself is an entry for each item, and anything else is one entry.

use std::{io::Read, ops::Range, path::Path, sync::LazyLock};

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use regex::Regex;
use serde_json::{Map, Value};
use shared_proto::grimoire::Kind;

use super::{Emit, Item, Members, json, raw, row, values};
use crate::{
    error::{Error, Result},
    home::text::Lines,
};

/// A file is parsed whole.
const MAX_BYTES: usize = 256 << 20;
/// The parser keeps a node for each line and each mark.
const MAX_MARKS: usize = 4_000_000;
/// Each section under a heading has a copy of it.
const MAX_HEADING_BYTES: usize = 4 << 10;
/// An export puts an entry's other fields after its text, between these.
pub const FIELDS: (&str, &str) = ("<!-- golem ", " -->");
/// These signs stand only in strings there, where an escape means the same and cannot end the comment.
pub const ESCAPES: [(&str, &str); 2] = [("<", r"\u003C"), (">", r"\u003E")];
/// The longest heading that is a tag too.
const MAX_TAG_BYTES: usize = 100;

#[derive(Default)]
struct Section {
    /// The outermost first.
    headings: Vec<(HeadingLevel, String)>,
    /// Where its heading starts, and where all of its blocks lie.
    start: usize,
    body: Option<Range<usize>>,
    items: Vec<Range<usize>>,
    has_prose: bool,
}

fn whole(text: impl Read) -> Result<String> {
    let (mut lines, mut whole) = (Lines::new(text, MAX_BYTES), String::new());
    while let Some(line) = lines.next()? {
        // Lists that are copied from a web page have these after their bullets.
        let bulleted = ["-\u{a0}", "*\u{a0}"].iter().any(|bullet| line.trim_start().starts_with(bullet));
        whole.extend([line.trim_end().replacen('\u{a0}', " ", bulleted.into()).as_str(), "\n"]);
        if whole.len() > MAX_BYTES {
            return Err(Error::invalid(format!("a Markdown file may have {MAX_BYTES} bytes")));
        }
    }
    if whole.bytes().filter(|byte| b"\n*_[]<>!&`\\".contains(byte)).count() > MAX_MARKS {
        return Err(
            Error::invalid(format!("it is over the limit of {MAX_MARKS} lines and marks")).hint("split it")
        );
    }
    Ok(whole)
}

/// Takes the front matter out of the text, where empty lines keep its place.
fn take_front_matter(text: &mut String) -> Vec<(String, String)> {
    static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"\A\s*(?:---\n(?<yaml>(?:\n|#.*\n)*[^\s:#*-][^:\n]*:(?s:.*?))\n(?:---|\.\.\.)|\+\+\+\n(?<toml>(?s:.*?))\n\+\+\+)\n";
        Regex::new(pattern).expect("it is a pattern")
    });
    let Some(found) = BLOCK.captures(text) else { return Vec::new() };
    let pairs = found
        .name("yaml")
        .map_or_else(|| front_matter(&found["toml"], '='), |yaml| front_matter(yaml.as_str(), ':'));
    let (end, blank) = (found[0].len(), "\n".repeat(found[0].matches('\n').count()));
    text.replace_range(..end, &blank);
    pairs
}

fn sections(text: &str) -> Result<Vec<Section>> {
    let (mut sections, mut depth, mut in_heading) = (vec![Section::default()], 0, false);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter()
    {
        let section = sections.last_mut().expect("there is one from the start");
        let is_block = depth == 0 && matches!(event, Event::Start(_));
        match &event {
            Event::Start(Tag::Heading { level, .. }) if is_block => {
                let outer = section.headings.iter().filter(|(outer, _)| outer < level).cloned();
                if outer.clone().any(|(_, title)| title.len() > MAX_HEADING_BYTES) {
                    return Err(Error::invalid(format!(
                        "a heading is over the limit of {MAX_HEADING_BYTES} bytes"
                    )));
                }
                let headings = outer.chain([(*level, String::new())]).collect();
                sections.push(Section { headings, start: range.start, ..Section::default() });
                in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) => in_heading = false,
            Event::Text(words) | Event::Code(words) | Event::InlineHtml(words) if in_heading => {
                if let Some((_, title)) = section.headings.last_mut() {
                    title.push_str(words);
                }
            }
            Event::SoftBreak if in_heading => {
                if let Some((_, title)) = section.headings.last_mut() {
                    title.push(' ');
                }
            }
            Event::Start(Tag::Item) if depth == 1 => section.items.push(range),
            Event::Start(tag) if is_block => {
                section.has_prose |= !matches!(tag, Tag::List(_));
                section.body.get_or_insert(range.clone()).end = range.end;
            }
            _ => {}
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    Ok(sections)
}

/// Without its quotes, or a comment after it. Notebooks write tags as `#one #two`.
fn plain(value: &str) -> &str {
    let commented = value.split_once(" # ").filter(|(before, _)| {
        !before.starts_with(['"', '\'']) || before.trim_end()[1..].ends_with(['"', '\''])
    });
    commented.map_or(value, |(before, _)| before.trim_end()).trim_matches(['"', '\''])
}

/// The flat part of YAML or TOML: names with values, and lists. What is nested deeper stays text.
fn front_matter(block: &str, sign: char) -> Vec<(String, String)> {
    let mut pairs: Vec<(String, String)> = Vec::new();
    for line in block.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match (line.split_once(sign).filter(|_| !line.starts_with([' ', '\t', '-'])), pairs.last_mut()) {
            (Some((name, value)), _) => pairs.push((name.trim().into(), plain(value.trim()).into())),
            (None, Some((_, value))) => {
                *value += &format!(
                    "{}{}",
                    if value.is_empty() { "" } else { ", " },
                    line.trim().trim_start_matches("- ")
                )
            }
            (None, None) => pairs.push(("front matter".into(), line.into())),
        }
    }
    pairs
}

/// Without its bullet, and the indentation that goes with that.
fn item_text(item: &str) -> String {
    let after_bullet =
        item.trim_start().trim_start_matches(|c: char| c.is_ascii_digit()).get(1..).unwrap_or_default();
    let text = after_bullet.trim_start_matches([' ', '\t']);
    let indent = item.len() - text.len();
    let dedented =
        |line: &str| line[line.bytes().take(indent).take_while(|byte| *byte == b' ').count()..].to_owned();
    text.lines().map(dedented).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// An item that an export wrote.
fn exported(item: &str) -> Option<Result<Members>> {
    let (text, fields) = item.strip_suffix(FIELDS.1)?.rsplit_once(FIELDS.0)?;
    let (mut content, mut chars) = (String::new(), text.trim_end().chars().peekable());
    while let Some(c) = chars.next() {
        content.push(chars.next_if(|next| c == '\\' && next.is_ascii_punctuation()).unwrap_or(c));
    }
    let unescaped =
        |part: &str| ESCAPES.iter().fold(part.to_owned(), |part, (sign, escape)| part.replace(escape, sign));
    let fields = fields.split(r"\\").map(unescaped).collect::<Vec<_>>().join(r"\\");
    Some(json::members(&fields).map(|fields| [vec![("content".into(), raw(&content))], fields].concat()))
}

fn note(content: &str, headings: &[&str], front: &[(String, String)], file: Option<&Path>) -> Members {
    let (mut members, mut tags, mut metadata) =
        (vec![("content".to_owned(), raw(&content))], Vec::new(), Map::new());
    for (name, value) in front.iter().filter(|(_, value)| !value.is_empty()) {
        match row::field_name(name).as_str() {
            "tags" | "tag" => tags.extend(values::list(value)),
            // A notebook has its own uses for the names of the other fields.
            "kind" if value.parse::<Kind>().is_ok() => members.push((name.clone(), raw(value))),
            "domain" | "confidence" | "created_at" | "created" | "date" | "local" => {
                members.push((name.clone(), raw(value)))
            }
            _ => {
                metadata.insert(name.clone(), value.as_str().into());
            }
        }
    }
    let title = file.and_then(Path::file_stem).map(|stem| stem.to_string_lossy());
    let nearest = headings.last().copied().or(title.as_deref()).filter(|it| it.len() <= MAX_TAG_BYTES);
    tags.extend(nearest.map(String::from).filter(|nearest| !tags.contains(nearest)));
    metadata.extend((!headings.is_empty()).then(|| ("heading".into(), headings.join(" > ").into())));
    metadata.extend(file.map(|file| ("file".into(), Value::from(file.to_string_lossy()))));
    members.extend([("tags".into(), raw(&tags)), ("metadata".into(), raw(&metadata))]);
    members
}

/// `file` is its name within a folder.
pub fn read(text: impl Read, file: Option<&Path>, emit: Emit) -> Result<()> {
    let mut text = whole(text)?;
    let (front, sections) = (take_front_matter(&mut text), sections(&text)?);
    if let [Section { has_prose: true, .. }] = &sections[..]
        && file.is_none()
        && text.trim().contains('\n')
    {
        emit(Item::Aside(
            "it has no headings, so it is one entry; lines that start with \"- \" would be one each".into(),
        ))?;
    }
    let (mut line, mut counted, mut is_empty) = (1, 0, true);
    for (at, section) in sections.iter().enumerate() {
        let headings: Vec<_> = section
            .headings
            .iter()
            .map(|(_, title)| title.trim())
            .filter(|title| !title.is_empty())
            .collect();
        let has_subsection =
            sections.get(at + 1).is_some_and(|next| next.headings.len() > section.headings.len());
        let notes = match &section.body {
            Some(body) if section.has_prose => vec![(body.start, text[body.clone()].trim().to_owned())],
            Some(_) => {
                section.items.iter().map(|item| (item.start, item_text(&text[item.clone()]))).collect()
            }
            // A heading with nothing under it is all that there is to keep.
            None => Vec::from_iter(
                section
                    .headings
                    .last()
                    .filter(|_| !has_subsection)
                    .map(|(_, title)| (section.start, title.trim().into())),
            ),
        };
        for (start, content) in notes.into_iter().filter(|(_, content)| !content.is_empty()) {
            (line, counted, is_empty) =
                (line + text[counted..start].matches('\n').count() as u64, start, false);
            emit(Item::Record(
                line,
                exported(&content).unwrap_or_else(|| Ok(note(&content, &headings, &front, file))),
            ))?;
        }
    }
    if is_empty && !front.is_empty() {
        emit(Item::Aside("it has front matter alone, which was left out".into()))
    } else {
        Ok(())
    }
}
