//! The owner's documents, and the Curator's lines among them.

use shared_proto::ids::Bytes32;

const MARK: &str = " <!-- golem ";

/// What ends a line of the Curator's.
pub fn mark(rule: &str) -> String {
    format!("{}{} -->", MARK.trim_start(), &Bytes32::sha256(rule).to_string()[2..10])
}

/// The rule on a line that is as the Curator wrote it.
pub fn rule_on(line: &str) -> Option<&str> {
    let (rule, _) = line.trim_end().strip_prefix("- ")?.rsplit_once(MARK)?;
    line.trim_end().ends_with(&mark(rule)).then_some(rule)
}

/// The text without the Curator's lines.
pub fn owners_part(markdown: &str) -> String {
    markdown.split_inclusive(['\r', '\n']).filter(|line| rule_on(line).is_none()).collect()
}

/// The text with the Curator's lines made the owner's.
pub fn unmarked(markdown: &str) -> String {
    let plain =
        |line: &str| rule_on(line).map_or(line.into(), |rule| line.replace(&format!(" {}", mark(rule)), ""));
    markdown.split_inclusive(['\r', '\n']).map(plain).collect()
}

/// Each paragraph and list item, with its heading.
pub fn items(markdown: &str) -> Vec<(Option<&str>, String)> {
    let (mut items, mut heading, mut in_item) = (Vec::<(_, String)>::new(), None, false);
    for line in markdown.lines().flat_map(|line| line.split('\r')).map(str::trim) {
        let line = line
            .split_once("<!--")
            .filter(|_| line.ends_with("-->"))
            .map_or(line, |(text, _)| text.trim_end());
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers: &[char] = if unnumbered.len() < line.len() { &['.', ')'] } else { &['-', '*', '+'] };
        let item = unnumbered.strip_prefix(markers).and_then(|item| item.strip_prefix(char::is_whitespace));
        if let Some(title) =
            line.trim_start_matches('#').strip_prefix(char::is_whitespace).filter(|_| line.starts_with('#'))
        {
            (heading, in_item) = (Some(title.trim().trim_end_matches(':')), false);
        } else if !line.chars().any(char::is_alphanumeric) {
            in_item = false;
        } else if let Some((_, text)) = items.last_mut().filter(|_| in_item && item.is_none()) {
            text.extend([" ", line]);
        } else {
            items.push((heading, item.unwrap_or(line).trim().into()));
            in_item = true;
        }
    }
    items
}
